"""Whether a draft keeps each of a skill's warnings, or points to it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from ga_memory.migration.distill.draft import SopDraft
from ga_memory.migration.distill.grounding import Passages, Statement, size, statements, terms
from ga_memory.migration.distill.hazards import (
    ASIDE,
    NEGATION,
    Hazard,
    forbidden_by,
    is_announcement,
    is_marked,
    warned_of,
    with_context,
)
from ga_memory.migration.distill.paraphrase import Meanings
from ga_memory.migration.distill.pointers import Pointers
from ga_memory.store.home import Home

_KEPT = 0.4
_MOSTLY, _MOST_WORDS = 0.6, 0.7
_REWORDED = 0.55
_WORDS_AND_MEANING = 1.1
"""The share of its words plus the cosine, where neither is enough alone."""
_CORE_WORDS = 2.4


def warning_text(draft: SopDraft) -> str:
    """What can keep a warning. The head only names its subject, but for a clause that says when not to."""
    clauses = re.split(r"[.;] |[。；（）()]", draft.use_when)
    return "\n\n".join([*filter(NEGATION.search, clauses), draft.needs, draft.body])


def dropped_hazards(home: Home, hazards: Sequence[Hazard], draft: str, full_text: str) -> list[Hazard]:
    written = list(with_context(draft, is_draft=True))
    lines = (one.text for one, marked in written if ".md" in one.text and (marked or is_marked(one.text)))
    pointers = Pointers(lines, full_text)
    told = [(said, marked) for one, marked in written if (said := _before_pointer(one)).text]
    judge = _Judge(home, hazards, told, full_text)
    return [one for one in hazards if not (pointers.lead_to(one.page, one.sections) or judge.is_kept(one))]


def _before_pointer(statement: Statement) -> Statement:
    """A pointer's headings are not the warnings themselves."""
    if not (statement.text.startswith("⚠") and "§" in statement.text):
        return statement
    return replace(statement, text=" ".join(takewhile(lambda one: "§" not in one, statement.sentences)))


class _Judge:
    """Whether a draft says a warning itself. For a prohibition, only the draft's negations count."""

    def __init__(
        self, home: Home, hazards: Sequence[Hazard], told: list[tuple[Statement, str]], full_text: str
    ) -> None:
        self._source, self._said_there = Passages([full_text]), _sentences(full_text)
        self._lines = [one for one, _ in told]
        whole = [one.text for one in self._lines]
        # "Start with the audit; do not skip it" forbids in one clause what the other names.
        negated = [
            f"{before} {sentence}" if size(warned_of(sentence)) < 2 else sentence
            for one, marked in told
            for before, sentence in pairwise(["", *one.sentences])
            if NEGATION.search(sentence) or NEGATION.search(marked)
        ]
        # One sentence may translate several warnings, a clause for each.
        clauses = [one for text in whole for one in re.split("[，；。]|[,;.] ", text) if size(terms(one)) > 2]
        self._contents = {text: warned_of(text) for text in (*whole, *negated, *clauses)}
        self._texts = {False: whole, True: negated}
        self._meanings = {
            False: Meanings(home, whole + clauses),
            True: Meanings(home, [*negated, *filter(NEGATION.search, clauses)]),
        }
        self._warnings = Meanings(home, [one.text for one in hazards])
        self._points = [warned_of(one.prohibited) for one in hazards]

    def is_kept(self, hazard: Hazard) -> bool:
        texts = self._texts[bool(hazard.prohibited)]
        return (
            any(self._has_its_words(text, hazard) for text in texts)
            or self._is_spread_over_sentences(hazard)
            or self._has_its_meaning(hazard)
        )

    def _is_spread_over_sentences(self, hazard: Hazard) -> bool:
        """As in "A box takes one of its states. Never force anything else into it."."""
        own = warned_of(hazard.text)
        point = warned_of(hazard.prohibited)
        negated = [one for one in self._texts[True] if size(self._contents[one] & own) >= 1]
        return size(own) > 2 and any(
            self._share(self._contents[line.text], own) >= _MOSTLY and not self._orders(line, point)
            for line in self._lines
            if any(one in line.text for one in negated)
        )

    def _orders(self, line: Statement, forbidden: frozenset[str]) -> bool:
        """Whether one of its sentences says what is forbidden, with no negation."""
        plain = (warned_of(one) for one in line.sentences if not NEGATION.search(one))
        return bool(forbidden) and any(self._share(one, forbidden) >= _MOST_WORDS for one in plain)

    def _has_its_words(self, text: str, hazard: Hazard) -> bool:
        source, found, own = self._source, self._contents[text], warned_of(hazard.text)
        # Its point is what it forbids, or else comes before the examples and reasons.
        point = warned_of(hazard.prohibited or ASIDE.split(hazard.text)[0])
        if any(size(one) > 2 and self._share(found, one) >= _MOST_WORDS for one in (own, point)):
            return True
        if self._forbids_the_same(text, hazard):
            return True
        # A plain remark under "Important notes" is as often advice, and is seldom kept with its reasons.
        if hazard.is_implied and point and point <= found:
            return True
        announces = is_announcement(hazard.text)
        wordings = [own, *[point] * (size(point) > 1), *[warned_of(hazard.passage)] * announces]
        # Fewer words will do for advice, for a lead-in, and for a prohibition, which also needs a negation.
        share = _KEPT if hazard.prohibited or announces or hazard.is_implied else _MOST_WORDS
        return (
            any(_repeats(found, wanted, source, share) for wanted in wordings)
            and self._share(self._without_rivals(found, hazard), found & own) >= _KEPT
        )

    def _forbids_the_same(self, text: str, hazard: Hazard) -> bool:
        """One word is enough, if no other warning forbids it."""
        point, clause = warned_of(hazard.prohibited), re.split("[,;；]", forbidden_by(text))[0]
        return bool(point) and point <= warned_of(clause) and sum(point <= one for one in self._points) == 1

    def _has_its_meaning(self, hazard: Hazard) -> bool:
        closeness, sentence = self._meanings[bool(hazard.prohibited)].nearest(hazard.text)
        if closeness < _REWORDED:
            return False
        own = warned_of(hazard.text)
        shares = (self._share(self._contents[text], own) for text in self._texts[bool(hazard.prohibited)])
        if closeness + max(shares, default=0) >= _WORDS_AND_MEANING:
            return True
        # Warnings on one subject are all near each other, so a sentence stands only for its nearest.
        if self._warnings.nearest(sentence)[1] != hazard.text:
            return False
        # Code is never translated.
        if (spans := re.findall("`([^`]+)`", hazard.text)) and not any(one in sentence for one in spans):
            return False
        found = self._contents[sentence]
        return size(self._without_rivals(found, hazard)) >= _KEPT * size(found)

    def _without_rivals(self, found: frozenset[str], hazard: Hazard) -> frozenset[str]:
        """A draft's terms, less those of the source's other sentences that it repeats."""
        weight, own, around = self._source.weight, warned_of(hazard.text), warned_of(hazard.passage)
        rivals = [
            one
            for one in self._said_there
            if size(one & found - own) >= 1
            and weight(one & found) >= _MOSTLY * min(weight(one), weight(found))
            and not (one <= around or _restates(one, own, self._source))
        ]
        return found.difference(*rivals)

    def _share(self, found: frozenset[str], wanted: frozenset[str]) -> float:
        return self._source.weight(found & wanted) / self._source.weight(wanted) if wanted else 1


def _sentences(page: str) -> set[frozenset[str]]:
    found = statements(page, with_comments=True)
    return {warned_of(sentence) for one in found for sentence in one.sentences}


def _restates(sentence: frozenset[str], warning: frozenset[str], source: Passages) -> bool:
    """Whether a sentence of the source is the warning again, rather than one that shares words with it."""
    shared = source.weight(sentence & warning)
    is_mostly_it = shared >= _MOSTLY * source.weight(warning) and shared >= _KEPT * source.weight(sentence)
    return is_mostly_it or warning <= sentence


def _repeats(found: frozenset[str], wanted: frozenset[str], source: Passages, share: float) -> bool:
    """Of a long warning, a few of its telling words are enough, and so are two that no other line has."""
    shared, words = wanted & found, size(wanted)
    needed = source.weight(wanted) * min(share, _CORE_WORDS / words)
    return shared == wanted or (
        words >= 2 and (source.weight(shared) >= needed or size(filter(source.is_unique, shared)) >= 2)
    )
