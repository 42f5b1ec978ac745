"""The warnings in a skill's text.

A warning is known by its form: a prohibition, a signal word or sign as on a safety label, or a place under a
heading that has one. These are closed classes of grammar and typography, so a miss adds no word to them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import dropwhile, takewhile

from ga_memory.migration.distill.grounding import Statement, size, statements, terms
from ga_memory.migration.rewrite.layout import MEMORY
from ga_memory.migration.rewrite.phrases import said
from ga_memory.text.plain import shorten, split_lines

_PROHIBITION = re.compile(
    r"(?:^(?:\d+[.)] )?|[,:;—–(|→] ?| - |\b(?:and|but|so|then|please) )"
    r"[^\w`]*(?:never|do [*_]*not|don['’]t)(?![a-z])"
    r"|\b(?:must|should|shall)[ *_]*(?:not|never|n['’]t)\b|(?-i:\b(?:NEVER|NOT|DON['’]T)\b)"
    r"|(?<!要)不要|不得(?![不已])|不许|不允许|不准(?!确)|不可以|[绝决]不|绝对不|禁止(?!事?[项項])|严禁|勿"
    r"|(?:^|[，：；]|千万)\W*别(?![人的名])",
    re.IGNORECASE,
)
# "Leave it blank when the page should not name anyone" forbids nothing.
_CONDITION = re.compile(r"(?<=\w )(?:if|when) (?:the|an?|this|that)(?: (?!you|we\b)[\w-]+){1,2} should not\b")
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
NEGATION = re.compile(
    r"\b(?:not?|never|nor|neither|none|nothing|cannot|avoid|without|only|unless|until|before|first|instead|rather)\b"
    r"|n['’]t\b|[不别勿禁无没未非免只仅才先前❌✗🚫⛔]",
    re.IGNORECASE,
)
_OBLIGATION = re.compile(r"(?i)\b(?:always|must)\b|必须|务必|一定要")
_QUOTED = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”|「[^」]*」')
MEMORY_PATH = re.compile(rf"{re.escape(MEMORY)}/\S*/")
_PART_LINK = re.compile(rf"- `{re.escape(MEMORY)}/[^`]*/part\d+\.md`")
_SAMPLE_OUTPUT = re.compile(r"[:：] ?(?:\[[^\[\]]+\]|<[^<>]+>|\{[^{}]+\})$")
ASIDE = re.compile(r" [—–-] |——| \| |[，(（]|, (?:which|as|so) | (?:because|since) ")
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
        return not is_marked(self.text)

    @property
    def quoted(self) -> str:
        return _readable(self.passage if is_announcement(self.text) else self.text)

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
        for statement, inherited in with_context(page):
            # The title covers the whole page, so it is a section only for what stands before any other.
            headings = (*statement.headings, *[statement.text] * (statement.kind == "heading"))
            sections = headings[1:] or headings
            for sentence, prohibited in _warnings(statement, inherited):
                if size(key := warned_of(sentence)) >= 2:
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
    if is_announcement(passage):
        below = dropwhile(lambda line: not line.strip(), lines[statement.last_line :])
        announced = (line for line in takewhile(str.strip, below) if "```" not in line)
        passage += f" {shorten(' '.join(announced), _CONTEXT_CHARACTERS)}"
    return _readable(passage)


def _lead_in(statement: Statement, lines: Sequence[str]) -> str:
    if statement.kind != "item":
        return ""
    depth, above = _indent(lines[statement.line - 1]), reversed(lines[: statement.line - 1])
    outer = next((line for line in above if line.strip() and _indent(line) < depth), "")
    leads_in = is_announcement(outer) and not outer.startswith("#")
    return _readable(_ITEM.sub("", outer)) if leads_in else ""


def is_announcement(text: str) -> bool:
    return text.rstrip("* ").endswith((":", "："))


def _indent(line: str) -> int:
    """Where its words start, after any mark of a list."""
    item = _ITEM.match(line)
    return item.end() if item else len(line) - len(line.lstrip())


def _readable(text: str) -> str:
    """Without links' targets or marks of emphasis, which may reach past a sentence."""
    return shorten(re.sub(r"\*\*|\[([^\[\]]*)\]\([^()]*\)", r"\1", text).strip(" ;；"), 900)


def _authors_lines(page: str) -> str:
    """The page with blanks for the lines that the migration wrote, and for the description."""

    def is_ours(line: str) -> bool:
        return bool(_PART_LINK.match(line)) or any(said(field).fullmatch(line) for field in _OUR_LINES)

    return "\n".join("" if is_ours(line) else line for line in split_lines(page))


def with_context(page: str, *, is_draft: bool = False) -> Iterator[tuple[Statement, str]]:
    """Each statement, with the label above it, such as "Never:", that makes it a warning."""
    lead_in, follows_lead_in = "", False
    found = list(statements(page, with_comments=True))
    for statement, after in zip(found, [*found[1:], None], strict=False):
        text = statement.text
        if statement.kind == "heading":
            lead_in = ""
        if statement.kind in ("heading", "comment"):
            # These warn only with a label, and a heading only if it says of what and no prose below does.
            is_explained = after and after.kind in ("paragraph", "item") and not is_announcement(after.text)
            says_what = statement.kind == "comment" or bool(
                re.search(r"[:：] ?\S", text) and not is_explained
            )
            says_what = says_what and not _SAMPLE_OUTPUT.search(text)
            if is_draft or (says_what and _SIGNAL_LABEL.search(text)):
                yield statement, ""
            continue
        if any(_only_forbids(head) for head, _ in statement.cells):
            # The other columns say what to do, and warn only by their own words.
            for head, cell in statement.cells:
                yield replace(statement, text=cell), head * _only_forbids(head)
            continue
        heading = statement.headings[-1] if statement.headings[1:] else ""
        if not (_SIGNAL_HEADING.search(heading) or _PROHIBITION.search(heading)):
            outer = (one for one in statement.headings[1:] if _SIGN.search(one) or _PROHIBITION.match(one))
            heading = next(outer, "")
        is_lead_in = is_marked(text) and size(warned_of(text)) < 2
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
        if sentence.endswith(("?", "？")):
            continue
        if prohibited := forbidden_by(sentence):
            explicit = True
            yield sentence, prohibited
        elif _EMPHATIC.search(_unquoted(sentence)):
            explicit = True
            yield sentence, ""
        elif _SIGNAL_LABEL.search(sentence) and any(map(_is_explicit, statement.sentences)):
            yield sentence, ""
    only_announces = is_announcement(statement.text)
    if not explicit and ((inherited and not only_announces) or _SIGNAL_LABEL.search(statement.text)):
        # Quoted without its "Don't", an item of such a list would read as an order.
        is_forbidden = _only_forbids(inherited)
        yield f"{inherited.strip('*:： ')}: {statement.text}" if is_forbidden else statement.text, ""


@lru_cache(maxsize=64)
def _only_forbids(label: str) -> bool:
    return bool(_PROHIBITION.search(label)) and not warned_of(label)


def forbidden_by(sentence: str) -> str:
    """The clause that it forbids, or all of it if that clause says nothing. Empty without a prohibition."""
    if not (prohibition := _PROHIBITION.search(_CONDITION.sub(_blanked, _unquoted(sentence)))):
        return ""
    clause = ASIDE.split(sentence[prohibition.end() :])[0]
    return clause if warned_of(clause) else sentence


def _is_explicit(sentence: str) -> bool:
    return bool(forbidden_by(sentence) or _EMPHATIC.search(_unquoted(sentence)))


def _unquoted(sentence: str) -> str:
    return _QUOTED.sub(_blanked, sentence)


def _blanked(found: re.Match[str]) -> str:
    return "x" * len(found[0])


def is_marked(text: str) -> bool:
    return any(form.search(text) for form in (_SIGNAL_LABEL, _PROHIBITION, _EMPHATIC))


def warned_of(text: str) -> frozenset[str]:
    """The terms of what is warned of, without the words that make it a warning."""
    for form in (MEMORY_PATH, _SIGNAL_LABEL, _PROHIBITION, NEGATION, _OBLIGATION):
        text = form.sub(" ", text)
    return terms(text)
