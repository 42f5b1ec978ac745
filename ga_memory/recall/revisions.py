"""What the user said later that may outdate a statement. A statement is only ever shown together with that.

This is worked out when a statement is read, so it holds for turns that nobody saved and for notes written by
hand. A wrong link costs a line of context, while a missed one misleads the agent, so doubt makes a link.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from ga_memory.l3_notes.grammar import (
    Act,
    is_about_the_person,
    is_for_this_project,
    is_one_off,
    points_back,
    sentences,
    wording,
)
from ga_memory.search.index import Index
from ga_memory.search.sql_filter import plain
from ga_memory.search.statements import StatementIndex, UserStatement, covered, telling_words
from ga_memory.search.terms import runs
from ga_memory.text.plain import has_cjk, shorten
from ga_memory.text.times import local_time

MAX_REVISIONS = 4
_RELATED, _CLEAR, _SAME_MATTER = 0.3, 0.42, 0.5
"""Likeness from which a change may mean a statement, surely has a target, and needs no announcing."""
_FAINT, _REMOTE = 0.17, 0.08
"""The least likeness for a change with no clear target, in one language and across two."""
_SAME_ORDER = 0.65
"""Most orders are for their moment, so one must be this alike to count as a change."""
_ANNOUNCED, _NEW_NUMBER = 0.05, 0.07
_ONE_WORD = 0.2
"""Without vectors, the least likeness of two texts that share a word."""
_BEHIND_THE_BEST, _FAR_BEHIND = 0.15, 0.25
_NEAREST, _GUESSES, _MAX_CHAIN = 3, 2, 6
_CHARACTERS = 240
_NUMBER = r"(?<![A-Za-z\d])\d+|[一二两三四五六七八九十]+[点号天岁]|(?<=周)[一二三四五六日]"
_SURE, _UNSURE, _BLIND = 2, 1, 0


class _Link(NamedTuple):
    """`certainty` is `_BLIND` where nothing speaks for the link but that it cannot be ruled out."""

    certainty: int
    weight: float
    later: UserStatement


class Revisions:
    def __init__(self, index: Index, project: Path | None, session: str = "") -> None:
        self.statements = StatementIndex(index, session)
        self._here = plain(index.home.label(project)) if project else ""
        self._known_links: dict[UserStatement, list[_Link]] = {}
        self._best: dict[UserStatement, float] = {}

    def holds_here(self, statement: UserStatement) -> bool:
        """What was said in one project stays there, unless it is about the person."""
        return statement.project in ("", self._here) or (
            not statement.note and is_about_the_person(statement.text)
        )

    def with_revisions(self, statement: UserStatement, focus: str = "") -> list[UserStatement]:
        """It and what may outdate it, newest first, each cut down to the words to show.

        Empty if the user has withdrawn it. Of a long turn, the sentences that bear on `focus` are kept.
        """
        if not (shown := self._to_show(statement, focus)) or _is_withdrawal(statement):
            return []
        links = self._links(statement)
        if links and links[0].certainty == _SURE and not statement.note:
            later = links[0].later
            if _is_withdrawal(later) or not (self._to_show(later, "") or self._active_twin(later)):
                return []
        group, own = {wording(shown.text): shown}, wording(shown.text)
        likely = [link for link in links if link.certainty > _BLIND]
        has_clear_link = any(link.weight >= _SAME_MATTER for link in likely)
        guesses = MAX_REVISIONS if self.statements.vector(statement) is None else _GUESSES
        for link in [*likely[:_NEAREST], *links[len(likely) :][: 0 if has_clear_link else guesses]]:
            chain = {wording(one.text): one for one in self._chain(link.later, statement.text)}
            if len(chain | group) <= MAX_REVISIONS + 1:
                group = chain | group
                if chain:
                    group[own] = shown._replace(in_doubt=True)
        return newest_first(list(group.values()))

    def _chain(self, revision: UserStatement, focus: str) -> list[UserStatement]:
        """A revision may be outdated in its turn, so it comes with the last ones that follow from it."""
        chain = [revision]
        while len(chain) < _MAX_CHAIN and (links := self._links(chain[-1])) and links[0].certainty > _BLIND:
            chain.append(links[0].later)
        steps = list(zip(chain, [focus, *(one.text for one in chain)], strict=False))
        shown = list(filter(None, (self._as_revision(*step) for step in steps[:1] + steps[1:][-2:])))
        return [one._replace(in_doubt=True) for one in shown[:-1]] + shown[-1:]

    def _as_revision(self, later: UserStatement, earlier: str) -> UserStatement | None:
        """The words that bear on `earlier`, else the note that they became, else what may be shown here."""
        shown = self._to_show(later, earlier) or self._active_twin(later)
        return shown or (self._to_show(later, "") if later.project not in ("", self._here) else None)

    def _links(self, earlier: UserStatement) -> list[_Link]:
        """The surest first."""
        if earlier in self._known_links:
            return self._known_links[earlier]
        since, found = max(earlier.time, earlier.settled, 1), self.statements
        candidates = {
            *found.near(earlier, since=since),
            *found.near(earlier, since=since, least=Act.CHANGE),
            *found.near(earlier, since=since, least=Act.ORDER),
            *found.changes_since(since),
            *newest_first([note for note in found.notes.values() if note.time > since])[:12],
        }
        links = (
            self._link(earlier, later)
            for later in candidates
            if later.passage != earlier.passage and wording(earlier.text) not in wording(later.text)
        )
        ranked = sorted(filter(None, links), key=lambda link: (*link[:2], link.later.time), reverse=True)
        distinct: dict[str, _Link] = {}
        for link in ranked:  # A turn and the note that it became are one revision.
            distinct.setdefault(wording(link.later.text), link)
        return self._known_links.setdefault(earlier, list(distinct.values()))

    def _link(self, earlier: UserStatement, later: UserStatement) -> _Link | None:
        likeness, by_meaning = self._likeness(earlier, later), self._by_meaning(earlier, later)
        if not self.holds_here(later):
            # What holds everywhere can be changed anywhere.
            is_personal = all(is_about_the_person(one.typed) for one in sentences(earlier.text))
            if (earlier.project and not is_personal) or likeness < _CLEAR or is_for_this_project(later.text):
                return None
        if _withdraws(later, earlier):
            return _Link(_SURE, 1 + likeness, later)
        if likeness < _CLEAR and (self._active_twin(later) or later).replaces:
            return None  # What it changes is known.
        is_change = later.act >= Act.CHANGE
        weight = likeness + _ANNOUNCED * (later.act - Act.STATEMENT)
        if later.act == Act.ORDER:
            is_alike = likeness >= _SAME_ORDER and not is_one_off(later.text)
            swaps = is_alike and _departs_from(earlier.text, later.text)
            is_meant = swaps or (_swaps_a_number(earlier.text, later.text) and self._answers(earlier, later))
            return _Link(_UNSURE, weight, later) if is_meant else None
        if by_meaning and _CLEAR <= likeness < min(_SAME_MATTER, self._best_likeness(later) - _FAR_BEHIND):
            return None  # It is plainly about something else.
        if likeness >= (_CLEAR if by_meaning or is_change else _RELATED):
            return _Link(_SURE if is_change and likeness >= _SAME_MATTER else _UNSURE, weight, later)
        if not is_change and by_meaning:
            # It announces no change, but may still mean the earlier one that it is most like.
            is_nearest = likeness >= _RELATED and likeness >= self._best_likeness(later)
            return _Link(_BLIND, weight / 2, later) if is_nearest else None
        if not is_change:
            is_blind = later.note and _cannot_be_told_apart(earlier, later)
            return _Link(_BLIND, weight, later) if is_blind else None
        return self._faint_link(earlier, later, likeness, weight)

    def _faint_link(
        self, earlier: UserStatement, later: UserStatement, likeness: float, weight: float
    ) -> _Link | None:
        """The less `later` resembles anything else that was said, the less it needs to resemble this."""
        best, by_meaning = self._best_likeness(later), self._by_meaning(earlier, later)
        is_nearest = by_meaning and likeness >= max(_FAINT, best)
        if is_nearest or likeness >= max(_RELATED if by_meaning else _ONE_WORD, best - _BEHIND_THE_BEST):
            return _Link(_UNSURE, weight, later)
        if best >= _CLEAR or _is_withdrawal(later):
            return None
        if self._answers(earlier, later):
            return _Link(_UNSURE, weight, later)
        if not by_meaning:
            return _Link(_BLIND, weight + 0.1 * _cannot_be_told_apart(earlier, later) - best / 2, later)
        # Across languages the model misses more, above all where names are spelt differently.
        is_across = later.act == Act.RETRACTION and has_cjk(earlier.text) != has_cjk(later.text)
        is_possible = likeness >= (_REMOTE if is_across else max(_FAINT, best - _BEHIND_THE_BEST))
        return _Link(_BLIND, weight - best / 2, later) if is_possible else None

    def _answers(self, earlier: UserStatement, later: UserStatement) -> bool:
        """Whether it comes next and leans on what came before: "Scratch that, go back to spaces."."""
        before = self.statements.said_before(later) if points_back(later.text) else None
        return before is not None and wording(earlier.text) in wording(before.text)

    def _best_likeness(self, later: UserStatement) -> float:
        """To anything said before it."""
        if later not in self._best:
            near = (
                one for one in self.statements.near(later) if wording(one.text) not in wording(later.text)
            )
            self._best[later] = max((self._likeness(one, later) for one in near), default=0)
        return self._best[later]

    def _likeness(self, one: UserStatement, other: UserStatement) -> float:
        words = (covered(one.text, other.text) + covered(other.text, one.text)) / 2
        if (similarity := self.statements.similarity(one, other)) is not None:
            return similarity + 0.3 * words + _NEW_NUMBER * _swaps_a_number(one.text, other.text)
        return _ONE_WORD + 0.6 * words if words else 0

    def _by_meaning(self, one: UserStatement, other: UserStatement) -> bool:
        return self.statements.similarity(one, other) is not None

    def _active_twin(self, turn: UserStatement) -> UserStatement | None:
        """The note that a turn became."""
        said = wording(turn.text)
        twins = (note for note in self.statements.notes.values() if wording(note.text) in said)
        return next((self._to_show(note, "") for note in twins if self.holds_here(note)), None)

    def _to_show(self, statement: UserStatement, focus: str) -> UserStatement | None:
        if statement.note:
            return statement
        said, wanted, kept = self.statements.own_words(statement), telling_words(focus), list[str]()
        if statement.project not in ("", self._here):
            said = list(filter(is_about_the_person, said)) or said
        if wanted & telling_words(statement.text) and not wanted & telling_words(" ".join(said)):
            return None  # The part that bears on it has become a note, or belongs to another project.
        for sentence in sorted(said, key=lambda sentence: -len(wanted & telling_words(sentence))):
            if not kept or len(sentence) + sum(map(len, kept)) <= _CHARACTERS:
                kept.append(sentence)
        text = " ".join(sentence for sentence in said if sentence in kept)
        return statement._replace(text=shorten(text, _CHARACTERS)) if text else None


def newest_first(statements: list[UserStatement]) -> list[UserStatement]:
    return sorted(statements, key=lambda one: (one.time, one.passage), reverse=True)


def date_of(statement: UserStatement) -> str:
    return local_time(statement.time).date().isoformat()


def how_to_settle(note: str = "ID") -> str:
    return (
        f"If a newer line replaces all of note {note}, `ga-memory remember"
        f' "THAT LINE" --replaces {note}` settles it;'
        f" if not, `ga-memory note keep {note}`."
    )


def _is_withdrawal(statement: UserStatement) -> bool:
    return not statement.note and all(one.withdrawn for one in sentences(statement.text))


def _withdraws(later: UserStatement, earlier: UserStatement) -> bool:
    """Whether it is "Forget what I said about X", and the earlier one has every word of X."""
    topics = (telling_words(one.withdrawn) for one in sentences(later.text))
    return _is_withdrawal(later) and any(topic and topic <= telling_words(earlier.text) for topic in topics)


def _departs_from(rule: str, order: str) -> bool:
    """Whether a clause of the order swaps one of the rule's words. One that follows it keeps them all."""
    ours = telling_words(rule)
    clauses = map(telling_words, re.split(r"[,;，；]", order))
    return any(ours & theirs and ours - theirs and theirs - ours for theirs in clauses)


def _swaps_a_number(earlier: str, later: str) -> bool:
    ours, theirs = (set(re.findall(_NUMBER, text)) for text in (earlier, later))
    return bool(ours - theirs and theirs - ours)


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
