"""The one routine for cron or a host. Whatever it has done once, it does not do again."""

from __future__ import annotations

import heapq
import os
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import islice, takewhile
from pathlib import Path

from ga_memory.notes import ledger
from ga_memory.notes.model import Note
from ga_memory.notes.places import note_files, shelves
from ga_memory.notes.times import parse_time
from ga_memory.notes.turns import inbox_paths, read_turns, turns_folder
from ga_memory.store.clock import now
from ga_memory.store.formats import Format, Json
from ga_memory.store.home import Home
from ga_memory.store.pause import paused
from ga_memory.store.text import shorten
from ga_memory.store.transaction import Transaction
from ga_memory.store.undo import history
from ga_memory.upkeep import logbook
from ga_memory.upkeep.record import record_turns
from ga_memory.upkeep.session_state import latest_turns, plan_state, unsaved_work
from ga_memory.writing import writing

HEARTBEAT = Format("heartbeat")
FLUSH_ABOVE = 0.6
MAX_FLUSHED = 200
_MAX_SESSIONS = 200
_CATCH_UP_DAYS = 31
_MAX_CHANGED_NOTES = 1000
_SKILL_COMMANDS = ("migrate", "skills update")


@dataclass(frozen=True)
class Beat:
    """What one heartbeat did. `log` and `state` are paths; `flushed` and `logged` count new log entries."""

    paused: bool = False
    session: str | None = None
    flushed: int = 0
    logged: int = 0
    log: str | None = None
    state: str | None = None
    unsaved_work: str = ""
    distil: list[str] = field(default_factory=list)
    rotated: list[str] = field(default_factory=list)
    wishes: list[str] = field(default_factory=list)


def heartbeat(
    home: Home, *, session: str | None = None, context_used: float = 0, project: Path | None = None
) -> Beat:
    """`context_used` runs from 0 to 1. Without `session`, a flush takes the one recorded last.

    The session's state is saved with a flush, and whenever the project's unsaved work has changed.
    """
    if paused(home).writing:
        return Beat(paused=True)
    wishes = record_turns(home, []).wishes if inbox_paths(home) else []
    flush = context_used > FLUSH_ABOVE
    session = session or (_latest_session(home) if flush else None)
    unsaved = unsaved_work(project) if session else ""
    with writing(home, "heartbeat", undoable=False) as tx:
        path = home.state / "heartbeat.json"
        marks = HEARTBEAT.load(tx.read(path), path, check=False)
        before = HEARTBEAT.dump(marks, check=False)
        ages = _note_ages(home, project)
        beat = Beat(session=session, unsaved_work=unsaved, wishes=[wish.id for wish in wishes])
        beat = _keep_log(tx, beat, marks, ages)
        if session:
            beat = _tend_session(tx, beat, session, marks, ages if flush else None, project)
        if (week := now().strftime("%G-W%V")) != marks.get("week"):
            marks["week"] = week
            beat = replace(beat, distil=logbook.distilling_list(ledger.load_notes(home, project)))
            if beat.distil:
                logbook.plan_distilling(tx, beat.distil)
        beat = replace(beat, rotated=logbook.plan_rotation(tx, ages))
        if (after := HEARTBEAT.dump(marks, check=False)) != before:
            tx.write(path, after)
        tx.summary = f"logged {beat.logged}, flushed {beat.flushed}, rotated {len(beat.rotated)}"
    return beat


def save_state(home: Home, session: str, project: Path | None = None) -> Beat:
    """Flush and save a session's state now, as its context is about to be compacted."""
    return heartbeat(home, session=session, context_used=1, project=project)


def _latest_session(home: Home) -> str | None:
    newest = max(turns_folder(home).rglob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns, default=None)
    return next((turn.session for _, turn in read_turns(newest)), None) if newest else None


def _note_ages(home: Home, project: Path | None) -> dict[str, int]:
    """When each live note's file was written, so that only the changed ones are read."""
    ages = {}
    for shelf in shelves(home, project, retired=False):
        for name in note_files(shelf.folder):
            with suppress(OSError):
                ages[name] = os.stat(name).st_mtime_ns
    return ages


def _changed_notes(home: Home, ages: dict[str, int], mark: Json) -> list[Note]:
    """The notes written since `mark`, oldest first. It moves `mark` on."""
    present = time.time_ns()
    since = mark.get("notes", present - _CATCH_UP_DAYS * 86_400 * 10**9)
    names = [
        name for name, age in ages.items() if since < age <= present and not logbook.is_logbook_file(name)
    ]
    names = heapq.nlargest(_MAX_CHANGED_NOTES, names, key=ages.__getitem__)
    notes = [note for note in ledger.read_notes(home, map(Path, names)) if note.source != logbook.SOURCE]
    if notes:
        mark["notes"] = max(ages[name] for name in names)
    return sorted(notes, key=lambda note: note.updated)


def _keep_log(tx: Transaction, beat: Beat, marks: Json, ages: dict[str, int]) -> Beat:
    """Enter each event under the day on which it happened."""
    days: dict[date, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    changes = [change for change in history(tx.home) if change.command in _SKILL_COMMANDS]
    for change in reversed(list(takewhile(lambda change: change.id != marks.get("change"), changes))):
        marks["change"] = change.id
        if not change.undone and (moment := parse_time(change.time)):
            days[moment.date()]["Skills migrated"].append(
                f"{moment:%H:%M} {change.command}: {change.summary}"
            )
    for note in _changed_notes(tx.home, ages, marks):
        if note.scope != "session" and note.status != "superseded" and "imported" not in note.extra:
            heading, entry = _place_in_log(note)
            days[note.updated.astimezone().date()][heading].append(entry)
    today = now().date()
    for day in sorted(day for day in days if today - timedelta(days=_CATCH_UP_DAYS) <= day <= today):
        log, added = logbook.plan_entries(
            tx, day, {key: found[-MAX_FLUSHED:] for key, found in days[day].items()}
        )
        beat = replace(beat, logged=beat.logged + added, log=log.path if log else None)
    return beat


def _place_in_log(note: Note) -> tuple[str, str]:
    if note.type == "decision":
        return "Decisions", logbook.note_entry(note)
    label = "done" if note.status == "done" else "opened" if note.type == "todo" else note.type
    return "Progress", f"{label} {logbook.note_entry(note)}"


def _tend_session(
    tx: Transaction, beat: Beat, session: str, marks: Json, ages: dict[str, int] | None, project: Path | None
) -> Beat:
    """Flush the session's buffer if `ages` are given, and keep its state."""
    sessions, key = marks.setdefault("sessions", {}), ledger.short_hash(session)
    mark = dict(sessions.get(key, {}))
    if ages is not None:
        entries = _buffer(tx.home, session, mark, ages)
        log, added = logbook.plan_entries(tx, now().date(), {f"Session {shorten(session, 60)}": entries})
        beat = replace(beat, flushed=added, log=log.path if log else beat.log)
    unsaved = beat.unsaved_work and ledger.short_hash(beat.unsaved_work)
    if beat.flushed or unsaved != mark.get("unsaved", ""):
        mark["unsaved"] = unsaved
        state = plan_state(tx, session, project, beat.unsaved_work)
        beat = replace(beat, state=state.path if state else None)
    if mark != sessions.get(key, {}):
        sessions.pop(key, None)
        marks["sessions"] = dict([*sessions.items(), (key, mark)][-_MAX_SESSIONS:])
    return beat


def _buffer(home: Home, session: str, mark: Json, ages: dict[str, int]) -> list[str]:
    """The session's turns and notes since `mark`, as log entries. It moves `mark` on."""
    unflushed = takewhile(lambda found: found[1].key != mark.get("turn"), latest_turns(home, session))
    turns = list(islice(unflushed, MAX_FLUSHED + 1))
    entries = [f"{turn.role}: {shorten(turn.text, 400)} ({place})" for place, turn in reversed(turns)]
    if len(turns) > MAX_FLUSHED:
        entries[0] = f"earlier turns end at {turns[-1][0]}"
    if turns:
        mark["turn"] = turns[0][1].key
    notes = [note for note in _changed_notes(home, ages, mark) if note.session == session]
    return entries + [f"{note.type} {logbook.note_entry(note)}" for note in notes]
