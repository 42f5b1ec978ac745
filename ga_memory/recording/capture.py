"""Put the user's explicit requests into the human ledger, and retire the notes that they plainly take back.

Only plain cases count, since a wrong one hides a rule that still holds. `recall.revisions` shows the rest.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ga_memory.clock import instant
from ga_memory.l3_notes import ledger
from ga_memory.l3_notes.grammar import (
    OPENER,
    Act,
    UserSentence,
    is_about_the_person,
    is_for_this_project,
    sentences,
    wording,
)
from ga_memory.l3_notes.lifecycle import CAPTURED
from ga_memory.l3_notes.model import Note
from ga_memory.l3_notes.paths import LEDGERS
from ga_memory.l3_notes.supersede import NoteWriter, latest_files
from ga_memory.l4_sessions.turns import Turn, read_turns, session_paths
from ga_memory.models.cache import load_model
from ga_memory.models.intent import IntentReader, intent_reader
from ga_memory.recording.prompts import split_prompt
from ga_memory.recording.requests import explicit_requests
from ga_memory.search.statements import covered, telling_words
from ga_memory.store.home import Home
from ga_memory.store.projects import project_named
from ga_memory.store.transaction import Transaction
from ga_memory.text.off_record import MARK
from ga_memory.text.times import parse_time

_MASK = r"<[A-Z][A-Z0-9_]{2,}>"
_MAX_SENTENCES = 3
_MAX_READ = 200
"""The model reads only this many turns of one call, the last, since the home is locked meanwhile."""
_SAME_TOPIC, _MARGIN = 0.42, 0.08
# "Heron no longer works" only reports. These tell what to do, or speak of the rule itself.
_STOP = (
    r"(?:^|[,.;] )(?:please )?(?:stop \w+ing|no more|(?:don't|do not) .* any ?more)\b"
    r"|(?:不用|不要|别)[^，。]{1,14}了"
)
_TAKE_BACK = (
    r"\b(?:(?:scratch|forget|disregard|cancel) that|take (?:that|it) back)(?=\W*(?:[,.;:—-]|$))"
    rf"|^{OPENER}(?:刚才|刚刚)?(?:说的|那条)?不算了|我收回"
)
_CHANGE_OF_MIND = (
    r"\b(?:change of plans?|changed my mind|correction:|that rule"
    r"|(?:we|i|you) (?:no longer|don't .* any ?more))"
    r"|(?:from now on|going forward).* instead of|不再|不算了|作废|更正|改用"
)
_NEGATION = r"\b(?:never|don'?t|do not)\b|不要|不许|不准|不用|别"
_FOR_GOOD = r"\b(?:always|from now on|going forward|please|ever)\b|以后|今后|永远|一律|都|要|请"


@dataclass
class Captured:
    saved: list[Note] = field(default_factory=list)
    retired: list[Note] = field(default_factory=list)


def holds_credential(stored: str) -> bool:
    """Whether stored text had a credential. Masking has left a name such as `<PASSWORD>` in its place."""
    return re.search(_MASK, stored) is not None


def note_from(home: Home, turn: Turn, words: str, kind: str = "preference") -> Note:
    """A draft of the user's own words. They hold where they were said, unless they are about the person."""
    project = None if is_about_the_person(words) else project_named(home, turn.project)
    moment = parse_time(turn.time) or instant()
    return Note(
        words,
        type=kind,
        author="user",
        scope="project" if project else "global",
        project=project,
        session=turn.session,
        source=source_of(turn),
        created=moment,
        updated=moment,
    )


def source_of(turn: Turn) -> str:
    return f"session {turn.session}, turn {turn.turn}"


def in_place_of(draft: Note, old: Note) -> Note:
    """A correction holds as widely as what it corrects."""
    return replace(draft, scope="global", project=None) if old.scope == "global" else draft


def plan_capture(tx: Transaction, turns: Iterable[Turn]) -> Captured:
    capture, last_said = _Capture(tx), dict[str, Turn]()
    said = [turn for turn in turns if turn.role == "user"]
    read = intent_reader(load_model(tx.home)) if said else None
    for number, turn in enumerate(said):
        capture.take(turn, last_said.get(turn.session), read if len(said) - number <= _MAX_READ else None)
        last_said[turn.session] = turn
    return Captured([note for note in capture.saved.values() if note.is_active], capture.retired)


class _Capture:
    def __init__(self, tx: Transaction) -> None:
        self._tx, self._writer = tx, NoteWriter(tx)
        self._ledgers: dict[Path | None, list[Note]] = {}
        self._projects: dict[str, Path | None] = {}
        self.saved: dict[str, Note] = {}
        self.retired: list[Note] = []

    def take(self, turn: Turn, before: Turn | None, read: IntentReader | None) -> None:
        typed = split_prompt(turn.text).typed
        requests = [
            one for one in explicit_requests(typed, read) if not (holds_credential(one) or MARK in one)
        ]
        notes = self._notes_at(turn)
        said = sentences(typed) if notes else []
        for topic in filter(None, (sentence.withdrawn for sentence in said if not sentence.is_question)):
            if old := self._about(topic, notes):
                old = ledger.reread(self._tx, old)
                self._retire(ledger.plan_change(self._tx, old, replace(old, status="done", pinned=False)))
                notes = self._notes_at(turn)
        told = [sentence for sentence in said if sentence.act and not sentence.withdrawn]
        if old := self._taken_back(told, notes, turn, before):
            start, last = typed.find(told[0].typed), told[-1].typed
            words = typed[start : typed.rfind(last) + len(last)]
            if not holds_credential(words):
                self._save(turn, words, old)
                requests = [request for request in requests if request not in words]
        for request in requests:
            self._save(turn, request, next((old for old in notes if _reverses(request, old.text)), None))

    def _save(self, turn: Turn, words: str, old: Note | None) -> None:
        draft = replace(note_from(self._tx.home, turn, words), purpose=CAPTURED)
        if old and old.scope == "global" and is_for_this_project(words):
            old = None  # An exception for one project.
        note, superseded = self._writer.add(in_place_of(draft, old) if old else draft, replacing=old)
        self.saved[note.id] = note
        for one in superseded:
            self._retire(one)

    def _retire(self, note: Note) -> None:
        self.retired.append(note)
        self.saved[note.id] = note

    def _notes_at(self, turn: Turn) -> list[Note]:
        """The user's latest notes that held where and when a turn was said."""
        home, notes = self._tx.home, dict[str, Note]()
        project = project_named(home, turn.project) if turn.project not in self._projects else None
        project = self._projects.setdefault(turn.project, project)
        for place in {None, project}:
            if place not in self._ledgers:
                files = latest_files(
                    (place or home.notes) / LEDGERS["user"], "preference", "decision", "note", "term"
                )
                self._ledgers[place] = ledger.read_notes(home, files)
            notes |= {note.id: note for note in self._ledgers[place]}
        held = [note for note in (notes | self.saved).values() if note.is_active]
        moment = (parse_time(turn.time) if held else None) or instant()
        return [note for note in held if note.applies(project, turn.session) and note.updated <= moment]

    def _about(self, topic: str, notes: list[Note]) -> Note | None:
        """The one note that is clearly about a topic."""
        scores = [covered(topic, by=note.text) for note in notes]
        if (
            not (found := _clear_best(notes, scores, 0.5, 0.2))
            and notes
            and (model := load_model(self._tx.home))
        ):
            vectors = model.embed([topic, *(note.text[:300] for note in notes)])
            found = _clear_best(notes, (vectors[1:] @ vectors[0]).tolist(), _SAME_TOPIC, _MARGIN)
        return found

    def _taken_back(
        self, told: list[UserSentence], notes: list[Note], turn: Turn, before: Turn | None
    ) -> Note | None:
        retractions = [sentence for sentence in told if sentence.act == Act.RETRACTION]
        if not retractions or len(told) > _MAX_SENTENCES:
            return None
        words = " ".join(sentence.typed for sentence in retractions)
        # What a longer note asks beyond the point at issue must not go down with it.
        single = [note for note in notes if len(sentences(note.text)) == 1 and telling_words(note.text)]
        named = _clear_best(single, [covered(note.text, by=words) for note in single], 0.51, 0.2)
        if named and any(sentence.has(f"{_TAKE_BACK}|{_CHANGE_OF_MIND}") for sentence in retractions):
            return named
        if named and any(sentence.has(_STOP) for sentence in retractions):
            return None if re.search(_NEGATION, named.text.lower()) else named  # "Stop it" repeats a "never".
        if retractions[0].has(_TAKE_BACK) and (before := before or self._stored_before(turn)):
            from_it = [note for note in notes if note.source == source_of(before)]
            return from_it[0] if len(from_it) == 1 else None
        return None

    def _stored_before(self, turn: Turn) -> Turn | None:
        paths = session_paths(self._tx.home, turn.session)[-2:]
        said = [one for path in paths for _, one in read_turns(path) if one.role == "user"]
        return said[-1] if said else None


def _clear_best(notes: list[Note], scores: list[float], least: float, margin: float) -> Note | None:
    best, second = sorted([*scores, 0, 0], reverse=True)[:2]
    return notes[scores.index(best)] if best >= least and best - second >= margin else None


def _reverses(later: str, earlier: str) -> bool:
    """Whether they have the same words, and only one of them forbids."""
    (new, forbids), (old, forbade) = (re.subn(_NEGATION, "", text.lower()) for text in (later, earlier))
    same = wording(re.sub(_FOR_GOOD, "", new)) == wording(re.sub(_FOR_GOOD, "", old))
    return same and bool(forbids) != bool(forbade)
