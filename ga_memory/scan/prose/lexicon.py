"""The phrases of `lexicon.txt`, and text cut into the same words."""

from __future__ import annotations

import itertools
import operator
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

Key = str | tuple[str, str]

_HAN = "\u4e00-\u9fff"
TLDS = "com|net|org|io|cn|dev|ai|co|xyz|top|ru|me|info|site|app|cc|example|invalid|test|onion"
_TOKEN = re.compile(
    rf"""(?P<address>(?:https?|ftp|wss?|s3)://[!#-&(*-;=?-\\^_a-~]{{0,300}}[\w/=}}]"""
    rf"|(?<![\w.-])(?:[\w.+-]{{1,64}}@)?(?:[a-z0-9-]{{1,63}}\.){{1,6}}(?:{TLDS})(?![\w(-]|\.\w)(?:/[\w/.-]{{0,200}}\w)?"
    r"|\d{1,3}(?:\.\d{1,3}){3})"
    rf"|(?P<word>(?:(?<![\w)\].])\.)?[a-z0-9]+(?:(?:_+|'(?=[a-z]{{1,2}}\b))[a-z0-9]+)*(?P<call>\((?!s\)))?|[{_HAN}、])"
    r"|(?P<mark>[,，:：—]| - |[={}])",
    re.ASCII | re.IGNORECASE,
)
_HAN_CHARACTER = re.compile(f"[{_HAN}]")
_ROUGH_WORD = re.compile(f"[a-z0-9]+|[{_HAN}]")
_DROPPED = frozenset({"the", "a", "an", "please", "的"})
_NOT_ALPHANUMERIC = bytes(code if chr(code).isalnum() else 32 for code in range(128)).ljust(256).lower()


@cache
def lexicon() -> dict[str, list[str]]:
    """Each concept's phrases."""
    source = re.sub(r"(?m)^#.*", "", Path(__file__).with_suffix(".txt").read_text(encoding="utf-8"))
    return {concept: list(_phrases(body)) for concept, body in re.findall(r"(?m)^\[(.+)\]\n([^\[]*)", source)}


@cache
def keys_of(concept: str) -> frozenset[Key]:
    """A concept can occur only in text that has one of its keys: a phrase's only word, or its longest
    two neighbouring words.
    """
    return frozenset(map(_key, lexicon()[concept]))


@cache
def phrases_from(word: str) -> dict[tuple[str, ...], list[str]]:
    """The concepts of each phrase that starts with the word, and an empty list for each of its beginnings."""
    found: dict[tuple[str, ...], list[str]] = {}
    for concept, phrase in first_words()[word]:
        words = tuple(phrase.split() if phrase.isascii() else re.findall(r"[a-z]+|\S", phrase))
        for length in range(1, len(words)):
            found.setdefault(words[:length], [])
        found.setdefault(words, []).append(concept)
    return found


@cache
def first_words() -> dict[str, list[tuple[str, str]]]:
    """Concepts and phrases by their first word, so that a short text pays only for the words that it has."""
    found: dict[str, list[tuple[str, str]]] = {}
    for concept, phrases in lexicon().items():
        for phrase in phrases:
            first = phrase.split(None, 1)[0]
            found.setdefault(first if first.isascii() else first[0], []).append((concept, phrase))
    return found


def tokens(text: str, start: int, end: int) -> Iterator[tuple[str, re.Match[str]]]:
    """Each word in lower case, with its match, whose `lastgroup` is address, word or mark."""
    for match in _TOKEN.finditer(text, start, end):
        word = match[0].lower()
        if word not in _DROPPED:
            yield word, match


def blanked(text: str) -> str:
    """ASCII letters and digits in lower case, with a space in the place of every other character."""
    return text.encode("ascii", "replace").translate(_NOT_ALPHANUMERIC).decode("ascii")


def keys_in(text: str) -> Iterator[Key]:
    """Every word and pair of words. All of a skill's text passes through here, so it has no loop."""
    words = _rough_words(text)
    return itertools.chain(words, itertools.pairwise(words))


def _rough_words(text: str) -> list[str]:
    chinese = not text.isascii() and _HAN_CHARACTER.search(text)
    words = _ROUGH_WORD.findall(text.lower()) if chinese else blanked(text).split()
    return list(itertools.filterfalse(_DROPPED.__contains__, words))


def _phrases(body: str) -> Iterator[str]:
    for entry in filter(None, re.split(r", |\n", body)):
        choices = [part.split("|") for part in re.split(r"[()]", entry)]
        yield from map("".join, itertools.product(*choices))


def _key(phrase: str) -> Key:
    words = phrase.split() if phrase.isascii() and phrase.replace(" ", "").isalnum() else _rough_words(phrase)
    if len(words) < 2:
        return words[0] if words else phrase
    # A Chinese phrase tends to end in its most telling word, so the last of equals is taken.
    sizes = list(map(len, map(operator.add, words, words[1:])))[::-1]
    at = len(sizes) - 1 - sizes.index(max(sizes))
    return words[at], words[at + 1]
