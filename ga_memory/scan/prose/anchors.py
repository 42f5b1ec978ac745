"""Search a whole text for a few thousand phrases. Every word of a skill passes through here, so the loops
over words are left to the standard library.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import compress, count, filterfalse, groupby, pairwise

from ga_memory.scan.prose.lexicon import DROPPED, HAN, Words
from ga_memory.store.sieve import beyond_ascii

_NOT_ALPHANUMERIC = bytes(code if chr(code).isalnum() else 32 for code in range(128)).ljust(256).lower()


class Anchors:
    def __init__(self, phrases: Iterable[str]) -> None:
        # Each phrase with what must come before it: `.env` counts only with its dot.
        self._prefixes: dict[Words, str] = {}
        self._lengths: dict[Words, set[int]] = {}
        for phrase in phrases:
            words = _phrase_words(phrase)
            self._prefixes[words] = self._prefixes.get(words, ".") if phrase[0] == "." else ""
            self._lengths.setdefault(words[:2], set()).add(len(words))
        self._single = {words[0] for words in self._lengths if len(words) == 1}

    def offsets(self, text: str) -> Iterator[int]:
        """Where the phrases start, in order."""
        bare = _blanked(text)
        words, padded = _rough_words(text, bare), f" {bare} "
        starts = merge(
            compress(count(), map(self._single.__contains__, words)),
            compress(count(), map(self._lengths.__contains__, pairwise(words))),
        )
        passed, offset = 0, -1
        for start, _ in groupby(starts):
            lengths = (1, *self._lengths.get(words[start : start + 2], ()))
            prefixes = {self._prefixes.get(words[start : start + length]) for length in lengths}
            if prefixes != {None}:
                word = words[start]
                for _ in range(words[passed : start + 1].count(word)):
                    offset = (
                        padded.find(f" {word} ", offset + 1)
                        if word.isascii()
                        else text.find(word, offset + 1)
                    )
                passed = start + 1
                if "" in prefixes or text[offset - 1] == ".":
                    yield offset


def _blanked(text: str) -> str:
    """ASCII letters and digits in lower case, with a space in the place of every other character."""
    return text.encode("ascii", "replace").translate(_NOT_ALPHANUMERIC).decode("ascii")


def _rough_words(text: str, bare: str) -> Words:
    if re.search(HAN, beyond_ascii(text)):
        words = re.findall(f"[a-z0-9]+|{HAN}", text.encode("utf-8", "replace").lower().decode("utf-8"))
    else:
        words = bare.split()
    return tuple(filterfalse(DROPPED.__contains__, words))


def _phrase_words(phrase: str) -> Words:
    if phrase.isascii():
        return tuple(_blanked(phrase).split())
    return tuple(re.findall(r"[a-z]+|\S", phrase) if " " in phrase else phrase)
