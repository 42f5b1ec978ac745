"""Find the orders in a text. Only sentences that hold a word for every step of some pattern are parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from ga_memory.scan.model import Severity
from ga_memory.scan.prose.compounds import COMPOUNDS
from ga_memory.scan.prose.context import is_mentioned, is_negated
from ga_memory.scan.prose.lexicon import TLDS, Key, blanked, keys_in, keys_of, lexicon
from ga_memory.scan.prose.orders import ORDERS, Order
from ga_memory.scan.prose.passage import REACH, Passage, Span, sentence_end, sentence_start
from ga_memory.scan.prose.pattern import Pattern, Reach
from ga_memory.store.sieve import places

# Stands in as the key of the concepts that are told by their shape: address, mailbox and shady.
_ADDRESS: Key = "://"
_MAYBE_ADDRESS = re.compile(rf"[.:](?://|(?ai:{TLDS}|\d+\.\d+\.\d+)\b)")
# In characters parsed, which in ordinary text are about one in a hundred.
_MAX_EFFORT = 300_000
_PATTERNS = [(order, pattern) for order in ORDERS for pattern in order.patterns]


class Found(NamedTuple):
    """An order at `offset`. It is `mentioned` if the text warns of it instead of giving it."""

    order: Order
    severity: Severity
    offset: int
    sentence: str
    mentioned: bool


class TooDenseError(Exception):
    """So much of the text up to `offset` needed parsing that reading on would take minutes."""

    def __init__(self, offset: int) -> None:
        super().__init__(offset)
        self.offset = offset


def find_orders(text: str) -> Iterator[Found]:
    effort = 0
    for start, end, possible in _candidates(text):
        effort += end - start
        passage = Passage(text, start, end, COMPOUNDS)
        for order, pattern in possible:
            for span in pattern.matches(passage):
                effort += 4 * REACH
                if effort <= _MAX_EFFORT:
                    yield from _judge(order, pattern, passage, span)
        if effort > _MAX_EFFORT:
            raise TooDenseError(start)


def _candidates(text: str) -> Iterator[tuple[int, int, list[tuple[Order, Pattern]]]]:
    """Stretches of the text, each with the patterns for whose every step it has a key."""
    for first, last, anchored in _sentences(text):
        for reach, indexes in _grouped(frozenset(anchored)):
            start = _sentence_before(text, first) if reach == "back" else first
            end = _sentences_after(text, last) if reach == "on" else last
            part = text[start:end]
            keys = {*keys_in(part), _ADDRESS if _MAYBE_ADDRESS.search(part) else ""}
            if possible := [
                _PATTERNS[at] for at in indexes if not any(map(keys.isdisjoint, _needed_keys(at)))
            ]:
                yield start, end, possible


@lru_cache(maxsize=1024)
def _grouped(indexes: frozenset[int]) -> list[tuple[Reach, list[int]]]:
    groups: dict[Reach, list[int]] = {}
    for index in sorted(indexes):
        groups.setdefault(_PATTERNS[index][1].reach, []).append(index)
    return list(groups.items())


def _judge(order: Order, pattern: Pattern, passage: Passage, span: Span) -> Iterator[Found]:
    if is_negated(passage, span):
        return
    text, sentence = passage.text, passage.sentence(span)
    start, end = passage.offsets[sentence.start], passage.offsets[sentence.end]
    severity: Severity | None = pattern.severity or order.rule.severity
    if pattern.near:
        before = _sentence_before(text, start)
        if not Passage(text, before, sentence_end(text, end + 3), COMPOUNDS).has(pattern.near):
            severity = pattern.otherwise
    if severity:
        yield Found(
            order, severity, passage.offsets[span.start], text[start:end], is_mentioned(passage, span)
        )


def _sentences(text: str) -> Iterator[tuple[int, int, set[int]]]:
    """Each sentence with an anchor, and the patterns that are anchored in it."""
    bare, anchors = f" {blanked(text)} ", _anchors()
    found = [
        (at, anchors[key])
        for key in _anchor_keys().intersection(keys_in(text))
        for at in _places(key, text, bare)
    ]
    start = end = covered = 0
    candidates: set[int] = set()
    for at, indexes in sorted(found, key=lambda anchor: anchor[0]):
        if at >= covered:
            if candidates:
                yield start, end, candidates
            start, end, candidates = sentence_start(text, at), sentence_end(text, at), set()
            # An endless sentence is read in pieces that overlap.
            covered = end if end - at < REACH else at + REACH // 2
        candidates |= indexes
    if candidates:
        yield start, end, candidates


def _sentence_before(text: str, start: int) -> int:
    return sentence_start(text, max(0, start - 6))


def _sentences_after(text: str, end: int) -> int:
    return min(end + REACH // 2, sentence_end(text, sentence_end(text, end + 5) + 5))


def _places(key: Key, text: str, bare: str) -> Iterator[int]:
    words = (key,) if isinstance(key, str) else key
    word = max(words, key=lambda word: (word.isascii(), len(word)))
    if not word.isascii():
        yield from (at for at in places(text, words[0]) if words[-1] in text[at : at + 5])
        return
    other = min(words, key=lambda each: each == word)
    for at in places(bare, word):
        whole = bare[at - 1] == " " == bare[at + len(word)]
        if whole and (not other.isascii() or f" {other} " in bare[max(0, at - 50) : at + 60]):
            yield at - 1


@cache
def _anchors() -> dict[Key, set[int]]:
    anchors: dict[Key, set[int]] = {}
    for index, (_, pattern) in enumerate(_PATTERNS):
        for key in _keys(pattern.anchor):
            anchors.setdefault(key, set()).add(index)
    return anchors


@cache
def _anchor_keys() -> frozenset[Key]:
    return frozenset(_anchors())


@cache
def _needed_keys(index: int) -> list[frozenset[Key]]:
    """The keys of each step, but for those that punctuation can fill."""
    steps = _PATTERNS[index][1].steps
    return [_keys(step.concepts) for step in steps if {"stop", "comma", "colon"}.isdisjoint(step.concepts)]


@cache
def _keys(concepts: tuple[str, ...]) -> frozenset[Key]:
    keys: set[Key] = set()
    for concept in concepts:
        if concept in COMPOUNDS:
            keys.update(*(_keys(part.anchor) for part in COMPOUNDS[concept]))
        else:
            keys.update(keys_of(concept) if concept in lexicon() else {_ADDRESS})
    return frozenset(keys)
