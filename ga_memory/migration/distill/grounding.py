"""Whether a sentence says what a source says, judged by the rare terms that they share.

Terms are word stems, and Chinese characters and their pairs, weighted by inverse document frequency.
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ga_memory.search.terms import is_dense, pairs, runs
from ga_memory.search.words import is_stop_word
from ga_memory.text.markdown import blocks
from ga_memory.text.plain import split_lines

_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|ly|e|y|(?<!s)s)$")
_DOUBLED = re.compile(r"([a-z])\1$")
_STEM_LETTERS = 5
_PASSAGE_LINES = 12
_WORDS_IN_A_CHARACTER = 0.5
_SENTENCE_END = re.compile(
    r"(?<=[。！？；])|(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?;])\**\s+(?=(?:[^`]*`[^`]*`)*[^`]*$)"
)
_LONGEST_STATEMENT = 2000
_WRAPPED_FROM = 60
_LABEL = re.compile(r"\s*[^\w`\s(\"]|[^:：`]{1,20}[:：]")
_COMMENT = re.compile(r"(?:^\s*|\s)(?:#+ |// |(?=⚠))(\S.*)")


@dataclass(frozen=True)
class Statement:
    """A heading, paragraph, list item, table row or comment.

    `headings` are above it, outermost first. `cells` are a row's, each after the head of its column.
    """

    text: str
    line: int
    kind: str
    headings: tuple[str, ...]
    wraps: int = 0
    cells: tuple[tuple[str, str], ...] = ()

    @property
    def last_line(self) -> int:
        return self.line + self.wraps

    @property
    def sentences(self) -> list[str]:
        found: list[str] = []
        for part in filter(None, map(str.strip, _SENTENCE_END.split(self.text[:_LONGEST_STATEMENT]))):
            is_in_brackets = found and sum(map(found[-1].count, "(（")) > sum(map(found[-1].count, ")）"))
            found.append(f"{found.pop()} {part}" if is_in_brackets else part)
        return found


def statements(page: str, *, with_comments: bool = False) -> Iterator[Statement]:
    """A page's prose, line by line unless a sentence is wrapped. Lines count from 1."""
    lines = split_lines(page)
    outline: dict[str, str] = {}
    for block in blocks(page):
        if block.kind == "heading":
            outline = {level: text for level, text in outline.items() if level < block.info}
            yield Statement(block.content, block.start + 1, "heading", tuple(outline.values()))
            outline[block.info] = block.content
        elif block.kind == "table":
            heads = _cells(lines[block.start])
            for number in range(block.start + 2, block.end):
                row = lines[number].strip(" |")
                cells = tuple(zip(heads, _cells(lines[number]), strict=False))
                yield Statement(row, number + 1, "row", tuple(outline.values()), cells=cells)
        elif block.kind == "fence" and with_comments and block.info not in ("markdown", "md"):
            for number in range(block.start + 1, min(block.end, len(lines))):
                if comment := _COMMENT.search(lines[number]):
                    yield Statement(comment[1].strip(), number + 1, "comment", tuple(outline.values()))
        elif block.kind in ("paragraph", "html_block"):
            number, kind = block.start + 1, "item" if block.depth else "paragraph"
            for text in _unwrapped(block.content.strip()):
                yield Statement(
                    " ".join(text.split()), number, kind, tuple(outline.values()), text.count("\n")
                )
                number += text.count("\n") + 1


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().removeprefix("|"))]


def _unwrapped(paragraph: str) -> list[str]:
    """Its lines, with those kept together that one sentence runs through."""
    found: list[str] = []
    for line in paragraph.split("\n"):
        before = found[-1][-_LONGEST_STATEMENT:] if found else ""
        last = before.rpartition("\n")[2]
        is_open = (
            before.count("(") > before.count(")") or before.count("`") % 2 or last.endswith((",", "，", "、"))
        )
        is_cut = len(last) >= _WRAPPED_FROM and re.search(r"\b[a-z]+$", last) and not _LABEL.match(line)
        if found and (is_open or is_cut or re.match(r"\s*[a-z(]", line)):
            found[-1] += f"\n{line}"
        else:
            found.append(line)
    return found


def terms(text: str) -> frozenset[str]:
    found: set[str] = set()
    for run in runs(text):
        if is_dense(run):
            found.update(term for term in (*run, *pairs(run)) if not is_stop_word(term))
        elif len(run) > 1 and not is_stop_word(run):
            found.add(_DOUBLED.sub(r"\1", _ENDING.sub("", run))[:_STEM_LETTERS])
    return frozenset(found)


def size(found: Iterable[str]) -> float:
    """About how many words these terms stand for. A Chinese word gives two characters and two pairs."""
    return sum(0.3 if is_dense(term) else 1 for term in found)


class Passages:
    """Sources, cut into overlapping runs of lines."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._holders: dict[str, set[int]] = defaultdict(set)
        self._lines_with: Counter[str] = Counter()
        self._lines = passages = 0
        for text in texts:
            lines = [found for line in split_lines(text) if (found := terms(line))]
            for number, found in enumerate(lines):
                first = passages + number // (_PASSAGE_LINES // 2)
                self._lines_with.update(found)
                for term in found:
                    self._holders[term].update((first, first + 1))
            self._lines += len(lines)
            passages += len(lines) // (_PASSAGE_LINES // 2) + 2

    def __contains__(self, term: str) -> bool:
        return term in self._lines_with

    def is_unique(self, term: str) -> bool:
        return self._lines_with[term] == 1

    def weight(self, found: Iterable[str]) -> float:
        return sum(math.log(1 + (self._lines + 1) / (self._lines_with[term] + 1)) for term in found)

    def support(self, text: str) -> float:
        """The share of the text's weight that the best two passages hold. A summary may join two."""
        found = {term for term in terms(text) if not is_dense(term) or (term[1:] and term in self)}
        # Any long source has most characters, so one counts only as part of a pair that the source has too.
        lone = {term for term in terms(text) if is_dense(term) and not term[1:]} - set("".join(found))
        unbacked = len(lone) * self.weight([""]) * _WORDS_IN_A_CHARACTER
        left = set(found)
        for _ in range(2):
            scores: dict[int, float] = defaultdict(float)
            for term in sorted(left):
                weight = self.weight([term])
                for passage in self._holders.get(term, ()):
                    scores[passage] += weight
            best = max(scores, key=lambda passage: (scores[passage], -passage), default=-1)
            left = {term for term in left if best not in self._holders.get(term, ())}
        return 1 - (self.weight(left) + unbacked) / (self.weight(found) + unbacked or 1)
