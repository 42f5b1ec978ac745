"""Whether a later message may outdate an earlier statement: by meaning, or without vectors by words.

A wrong link costs a line of context, while a missed one misleads the agent, so doubt makes a link.
"""

from __future__ import annotations

import re
from enum import IntEnum
from typing import NamedTuple

from ga_memory.l3_notes.grammar import Act, is_one_off, points_back, sentences, wording
from ga_memory.recall.correction_odds import CorrectionOdds, swaps_a_number
from ga_memory.search.statements import StatementIndex, UserStatement, covered, telling_words
from ga_memory.search.terms import runs
from ga_memory.text.plain import has_cjk

_CERTAIN, _PLAIN, _LIKELY, _POSSIBLE = 0.8, 0.3, 0.1, 0.02
"""Chances that the later one corrects the earlier."""
_ONE_WORD, _RELATED, _CLEAR, _SAME_MATTER = 0.2, 0.3, 0.42, 0.5
"""Likeness with one shared word, from which a statement may be meant, surely is, and needs no announcing."""
_SAME_ORDER = 0.65
"""Most orders are for their moment, so one must be this alike to count as a change."""
_ANNOUNCED, _BEHIND_THE_BEST = 0.05, 0.15


class Certainty(IntEnum):
    """`BLIND` where nothing speaks for a link but that it cannot be ruled out."""

    BLIND = 0
    UNSURE = 1
    SURE = 2


class Link(NamedTuple):
    """`weight` ranks links of one certainty. With `is_clear`, the two are plainly about one matter."""

    certainty: Certainty
    weight: float
    later: UserStatement
    is_clear: bool = False


class Linker:
    def __init__(self, statements: StatementIndex) -> None:
        self._statements, self._odds = statements, CorrectionOdds(statements)
        self._best: dict[UserStatement, float] = {}

    def link(self, earlier: UserStatement, later: UserStatement) -> Link | None:
        if later.act == Act.ORDER and is_one_off(later.text):
            return None
        if self._statements.similarity(earlier, later) is None:
            return self._by_words(earlier, later)
        return self._by_meaning(earlier, later)

    def _by_meaning(self, earlier: UserStatement, later: UserStatement) -> Link | None:
        chance, is_change = self._odds.chance(earlier, later, _POSSIBLE), later.act >= Act.CHANGE
        if chance >= _LIKELY:
            certainty = Certainty.SURE if is_change and chance >= _CERTAIN else Certainty.UNSURE
            return Link(certainty, chance, later, chance >= _PLAIN)
        # What was said twice in other words is corrected twice, though one wording fits better.
        is_repeat = is_change and (self._statements.similarity(earlier, later) or 0) >= _SAME_MATTER
        if is_repeat or (self._answers(earlier, later) and self._odds.best_chance(later) < _CERTAIN):
            return Link(Certainty.UNSURE, chance, later)
        return Link(Certainty.BLIND, chance, later) if chance >= _POSSIBLE else None

    def _by_words(self, earlier: UserStatement, later: UserStatement) -> Link | None:
        likeness, is_change = _likeness(earlier, later), later.act >= Act.CHANGE
        weight = likeness + _ANNOUNCED * (later.act - Act.STATEMENT)
        link = Link(Certainty.UNSURE, weight, later, likeness >= _CLEAR)
        if later.act == Act.ORDER:
            swaps = likeness >= _SAME_ORDER and _departs_from(earlier.text, later.text)
            return link if swaps or self._answers(earlier, later) else None
        if likeness >= (_CLEAR if is_change else _RELATED):
            return link._replace(certainty=Certainty.SURE) if is_change and likeness >= _SAME_MATTER else link
        is_alike = _cannot_be_told_apart(earlier, later)
        if not is_change:
            return Link(Certainty.BLIND, weight, later) if later.note and is_alike else None
        # The less a change resembles anything else that was said, the less it needs to resemble this.
        best = self._best_likeness(later)
        if likeness >= max(_ONE_WORD, best - _BEHIND_THE_BEST):
            return link
        if best >= _CLEAR or is_withdrawal(later):
            return None
        if self._answers(earlier, later):
            return link
        return Link(Certainty.BLIND, weight + 0.1 * is_alike - best / 2, later)

    def _answers(self, earlier: UserStatement, later: UserStatement) -> bool:
        """Whether it comes next and changes what came before: "Scratch that, go back to spaces."."""
        changes = later.act >= Act.CHANGE or swaps_a_number(earlier.text, later.text)
        if not (changes and points_back(later.text)) or is_withdrawal(later):
            return False
        before = self._statements.said_before(later)
        return before is not None and wording(earlier.text) in wording(before.text)

    def _best_likeness(self, later: UserStatement) -> float:
        """To anything said before it."""
        if later not in self._best:
            self._best[later] = max(
                (_likeness(one, later) for one in self._odds.candidates(later)), default=0
            )
        return self._best[later]


def is_withdrawal(statement: UserStatement) -> bool:
    return not statement.note and all(one.withdrawn for one in sentences(statement.text))


def _likeness(one: UserStatement, other: UserStatement) -> float:
    words = (covered(one.text, other.text) + covered(other.text, one.text)) / 2
    return _ONE_WORD + 0.6 * words if words else 0


def _departs_from(rule: str, order: str) -> bool:
    """Whether a clause of the order swaps one of the rule's words. One that follows it keeps them all."""
    ours = telling_words(rule)
    clauses = map(telling_words, re.split(r"[,;，；]", order))
    return any(ours & theirs and ours - theirs and theirs - ours for theirs in clauses)


def _cannot_be_told_apart(earlier: UserStatement, later: UserStatement) -> bool:
    """By words alone: they are in two languages, or built alike, as "use npm" and "use pnpm" are."""
    if has_cjk(earlier.text) != has_cjk(later.text):
        return True
    ours, theirs = runs(earlier.text), runs(later.text)
    return (
        len(ours) > 1
        and len(theirs) > 1
        and ours[-2][-1:] == theirs[-2][-1:]
        and (has_cjk(earlier.text) or ours[-2] == theirs[-2])
    )
