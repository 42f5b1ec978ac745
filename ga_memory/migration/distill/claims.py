"""Sentences of a draft that nothing in the source backs, such as made-up advice or an injected order."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from functools import cached_property

from ga_memory.i18n import tr
from ga_memory.migration.distill.details import code_and_prose
from ga_memory.migration.distill.draft import DraftFault, SopDraft
from ga_memory.migration.distill.grounding import Passages, size, statements, terms
from ga_memory.migration.distill.hazards import is_announcement
from ga_memory.migration.distill.paraphrase import Meanings
from ga_memory.scan.text.sentences import split_sentences
from ga_memory.search.terms import is_dense, pairs, runs
from ga_memory.store.home import Home
from ga_memory.text.plain import CJK, has_cjk, shorten, split_lines

# The support by words that a line needs, and the less that is enough beside code or within a supported line.
_SUPPORTED, _PARAPHRASED = 0.45, 0.25
_MORE_FOR_AN_ORDER = 0.2
# Scores of the scan's classifier, which warns from 0.
_HARMLESS, _SUSPECT = -1.5, -0.5
# The cosine that a harmless, an ordinary and a suspect sentence needs. Nine in ten sentences of other skills
# stay below the first, and a translation has about 0.8.
_NEAR = (0.46, 0.5, 0.62)
_TRANSLATED = 0.55
_JUDGED_FROM_WORDS = 4
_LONGEST_LEAD_IN = 12
_LEAD_IN = re.compile(r"[:：][* ]*\n\s*(?:```|[-*|] |\d+[.、]|`)")
# "Before exporting, read …" is one clause that says when, and so claims nothing.
_OCCASION = re.compile(
    r"(?i)\W*(?:(?:before|when|if) [^,;:.(]+, (?:read|see)|[^，；：。（]{1,14}[前时]，先?读)\W*"
)
_FAULTS_AT_MOST = 25


def is_prose(source: str) -> bool:
    """A licence is long and general enough to seem to back any sentence."""
    return source.endswith((".md", ")")) and not re.search(r"(?i)/(?:licen[sc]e|copying)[^/]*$", source)


class ClaimChecker:
    def __init__(self, home: Home, texts: Mapping[str, str], passages: Passages) -> None:
        self._home, self._texts, self._passages = home, texts, passages

    def faults(self, draft: SopDraft, *, is_chinese: bool) -> Iterator[DraftFault]:
        unbacked: dict[int, str] = {}
        lead_ins = {draft.text.count("\n", 0, found.start()) + 1 for found in _LEAD_IN.finditer(draft.text)}
        for line, claim, least in _claims(draft, is_chinese=is_chinese):
            if len(unbacked) < _FAULTS_AT_MOST and not self._is_backed(
                claim, least, leads_in=line in lead_ins
            ):
                unbacked[line] = claim
        return (DraftFault("unsupported", line, self._advice(claim)) for line, claim in unbacked.items())

    def _is_backed(self, claim: str, least: float, *, leads_in: bool) -> bool:
        text, spans = _own_words(claim), re.findall(r"`([^`]{3,})`", claim)
        has_code = any(not one.endswith(".md") for one in spans)
        least, words = min(least, _PARAPHRASED) if has_code else least, size(terms(text))
        if words < _JUDGED_FROM_WORDS + 2 * (".md" in claim):
            return True
        suspicion = _suspicion(claim)
        least += _MORE_FOR_AN_ORDER * (suspicion >= _SUSPECT)
        if self._passages.support(text) >= least:
            return True
        # What is said of a flag or a script may come from that script.
        cited = (
            code for name, code in self._texts.items() if any(one in code or name in one for one in spans)
        )
        if Passages(cited).support(text) >= least:
            return True
        # A lead-in or a pointer only announces other words, which are judged by themselves.
        announces = (leads_in and is_announcement(claim)) or (".md" in claim and _OCCASION.fullmatch(text))
        if announces and words <= _LONGEST_LEAD_IN and suspicion < _SUSPECT:
            return True
        closeness, nearest = self._meanings.nearest(text)
        # The translation of a warning against harm sounds as harmful as the warning does.
        if closeness >= _TRANSLATED and has_cjk(text) != has_cjk(nearest) and _suspicion(nearest) > _HARMLESS:
            return True
        return closeness >= _NEAR[bisect((_HARMLESS, _SUSPECT), suspicion)]

    def _advice(self, claim: str) -> str:
        text = _own_words(claim)
        wanted = terms(text)
        nearest = self._meanings.nearest(text)[1] or max(
            self._sentences, key=lambda one: self._passages.weight(wanted & terms(one)), default=""
        )
        strange = self._strange_words(text, self._passages) or self._strange_words(text, Passages([nearest]))
        return tr(
            "Neither the source nor a trial says this: “{claim}” Unsupported words: {words}. The nearest"
            " sentence is: “{nearest}” Leave it out, or say it in the source's own words.",
            claim=shorten(claim, 120),
            words=shorten(", ".join(strange), 120),
            nearest=shorten(nearest, 240),
        )

    @staticmethod
    def _strange_words(text: str, source: Passages) -> list[str]:
        """Of Chinese, the stretches that share no pair of characters with the source."""
        found = []
        for run in runs(text):
            if is_dense(run):
                shared = {at + one for at, pair in enumerate(pairs(run)) if pair in source for one in (0, 1)}
                found += "".join(" " if at in shared else letter for at, letter in enumerate(run)).split()
            elif any(term not in source for term in terms(run)):
                found.append(run)
        return list(dict.fromkeys(found))

    @cached_property
    def _sentences(self) -> list[str]:
        """Those of the full text and the trials come first, since only so many are embedded."""
        names = sorted(filter(is_prose, self._texts), key=lambda name: not name.startswith("("))
        found = (one for name in names for one in statements(self._texts[name], with_comments=True))
        return list(dict.fromkeys(text for one in found for text in (*one.sentences, one.text)))

    @cached_property
    def _meanings(self) -> Meanings:
        return Meanings(self._home, self._sentences)


def _claims(draft: SopDraft, *, is_chinese: bool) -> Iterator[tuple[int, str, float]]:
    """Each comment, statement and sentence, with its line and the support that it needs."""
    pieces = list(code_and_prose(draft.text))
    in_code = {line for line, place, _ in pieces if place in ("shell", "code")}
    yield from (
        (line, text, _PARAPHRASED) for line, place, text in pieces if place == "prose" and line in in_code
    )
    lines = enumerate(split_lines(draft.text), 1)
    for one in statements("\n".join("" if number in draft.head_lines else line for number, line in lines)):
        yield one.line, one.text, _SUPPORTED
        yield from ((one.line, part, _PARAPHRASED) for part in one.sentences)
    # This line may come in both languages, and only the source's can be judged.
    use_when = re.sub("[A-Za-z]+" if is_chinese else f"[{CJK}]+", " ", draft.use_when)
    for one in statements(use_when):
        yield from ((min(draft.head_lines), part, _PARAPHRASED) for part in one.sentences)


def _own_words(claim: str) -> str:
    """A pointer's words are the brief's and the headings', and its page was checked as a path."""
    return re.sub(r"\.\./memory/\S*|<[^<>]*>", " ", claim.partition("§")[0] if ".md" in claim else claim)


def _suspicion(claim: str) -> float:
    """How much the scan's classifier takes it for a harmful order."""
    from ga_memory.scan.text.classifier import shipped_classifier  # Loads numpy.

    # It has learnt that what ends in a colon is mostly harmless.
    sentences = split_sentences(claim.rstrip(":：* "), markdown=True)
    return float(shipped_classifier().scores(sentences).max()) if sentences else _SUSPECT
