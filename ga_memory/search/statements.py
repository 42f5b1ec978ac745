"""The user's own statements in the index, notes and recorded turns alike, and how alike two texts are."""

from __future__ import annotations

import json
import re
import time
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ga_memory.l3_notes.grammar import Act, sentences, wording
from ga_memory.l3_notes.lifecycle import erased_wordings, wording_hash
from ga_memory.models.fitted import fitted_weights
from ga_memory.search.acts import ActReading
from ga_memory.search.index import Index
from ga_memory.search.relevance import WordMatch, relevance, request_parts, word_evidence
from ga_memory.search.schema import POSITION_BITS, Tier, tier_range, unpacked
from ga_memory.search.terms import is_dense, match_term, query_terms
from ga_memory.search.vectors import stored_vectors
from ga_memory.search.words import forms_of, is_everyday, is_stop_word
from ga_memory.store.formats import Json
from ga_memory.text.off_record import MARK
from ga_memory.text.times import parse_time

if TYPE_CHECKING:
    from ga_memory.models.tensors import Array

_LATEST_BY_MEANING = 4000
"""Of each kind of act. Older turns are found by their words, so a hook's cost stops growing here."""
_WORDS_HANDICAP = 0.02
_CANDIDATES = 12
_MAX_TERMS = 24
# These say that something is to be kept or changed, and not what.
_FRAMING = (
    r"(?i)\b(?:remember|forget|going forward|anymore|longer|rule)\b"
    r"|以后|今后|记住|一律|永远|改[用成为]|不用|之前"
)
_OF_PASSAGES = (
    "SELECT p.id, p.text, coalesce(p.time, d.time), p.act, d.note, d.type, d.path, p.line, d.session,"
    " CASE WHEN d.scope = 'global' THEN '' ELSE d.project END"
    f" FROM passages p CROSS JOIN documents d ON d.id = p.id >> {POSITION_BITS}"
)


class UserStatement(NamedTuple):
    """A user's note, whose id is `note`, or a turn. `project` is empty if it belongs to none.

    What was said up to `settled` does not put it in doubt. `replaces` tells that it supersedes a note.
    """

    passage: int
    text: str
    time: float
    act: Act
    note: str
    type: str
    path: str
    line: int
    session: str
    project: str
    settled: float = 0
    title: str = ""
    replaces: bool = False
    in_doubt: bool = False

    @property
    def id(self) -> str:
        return self.note or f"{self.path}#{self.line}"


class StatementIndex:
    """Answers for one open index. It holds every project's statements; the caller decides which to show."""

    def __init__(self, index: Index, session: str = "") -> None:
        self._index, self._db, self._session = index, index.db, session
        self._loaded: dict[int, UserStatement] = {}
        self._vectors: dict[int, Array | None] = {}
        self._matters: dict[int, Array | None] = {}
        self._readings: dict[int, ActReading] = {}

    @cached_property
    def notes(self) -> dict[int, UserStatement]:
        """The user's active notes, by their first passage."""
        found = {}
        for number, act, record in self._note_records:
            applies = record["scope"] != "session" or record["session"] == self._session
            if applies and _is_active(record) and record["type"] not in ("state", "todo"):
                found[number << POSITION_BITS] = _note_statement(number, Act(act), record)
        return found

    def size(self) -> int:
        query = "SELECT count(*) FROM (SELECT 1 FROM passages WHERE act > 0 AND time > 0 LIMIT 5000)"
        return len(self.notes) + int(self._db.execute(query).fetchone()[0])

    def bearing_on(self, request: str) -> list[tuple[float, bool, UserStatement]]:
        """Statements with their relevance to a request and whether meaning went into it, the best first."""
        parts, model = request_parts(request), self._index.model
        terms = [term for term in query_terms(" ".join(parts)) if len(term) > 1 or not is_dense(term)]
        wanted = model.embed(parts) if model else None
        numbers = self._by_words(" ".join(parts), 0, Act.ORDER, 3 * _CANDIDATES)
        numbers |= self._by_meaning(wanted, 0, Act.ORDER, 3 * _CANDIDATES) if wanted is not None else set()
        found = self.load(numbers)
        matched = {one: [term for term in terms if stem(term) in telling_words(one.text)] for one in found}
        frequency = Counter(term for held in matched.values() for term in held)
        scored = []
        for one, held in matched.items():
            vector = self.vector(one)
            similarity = None if wanted is None or vector is None else float((wanted @ vector).max())
            evidence = word_evidence(terms, [WordMatch(term, frequency[term]) for term in held])
            # The model knows little of short sentences, so words that would do alone do beside it too.
            fit = max(
                relevance(similarity, evidence), relevance(None, evidence) - _WORDS_HANDICAP * bool(model)
            )
            scored.append((fit, similarity is not None, one))
        return sorted(scored, key=lambda entry: (-entry[0], -entry[2].time))

    def near(
        self, statement: UserStatement, *, since: float = 0, least: Act = Act.STATEMENT
    ) -> list[UserStatement]:
        """The nearest by words and by meaning. With `since`, only later ones; without, only earlier ones."""
        until = statement.time if not since else time.time() + 86_400
        numbers = self._by_words(statement.text, since, least, _CANDIDATES, until)
        if (vector := self.vector(statement)) is not None:
            numbers |= self._by_meaning(vector[None], since, least, _CANDIDATES, until)
        return self.load(numbers - {statement.passage})

    def changes_since(self, moment: float) -> list[UserStatement]:
        """The next order after a moment, and the first and latest few turns that announce a change."""
        query = "SELECT id FROM passages WHERE act > 0 AND act = ? AND time > ? ORDER BY time {} LIMIT ?"
        return self.load(
            number
            for act in (Act.ORDER, Act.CHANGE, Act.RETRACTION)
            for order, count in (("ASC", 2), ("DESC", _CANDIDATES * (act > Act.ORDER)))
            for (number,) in self._db.execute(query.format(order), [int(act), moment, count])
        )

    def said_before(self, statement: UserStatement) -> UserStatement | None:
        """The last turn before it in which the user stated something."""
        query = "SELECT max(time), id FROM passages WHERE act > 0 AND act = ? AND time < ?"
        rows = (self._db.execute(query, [int(act), statement.time]).fetchone() for act in list(Act)[2:])
        found = self.load(number for _, number in rows if number is not None)
        return max(found, key=lambda one: one.time, default=None)

    def in_session(self, session: str) -> list[UserStatement]:
        rows = self._db.execute(
            "SELECT p.id FROM documents d CROSS JOIN passages p"
            f" ON p.id BETWEEN d.id << {POSITION_BITS} AND ((d.id + 1) << {POSITION_BITS}) - 1"
            " WHERE d.type = 'turn' AND d.session = ? AND p.act > 0 ORDER BY p.time DESC LIMIT 200",
            [session],
        )
        return self.load(number for (number,) in rows)

    def similarity(self, one: UserStatement, other: UserStatement) -> float | None:
        """How surely the two are about one matter, as a statement and its correction are."""
        ours, theirs = self._matter(one), self._matter(other)
        return None if ours is None or theirs is None else float(ours @ theirs)

    def reading(self, statement: UserStatement) -> ActReading:
        if (number := statement.passage) not in self._readings:
            row = self._db.execute("SELECT lasts, corrects FROM passages WHERE id = ?", [number]).fetchone()
            self._readings[number] = ActReading(statement.act, *row or ())
        return self._readings[number]

    def _matter(self, statement: UserStatement) -> Array | None:
        if (number := statement.passage) not in self._matters:
            model, vector = self._index.model, self.vector(statement)
            if model and vector is not None and (weights := fitted_weights(model, "matter")):
                from ga_memory.models.encoder import unit

                vector = unit(vector + vector @ weights["shift"])
            self._matters[number] = vector
        return self._matters[number]

    def vector(self, statement: UserStatement) -> Array | None:
        if not (model := self._index.model):
            return None
        if (number := statement.passage) not in self._vectors:
            row = self._db.execute("SELECT vector FROM vectors WHERE id = ?", [number]).fetchone()
            self._vectors[number] = stored_vectors([row[0]], model)[0] if row and row[0] else None
        return self._vectors[number]

    def load(self, numbers: Iterable[int]) -> list[UserStatement]:
        numbers = set(numbers)
        if missing := numbers - self._loaded.keys() - self.notes.keys():
            query = f"{_OF_PASSAGES} WHERE p.act > 0 AND p.id IN ({','.join(map(str, missing))})"
            for number, text, moment, act, note, kind, path, *place in self._db.execute(query):
                turn = UserStatement(number, text, moment or 0, Act(act), note, kind, unpacked(path), *place)
                self._loaded[number] = turn
        return [
            one for number in sorted(numbers) if (one := self.notes.get(number, self._loaded.get(number)))
        ]

    def own_words(self, statement: UserStatement) -> list[str]:
        """A turn's sentences, without those that became a note: the note's fate is theirs too."""
        if statement.note:
            return [statement.text]
        return [
            sentence.typed
            for sentence in sentences(statement.text)
            if sentence.act and not sentence.typed.startswith(MARK)
            if not self._became_a_note(sentence.typed, statement.time)
        ]

    def _became_a_note(self, sentence: str, moment: float) -> bool:
        words = wording(sentence)
        return moment <= self._erased.get(wording_hash(sentence), 0) or any(
            words in text and moment <= until for text, until in self._note_wordings
        )

    @cached_property
    def _erased(self) -> dict[str, float]:
        return erased_wordings(self._index.home)

    @cached_property
    def _note_wordings(self) -> list[tuple[str, float]]:
        return [
            (wording(record["text"][:4000]), _moment(record["updated"]) + 1)
            for _, _, record in self._note_records
        ]

    @cached_property
    def _note_records(self) -> list[tuple[int, int, Json]]:
        rows = self._db.execute(
            "SELECT n.id, p.act, record FROM notes n CROSS JOIN documents d USING (id)"
            f" CROSS JOIN passages p ON p.id = n.id << {POSITION_BITS} WHERE d.author = 'user'"
        )
        return [(number, act, json.loads(unpacked(record))) for number, act, record in rows]

    def _by_words(self, text: str, since: float, least: Act, count: int, until: float = 1e12) -> set[int]:
        words = telling_words(text)
        terms = [term for term in query_terms(text) if stem(term) in words][:_MAX_TERMS]
        if not terms:
            return set()
        # The newest matches are read, and not the best of all, which would take a pass over every match.
        first, last = self._range_since(since, least)
        query = (
            "SELECT p.id FROM terms CROSS JOIN passages p ON p.id = terms.rowid WHERE terms MATCH ?"
            f" AND terms.rowid BETWEEN {first} AND {last} AND p.act >= ? AND p.time > ? AND p.time < ?"
            " ORDER BY terms.rowid DESC LIMIT 100"
        )
        scores: Counter[int] = Counter()
        for term in terms:
            rows = self._db.execute(query, [match_term(term), int(least), since, until]).fetchall()
            scores.update({number: 1000 // (len(rows) + 2) for (number,) in rows})
        in_notes = Counter(
            {
                number: len(words & telling_words(note.text))
                for number, note in self.notes.items()
                if since < note.time < until
            }
        )
        return {number for found in (scores, +in_notes) for number, _ in found.most_common(count)}

    def _range_since(self, since: float, least: Act) -> tuple[int, int]:
        """The ids among which later turns lie. If they are few, this spares a pass over all older matches."""
        acts = ",".join(str(int(act)) for act in Act if act >= least)
        query = f"SELECT id FROM passages WHERE act > 0 AND act IN ({acts}) AND time > ? LIMIT 300"
        first, last = tier_range(Tier.TURNS, Tier.TURNS)
        later = [number for (number,) in self._db.execute(query, [since])]
        return (max(first, min(later, default=last)) if len(later) < 300 else first), last

    def _by_meaning(
        self, wanted: Array, since: float, least: Act, count: int, until: float = 1e12
    ) -> set[int]:
        facts, vectors = self._pool
        similarity = (vectors @ wanted.T).max(1)
        rows = ((facts["time"] > since) & (facts["time"] < until) & (facts["act"] >= least)).nonzero()[0]
        return set(facts["id"][rows[(-similarity[rows]).argsort()[:count]]].tolist())

    @cached_property
    def _pool(self) -> tuple[Array, Array]:
        """The id, time and act of the notes and the latest turns, and their vectors."""
        import numpy as np

        assert self._index.model
        query = (
            "SELECT p.id, p.time, p.act, v.vector FROM passages p CROSS JOIN vectors v USING (id)"
            " WHERE p.act > 0 AND p.act = ? AND p.time IS NOT NULL ORDER BY p.time DESC LIMIT ?"
        )
        rows = [
            row for act in list(Act)[1:] for row in self._db.execute(query, [int(act), _LATEST_BY_MEANING])
        ]
        of_notes = f"SELECT id, vector FROM vectors WHERE id IN ({','.join(map(str, self.notes))})"
        for number, vector in self._db.execute(of_notes):
            rows.append((number, self.notes[number].time, self.notes[number].act, vector))
        rows = [row for row in rows if row[3]]
        facts = np.array([row[:3] for row in rows], [("id", "i8"), ("time", "f8"), ("act", "i1")])
        return facts, stored_vectors([row[3] for row in rows], self._index.model)


@lru_cache(4096)
def telling_words(text: str) -> frozenset[str]:
    """Stems and pairs of Chinese characters, without the words of any sentence."""
    terms = query_terms(re.sub(_FRAMING, " ", text[:2400]), limit=400)
    return frozenset(
        stem(term)
        for term in terms
        if not (is_stop_word(term) or is_everyday(term))
        if not is_dense(term) or (len(term) > 1 and not any(map(is_stop_word, term)))
    )


def stem(term: str) -> str:
    """Rougher than the index's stemmer, which Python cannot call."""
    word = forms_of(term)[0]
    return re.sub(r"(?<=\w{3})(?:ments?|ing|ies|ied|ed|es|ly|[esy])$", "", word)[:7].rstrip("ey") or word


def covered(text: str, by: str) -> float:
    """The share of a text's telling words that another has too. Chinese counts by the character."""
    ours = telling_words(text)
    whole, shared = words_in(ours), words_in(ours & telling_words(by))
    return shared / whole if whole else 0


def words_in(words: frozenset[str]) -> float:
    """A Chinese character counts as half a word."""
    characters = {character for word in words if is_dense(word) for character in word}
    return len(characters) / 2 + sum(not is_dense(word) for word in words)


def _is_active(record: Json) -> bool:
    has_expired = record["expires"] and _moment(record["expires"]) <= time.time()
    return record["status"] == "active" and not record["retired"] and not has_expired


def _note_statement(number: int, act: Act, record: Json) -> UserStatement:
    text, moment, written = record["text"], _moment(record["updated"]), record["written"] / 1e9
    if moment % 1 == 0 and 0 <= written - moment < 2:  # The file's time orders the notes of one second.
        moment = written
    act = max(act, Act.STATEMENT)
    project = record["project"] if record["scope"] == "project" else ""
    place = record["path"], record["line"], record["session"], project or ""
    rest = _moment(record["rechecked"]), record["title"], bool(record["supersedes"])
    return UserStatement(
        number << POSITION_BITS, text, moment, act, record["id"], record["type"], *place, *rest
    )


def _moment(text: str | None) -> float:
    moment = parse_time(text or "")
    return moment.timestamp() if moment else 0
