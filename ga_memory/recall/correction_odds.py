"""Which earlier statement a message corrects, if any: a conditional logit over the nearest ones.

The statements compete for the message, so one that plainly has its target casts no doubt on the others.
`benchmarks/correction_train.py` fits the weights.
"""

from __future__ import annotations

import math
import re
from functools import lru_cache
from typing import NamedTuple

from ga_memory.l3_notes.grammar import Act, wording
from ga_memory.search.statements import StatementIndex, UserStatement, telling_words, words_in
from ga_memory.text.plain import has_cjk

_NUMBER = r"(?<![A-Za-z\d])\d+|[一二两三四五六七八九十]+[点号天岁]|(?<=周)[一二三四五六日]"
_SUREST = 0.999
_UNREAD = 0.2
"""The chance that a message corrects, where the model has not read it."""


class Evidence(NamedTuple):
    """What speaks for a later message correcting an earlier one. `corrects` is in log-odds."""

    bias: float
    same_matter: float
    shared_words: float
    swaps_a_number: float
    across_languages: float
    announces_a_change: float
    retracts: float
    corrects: float


WEIGHTS = Evidence(
    bias=-7.71,
    same_matter=12.84,
    shared_words=2.29,
    swaps_a_number=0.47,
    across_languages=0.31,
    announces_a_change=2.12,
    retracts=3.14,
    corrects=0.68,
)


class CorrectionOdds:
    def __init__(self, statements: StatementIndex) -> None:
        self._statements = statements
        self._rivals: dict[UserStatement, list[tuple[str, float]]] = {}

    def chance(self, earlier: UserStatement, later: UserStatement, least: float) -> float:
        """That `later` corrects `earlier`. Below `least` it may be given as 0, which spares a search."""
        own, said = self._odds(earlier, later), wording(earlier.text)
        if own / (1 + own) < least:
            return 0
        rivals = (odds for text, odds in self._odds_of_each(later) if not _one_holds_the_other(text, said))
        return own / (1 + own + sum(rivals))

    def best_chance(self, later: UserStatement) -> float:
        """That it corrects the statement that it most likely means."""
        odds = [one for _, one in self._odds_of_each(later)]
        return max(odds, default=0) / (1 + sum(odds))

    def candidates(self, later: UserStatement) -> list[UserStatement]:
        """The earlier statements that it may mean where it was said, each wording once."""
        near = {
            wording(one.text): one
            for one in self._statements.near(later)
            if not later.project or one.project in ("", later.project)
        }
        own = wording(later.text)
        return [one for said, one in near.items() if not _one_holds_the_other(said, own)]

    def evidence(self, earlier: UserStatement, later: UserStatement) -> Evidence:
        corrects = min(max(self._statements.reading(later).corrects or _UNREAD, 1 - _SUREST), _SUREST)
        # A correction often names the value that it replaces, which may be too short to be a term.
        shared = (telling_words(earlier.text) | _numbers(earlier.text)) & (
            telling_words(later.text) | _numbers(later.text)
        )
        return Evidence(
            bias=1,
            same_matter=self._statements.similarity(earlier, later) or 0,
            shared_words=math.log1p(words_in(shared)),
            swaps_a_number=swaps_a_number(earlier.text, later.text),
            across_languages=has_cjk(earlier.text) != has_cjk(later.text),
            announces_a_change=later.act >= Act.CHANGE,
            retracts=later.act == Act.RETRACTION,
            corrects=math.log(corrects / (1 - corrects)),
        )

    def _odds(self, earlier: UserStatement, later: UserStatement) -> float:
        """Against `later` correcting nothing."""
        return math.exp(sum(a * b for a, b in zip(WEIGHTS, self.evidence(earlier, later), strict=True)))

    def _odds_of_each(self, later: UserStatement) -> list[tuple[str, float]]:
        if later not in self._rivals:
            found = self.candidates(later)
            self._rivals[later] = [(wording(one.text), self._odds(one, later)) for one in found]
        return self._rivals[later]


def _one_holds_the_other(one: str, other: str) -> bool:
    """As a turn holds the note that it became."""
    return one in other or other in one


def swaps_a_number(earlier: str, later: str) -> bool:
    ours, theirs = _numbers(earlier), _numbers(later)
    return bool(ours - theirs and theirs - ours)


@lru_cache(4096)
def _numbers(text: str) -> frozenset[str]:
    return frozenset(re.findall(_NUMBER, text[:2400]))
