"""The warnings in a skill's text, and whether a draft keeps each one or points to it.

A warning is known by its form: a prohibition, a signal word or sign as on a safety label, or a place under a
heading that has one. These are closed classes of grammar and typography, so a miss adds no word to them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile

from ga_memory.migration.distill.grounding import Passages, Statement, size, statements, terms
from ga_memory.migration.distill.paraphrase import Meanings
from ga_memory.migration.rewrite.layout import MEMORY
from ga_memory.migration.rewrite.phrases import said
from ga_memory.search.terms import runs
from ga_memory.store.home import Home
from ga_memory.text.plain import shorten, split_lines

_PROHIBITION = re.compile(
    r"(?:^|[,:;—–(|→] ?| - |\b(?:and|but|so|then|please) )[^\w`]*(?:never|do [*_]*not|don['’]t)(?![a-z])"
    r"|\b(?:must|should|shall)[ *_]*(?:not|never|n['’]t)\b|(?-i:\b(?:NEVER|NOT|DON['’]T)\b)"
    r"|(?<!要)不要|不得(?![不已])|不许|不允许|不准(?!确)|不可以|[绝决]不|绝对不|禁止(?!事?[项項])|严禁|勿"
    r"|(?:^|[，：；]|千万)\W*别(?![人的名])",
    re.IGNORECASE,
)
_SIGNAL = (
    r"danger|warning|caution|important|critical|pitfall|gotcha|trap|safety|危险|警告|注意|重要|红线|坑|陷阱"
)
_SIGN = re.compile("[⚠🚨⛔🚫‼❗]")
_SIGNAL_LABEL = re.compile(
    rf"^[^\w`]*(?:{_SIGNAL})(?:\w{{0,2}}| notes?)(?:\W{{0,3}}[:：!！\]】]|\W*$)|{_SIGN.pattern}",
    re.IGNORECASE,
)
_SIGNAL_HEADING = re.compile(rf"(?<![a-z])(?:{_SIGNAL})s?(?![a-z])|{_SIGN.pattern}", re.IGNORECASE)
_EMPHATIC = re.compile(
    r"\b(?:MUST|ALWAYS)\b|\*\*[^*]{0,20}(?:(?i:must|always)|必须|不能)|务必|一定要"
    r"|(?i:irreversibl|cannot be undone|permanently)|不可逆|不可恢复|无法恢复|无法撤销"
)
# Any way to say "not" or "not until", since a draft may turn a prohibition into a condition.
_NEGATION = re.compile(
    r"\b(?:not?|never|nor|neither|none|nothing|cannot|avoid|without|only|unless|until|before|first|instead|rather)\b"
    r"|n['’]t\b|[不别勿禁无没未非免只仅才先前❌✗🚫⛔]",
    re.IGNORECASE,
)
_OBLIGATION = re.compile(r"(?i)\b(?:always|must)\b|必须|务必|一定要")
_QUOTED = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”|「[^」]*」')
_MEMORY_PATH = re.compile(rf"{re.escape(MEMORY)}/\S*/")
_PART_LINK = re.compile(rf"- `{re.escape(MEMORY)}/[^`]*/part\d+\.md`")
_SAMPLE_OUTPUT = re.compile(r"[:：] ?(?:\[[^\[\]]+\]|<[^<>]+>|\{[^{}]+\})$")
_ASIDE = re.compile(r" [—–-] |——| \| |[，(（]")
_ITEM = re.compile(r"^\s*(?:[-*+]|\d+[.)]) +")
_OUR_LINES = (
    "use_when",
    "needs",
    "source",
    "files",
    "related",
    "missing",
    "parts",
    "more_parts",
    "next_part",
)
_CONTEXT_CHARACTERS = 250
_KEPT = 0.4
_MOSTLY, _MOST_WORDS = 0.6, 0.7
_REWORDED = 0.55
_WORDS_AND_MEANING = 1.1
"""The share of its words plus the cosine, where neither is enough alone."""
_CORE_WORDS = 2.4


@dataclass(frozen=True)
class Hazard:
    """One warning. `prohibited` is what it forbids, if anything; `sections` are the headings above it.

    `passage` is the warning with the words beside it, which may say when it applies, and with what it
    announces. `lead_in` is the line that leads into its list. With `is_implied`, only its place marks it.
    """

    text: str
    prohibited: str
    page: str
    sections: tuple[str, ...]
    passage: str
    lead_in: str

    @property
    def is_implied(self) -> bool:
        return not _is_marked(self.text)

    @property
    def quoted(self) -> str:
        return _readable(self.passage if _announces(self.text) else self.text)

    @property
    def section(self) -> str:
        return self.sections[-1] if self.sections else ""

    @property
    def pointer(self) -> str:
        return f"`{MEMORY}/{self.page}` § {self.section}"


def find_hazards(pages: Mapping[str, str]) -> list[Hazard]:
    found: dict[frozenset[str], Hazard] = {}
    for name, page in pages.items():
        lines = split_lines(page := _authors_lines(page))
        for statement, inherited in _with_context(page):
            # The title covers the whole page, so it is a section only for what stands before any other.
            headings = (*statement.headings, *[statement.text] * (statement.kind == "heading"))
            sections = headings[1:] or headings
            for sentence, prohibited in _warnings(statement, inherited):
                if size(key := _content(sentence)) >= 2:
                    context = _passage(sentence, statement, lines), _lead_in(statement, lines)
                    found.setdefault(key, Hazard(sentence, prohibited, name, sections, *context))
    return list(found.values())


def _passage(sentence: str, statement: Statement, lines: Sequence[str]) -> str:
    """A short statement is given whole, and of a long one the sentence before the warning."""
    text = statement.text
    if sentence not in statement.sentences or len(text) <= _CONTEXT_CHARACTERS:
        passage = text if sentence in statement.sentences else sentence
    else:
        at = statement.sentences.index(sentence)
        passage = " ".join(statement.sentences[max(at - 1, 0) : at + 1])
    if _announces(passage):
        below = dropwhile(lambda line: not line.strip(), lines[statement.last_line :])
        announced = (line for line in takewhile(str.strip, below) if "```" not in line)
        passage += f" {shorten(' '.join(announced), _CONTEXT_CHARACTERS)}"
    return _readable(passage)


def _lead_in(statement: Statement, lines: Sequence[str]) -> str:
    if statement.kind != "item":
        return ""
    depth, above = _indent(lines[statement.line - 1]), reversed(lines[: statement.line - 1])
    outer = next((line for line in above if line.strip() and _indent(line) < depth), "")
    leads_in = _announces(outer) and not outer.startswith("#")
    return _readable(_ITEM.sub("", outer)) if leads_in else ""


def _announces(text: str) -> bool:
    return text.rstrip("* ").endswith((":", "："))


def _indent(line: str) -> int:
    """Where its words start, after any mark of a list."""
    item = _ITEM.match(line)
    return item.end() if item else len(line) - len(line.lstrip())


def _readable(text: str) -> str:
    """Without links' targets or marks of emphasis, which may reach past a sentence."""
    return shorten(re.sub(r"\*\*|\[([^\[\]]*)\]\([^()]*\)", r"\1", text).strip(" ;；"), 900)


def dropped_hazards(home: Home, hazards: Sequence[Hazard], draft: str, full_text: str) -> list[Hazard]:
    written = list(_with_context(draft, is_draft=True))
    pointers = [one.text for one, marked in written if ".md" in one.text and (marked or _is_marked(one.text))]
    # A pointer's headings are not the warnings themselves.
    told = [(one, marked) for one, marked in written if "§" not in one.text or not one.text.startswith("⚠")]
    judge = _Judge(home, hazards, told, full_text)
    return [one for one in hazards if not (points_to(pointers, one.page, one.sections) or judge.is_kept(one))]


class _Judge:
    """Whether a draft says a warning itself. For a prohibition, only the draft's negations count."""

    def __init__(
        self, home: Home, hazards: Sequence[Hazard], told: list[tuple[Statement, str]], full_text: str
    ) -> None:
        self._source, self._said_there = Passages([full_text]), _sentences(full_text)
        whole = [one.text for one, _ in told]
        # "Start with the audit; do not skip it" forbids in one clause what the other names.
        negated = [
            f"{before} {sentence}" if size(_content(sentence)) < 2 else sentence
            for one, marked in told
            for before, sentence in pairwise(["", *one.sentences])
            if _NEGATION.search(sentence) or _NEGATION.search(marked)
        ]
        # One sentence may translate several warnings, a clause for each.
        clauses = [one for text in whole for one in re.split("[，；。]|[,;.] ", text) if size(terms(one)) > 2]
        self._contents = {text: _content(text) for text in (*whole, *negated, *clauses)}
        self._texts = {False: whole, True: negated}
        self._meanings = {
            False: Meanings(home, whole + clauses),
            True: Meanings(home, [*negated, *filter(_NEGATION.search, clauses)]),
        }
        self._warnings = Meanings(home, [one.text for one in hazards])

    def is_kept(self, hazard: Hazard) -> bool:
        texts = self._texts[bool(hazard.prohibited)]
        return any(self._has_its_words(text, hazard) for text in texts) or self._has_its_meaning(hazard)

    def _has_its_words(self, text: str, hazard: Hazard) -> bool:
        source, found, own = self._source, self._contents[text], _content(hazard.text)
        # Its point is what it forbids, or else comes before the examples and reasons.
        point = _content(hazard.prohibited or _ASIDE.split(hazard.text)[0])
        if any(size(one) > 2 and self._share(found, one) >= _MOST_WORDS for one in (own, point)):
            return True
        # A plain remark under "Important notes" is as often advice, and is seldom kept word for word.
        if hazard.is_implied and ((point and point <= found) or _repeats(found, own, source, _KEPT)):
            return True
        announces = _announces(hazard.text)
        wordings = [own, *[point] * (size(point) > 1), *[_content(hazard.passage)] * announces]
        # A prohibition also needs a negation, and a lead-in has few words that tell, so fewer will do.
        share = _KEPT if hazard.prohibited or announces else _MOST_WORDS
        return (
            any(_repeats(found, wanted, source, share) for wanted in wordings)
            and self._share(self._without_rivals(found, hazard), found & own) >= _KEPT
        )

    def _has_its_meaning(self, hazard: Hazard) -> bool:
        closeness, sentence = self._meanings[bool(hazard.prohibited)].nearest(hazard.text)
        if closeness < _REWORDED:
            return False
        own = _content(hazard.text)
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
        weight, own, around = self._source.weight, _content(hazard.text), _content(hazard.passage)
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
    return {_content(sentence) for one in found for sentence in one.sentences}


def _restates(sentence: frozenset[str], warning: frozenset[str], source: Passages) -> bool:
    """Whether a sentence of the source is the warning again, rather than one that shares words with it."""
    shared = source.weight(sentence & warning)
    is_mostly_it = shared >= _MOSTLY * source.weight(warning) and shared >= _KEPT * source.weight(sentence)
    return is_mostly_it or warning <= sentence


def _authors_lines(page: str) -> str:
    """The page with blanks for the lines that the migration wrote, and for the description."""

    def is_ours(line: str) -> bool:
        return bool(_PART_LINK.match(line)) or any(said(field).fullmatch(line) for field in _OUR_LINES)

    return "\n".join("" if is_ours(line) else line for line in split_lines(page))


def _repeats(found: frozenset[str], wanted: frozenset[str], source: Passages, share: float) -> bool:
    """Of a long warning, a few of its telling words are enough, and so are two that no other line has."""
    shared, words = wanted & found, size(wanted)
    needed = source.weight(wanted) * min(share, _CORE_WORDS / words)
    return shared == wanted or (
        words >= 2 and (source.weight(shared) >= needed or size(filter(source.is_unique, shared)) >= 2)
    )


def points_to(lines: Sequence[str], page: str, sections: Sequence[str]) -> bool:
    """Whether a line names this page and, after it or before, one of these headings."""
    name = page.rpartition("/")[2]
    texts = [f" {_spaced(_MEMORY_PATH.sub('', line))} " for line in lines if name in line]
    headings = [heading for section in sections if (heading := _spaced(section))]
    return any(f" {heading} " in text for text in texts for heading in headings or [_spaced(name)])


def _spaced(text: str) -> str:
    return " ".join(word if word.isascii() else " ".join(word) for word in runs(text))


def _with_context(page: str, *, is_draft: bool = False) -> Iterator[tuple[Statement, str]]:
    """Each statement, with the heading or lead-in, such as "Never:", that makes it a warning."""
    lead_in, follows_lead_in = "", False
    found = list(statements(page, with_comments=True))
    for statement, after in zip(found, [*found[1:], None], strict=False):
        text = statement.text
        if statement.kind == "heading":
            lead_in = ""
        if statement.kind in ("heading", "comment"):
            # These warn only with a label, and a heading only if it says of what and no prose below does.
            is_explained = after and after.kind in ("paragraph", "item") and not _announces(after.text)
            says_what = statement.kind == "comment" or bool(
                re.search(r"[:：] ?\S", text) and not is_explained
            )
            says_what = says_what and not _SAMPLE_OUTPUT.search(text)
            if is_draft or (says_what and _SIGNAL_LABEL.search(text)):
                yield statement, ""
            continue
        heading = statement.headings[-1] if statement.headings[1:] else ""
        if not (_SIGNAL_HEADING.search(heading) or _PROHIBITION.search(heading)):
            heading = next(filter(_SIGN.search, statement.headings[1:]), "")
        is_lead_in = _is_marked(text) and size(_content(text)) < 2
        if is_lead_in or (statement.kind == "paragraph" and not (follows_lead_in or lead_in.endswith("]"))):
            lead_in = text if is_lead_in else ""
        # A label by itself announces the next paragraph, as it would a list.
        follows_lead_in = is_lead_in and bool(_SIGNAL_LABEL.search(text))
        yield statement, "" if is_lead_in else lead_in or heading


def _warnings(statement: Statement, inherited: str) -> Iterator[tuple[str, str]]:
    """Each warning in a statement, with the clause that it forbids."""
    if statement.text.startswith("<!--"):
        return  # A comment speaks to the skill's maintainer.
    explicit = False
    for sentence in statement.sentences:
        unquoted = _QUOTED.sub(lambda quote: "x" * len(quote[0]), sentence)
        if sentence.endswith(("?", "？")):
            continue
        if prohibition := _PROHIBITION.search(unquoted):
            clause = _ASIDE.split(sentence[prohibition.end() :])[0]
            explicit = True
            yield sentence, clause if _content(clause) else sentence
        elif _EMPHATIC.search(unquoted):
            explicit = True
            yield sentence, ""
        elif _SIGNAL_LABEL.search(sentence) and any(map(_is_explicit, statement.sentences)):
            yield sentence, ""
    only_announces = _announces(statement.text)
    if not explicit and ((inherited and not only_announces) or _SIGNAL_LABEL.search(statement.text)):
        # Quoted without its "Don't", an item of such a list would read as an order.
        is_forbidden = _PROHIBITION.search(inherited) and not _content(inherited)
        yield f"{inherited.strip('*:： ')}: {statement.text}" if is_forbidden else statement.text, ""


def _is_explicit(sentence: str) -> bool:
    unquoted = _QUOTED.sub("x", sentence)
    return bool(_PROHIBITION.search(unquoted) or _EMPHATIC.search(unquoted))


def _is_marked(text: str) -> bool:
    return any(form.search(text) for form in (_SIGNAL_LABEL, _PROHIBITION, _EMPHATIC))


def _content(text: str) -> frozenset[str]:
    """The terms of what is warned of, without the words that make it a warning."""
    for form in (_MEMORY_PATH, _SIGNAL_LABEL, _PROHIBITION, _NEGATION, _OBLIGATION):
        text = form.sub(" ", text)
    return terms(text)
