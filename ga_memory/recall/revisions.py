"""What the user said later that may outdate a statement. A statement is only ever shown together with that.

This is worked out when a statement is read, so it holds for turns that nobody saved and for notes written by
hand.
"""

from __future__ import annotations

from pathlib import Path

from ga_memory.l3_notes.grammar import (
    Act,
    is_about_the_person,
    is_for_this_project,
    sentences,
    wording,
)
from ga_memory.recall.links import Certainty, Link, Linker, is_withdrawal
from ga_memory.search.index import Index
from ga_memory.search.sql_filter import plain
from ga_memory.search.statements import StatementIndex, UserStatement, telling_words
from ga_memory.text.plain import shorten
from ga_memory.text.times import local_time

MAX_REVISIONS = 4
_NEAREST, _GUESSES, _MAX_CHAIN = 3, 2, 6
_CHARACTERS = 240
_STRONG = 0.5
"""Beside a link of this weight, be it a chance or a likeness, no blind one is shown."""


class Revisions:
    def __init__(self, index: Index, project: Path | None, session: str = "") -> None:
        self.statements = StatementIndex(index, session)
        self._here = plain(index.home.label(project)) if project else ""
        self._known_links: dict[UserStatement, list[Link]] = {}
        self._linker = Linker(self.statements)

    def holds_here(self, statement: UserStatement) -> bool:
        """What was said in one project stays there, unless it is about the person."""
        return statement.project in ("", self._here) or (
            not statement.note and is_about_the_person(statement.text)
        )

    def with_revisions(self, statement: UserStatement, focus: str = "") -> list[UserStatement]:
        """It and what may outdate it, newest first, each cut down to the words to show.

        Empty if the user has withdrawn it. Of a long turn, the sentences that bear on `focus` are kept.
        """
        if not (shown := self._to_show(statement, focus)) or is_withdrawal(statement):
            return []
        links = self._links(statement)
        if links and links[0].certainty == Certainty.SURE and not statement.note:
            later = links[0].later
            if is_withdrawal(later) or not (self._to_show(later, "") or self._active_twin(later)):
                return []
        group, own = {wording(shown.text): shown}, wording(shown.text)
        likely = [link for link in links if link.certainty > Certainty.BLIND]
        has_strong_link = any(link.weight >= _STRONG for link in likely)
        guesses = MAX_REVISIONS if self.statements.vector(statement) is None else _GUESSES
        for link in [*likely[:_NEAREST], *links[len(likely) :][: 0 if has_strong_link else guesses]]:
            chain = {wording(one.text): one for one in self._chain(link.later, statement.text)}
            if len(chain | group) <= MAX_REVISIONS + 1:
                group = chain | group
                if chain:
                    group[own] = shown._replace(in_doubt=True)
        return newest_first(list(group.values()))

    def _chain(self, revision: UserStatement, focus: str) -> list[UserStatement]:
        """A revision may be outdated in its turn, so it comes with the last ones that follow from it."""
        chain = [revision]
        while (
            len(chain) < _MAX_CHAIN
            and (links := self._links(chain[-1]))
            and links[0].certainty > Certainty.BLIND
        ):
            chain.append(links[0].later)
        steps = list(zip(chain, [focus, *(one.text for one in chain)], strict=False))
        shown = list(filter(None, (self._as_revision(*step) for step in steps[:1] + steps[1:][-2:])))
        return [one._replace(in_doubt=True) for one in shown[:-1]] + shown[-1:]

    def _as_revision(self, later: UserStatement, earlier: str) -> UserStatement | None:
        """The words that bear on `earlier`, else the note that they became, else what may be shown here."""
        shown = self._to_show(later, earlier) or self._active_twin(later)
        return shown or (self._to_show(later, "") if later.project not in ("", self._here) else None)

    def _links(self, earlier: UserStatement) -> list[Link]:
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
        distinct: dict[str, Link] = {}
        for link in ranked:  # A turn and the note that it became are one revision.
            distinct.setdefault(wording(link.later.text), link)
        return self._known_links.setdefault(earlier, list(distinct.values()))

    def _link(self, earlier: UserStatement, later: UserStatement) -> Link | None:
        link = self._linker.link(earlier, later)
        is_clear = link is not None and link.is_clear
        if not self.holds_here(later):
            # What holds everywhere can be changed anywhere.
            is_personal = all(is_about_the_person(one.typed) for one in sentences(earlier.text))
            if (earlier.project and not is_personal) or not is_clear or is_for_this_project(later.text):
                return None
        if _withdraws(later, earlier):
            return Link(Certainty.SURE, 2, later)
        if link and not is_clear and (self._active_twin(later) or later).replaces:
            return None  # What it changes is known.
        return link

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


def _withdraws(later: UserStatement, earlier: UserStatement) -> bool:
    """Whether it is "Forget what I said about X", and the earlier one has every word of X."""
    topics = (telling_words(one.withdrawn) for one in sentences(later.text))
    return is_withdrawal(later) and any(topic and topic <= telling_words(earlier.text) for topic in topics)
