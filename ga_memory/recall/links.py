"""Whether a later message may outdate an earlier statement: by meaning, or without vectors by words.

A wrong link costs a line of context, while a missed one misleads the agent, so doubt makes a link.
"""

from __future__ import annotations

import re
from enum import IntEnum
from typing import NamedTuple

from ga_memory.l3_notes.grammar import Act, act_of, is_one_off, points_back, sentences, wording
from ga_memory.recall.correction_odds import CorrectionOdds, swaps_a_number
from ga_memory.search.statements import StatementIndex, UserStatement, covered, telling_words
from ga_memory.search.terms import runs
from ga_memory.text.plain import has_cjk

_CERTAIN, _LIKELY, _FAIR, _POSSIBLE = 0.8, 0.3, 0.1, 0.02
"""Chances that the later one corrects the earlier."""
_RELATED, _CLEAR, _SAME_MATTER = 0.3, 0.42, 0.5
"""Likeness from which two statements may be about one matter, most likely are, and surely are."""
_ONE_WORD = 0.2
"""Without vectors, the least likeness of two texts that share a word."""
_WORDS_BESIDE_MEANING = 0.3
_SAME_ORDER = 0.65
"""Most orders are for their moment, so one must be this alike to count as a change."""
_ANNOUNCED, _BEHIND_THE_BEST = 0.05, 0.15


class Certainty(IntEnum):
    """`BLIND` where nothing speaks for a link but that it cannot be ruled out."""

    BLIND = 0
    UNSURE = 1
    SURE = 2


class Link(NamedTuple):
    """`weight` ranks links of one certainty. With `is_clear`, the two are most likely about one matter."""

    certainty: Certainty
    weight: float
    later: UserStatement
    is_clear: bool = False


class Linker:
    def __init__(self, statements: StatementIndex) -> None:
        self._statements, self._odds = statements, CorrectionOdds(statements)
        self._best: dict[UserStatement, float] = {}

    def link(self, earlier: UserStatement, later: UserStatement) -> Link | None:
        if (similarity := self._statements.similarity(earlier, later)) is None:
            return self._by_words(earlier, later)
        return self._by_meaning(earlier, later, similarity)

    def _by_meaning(self, earlier: UserStatement, later: UserStatement, similarity: float) -> Link | None:
        chance, is_change = self._odds.chance(earlier, later, _POSSIBLE), later.act >= Act.CHANGE
        is_same_matter = similarity + _WORDS_BESIDE_MEANING * _overlap(earlier, later) >= _CLEAR
        link = Link(Certainty.UNSURE, chance, later, is_same_matter)
        if self._answers(earlier, later) and self._odds.best_chance(later) - chance < _CERTAIN:
            return link
        if later.act == Act.ORDER or self._only_asks(later):
            # A task that follows a rule is much like it too, and must not push a correction out.
            swaps = chance >= _LIKELY and _departs_from(earlier, later)
            return link._replace(certainty=Certainty.BLIND) if swaps else None
        if is_change and is_same_matter and chance >= _CERTAIN:
            return link._replace(certainty=Certainty.SURE)
        # What was said twice in other words is corrected twice, though one wording fits better.
        if chance >= _FAIR or (is_change and similarity >= _SAME_MATTER):
            return link
        is_rival_rule = later.note and similarity >= _RELATED and _are_built_alike(earlier, later)
        return link._replace(certainty=Certainty.BLIND) if chance >= _POSSIBLE or is_rival_rule else None

    def _by_words(self, earlier: UserStatement, later: UserStatement) -> Link | None:
        likeness, is_change = _likeness(earlier, later), later.act >= Act.CHANGE
        weight = likeness + _ANNOUNCED * (later.act - Act.STATEMENT)
        link = Link(Certainty.UNSURE, weight, later, likeness >= _CLEAR)
        if later.act == Act.ORDER:
            swaps = likeness >= _SAME_ORDER and _departs_from(earlier, later)
            return link if swaps or self._answers(earlier, later) else None
        if likeness >= (_CLEAR if is_change else _RELATED):
            return link._replace(certainty=Certainty.SURE) if is_change and likeness >= _SAME_MATTER else link
        # Words cannot tell these apart.
        is_alike = has_cjk(earlier.text) != has_cjk(later.text) or _are_built_alike(earlier, later)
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

    def _only_asks(self, later: UserStatement) -> bool:
        """Unlike "We moved to egret, can you deploy?", which the model reads as a correction."""
        corrects = self._statements.reading(later).corrects
        return corrects is not None and corrects < _FAIR and all(s.is_question for s in sentences(later.text))

    def _answers(self, earlier: UserStatement, later: UserStatement) -> bool:
        """Whether it comes next and changes what came before: "Scratch that, go back to spaces."."""
        if not points_back(later.text) or is_withdrawal(later):
            return False
        # The model, which sees no context, may have overruled the grammar.
        if act_of(later.text) < Act.CHANGE and not swaps_a_number(earlier.text, later.text):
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


def _overlap(one: UserStatement, other: UserStatement) -> float:
    return (covered(one.text, other.text) + covered(other.text, one.text)) / 2


def _likeness(one: UserStatement, other: UserStatement) -> float:
    """By words alone, on about the scale of a similarity."""
    return _ONE_WORD + 0.6 * words if (words := _overlap(one, other)) else 0


def _departs_from(rule: UserStatement, order: UserStatement) -> bool:
    """Whether a clause of the order swaps one of the rule's words. One that follows it keeps them all."""
    if is_one_off(order.text) or any(one.is_question for one in sentences(order.text)):
        return False
    ours = telling_words(rule.text)
    clauses = map(telling_words, re.split(r"[,;，；]", order.text))
    return any(ours & theirs and ours - theirs and theirs - ours for theirs in clauses)


def _are_built_alike(earlier: UserStatement, later: UserStatement) -> bool:
    """As "use npm" and "use pnpm" are."""
    ours, theirs = runs(earlier.text), runs(later.text)
    return (
        len(ours) > 1
        and len(theirs) > 1
        and ours[-2][-1:] == theirs[-2][-1:]
        and (has_cjk(earlier.text) or ours[-2] == theirs[-2])
    )
