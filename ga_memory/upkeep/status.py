"""What `status` shows about notes."""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path

from ga_memory.notes.ledger import load_notes
from ga_memory.notes.model import Note
from ga_memory.notes.turns import inbox_paths
from ga_memory.store.home import Home
from ga_memory.store.pause import Pause, paused
from ga_memory.upkeep.ageing import due_step, is_stale_loop
from ga_memory.upkeep.hot import HotSet, hot_set
from ga_memory.upkeep.record import WISH_PURPOSE

NEW_DAYS = 7


@dataclass(frozen=True)
class NotesStatus:
    """`new_wishes` entered the human ledger by themselves lately; `unfiled_turns` wait for a heartbeat."""

    user_notes: int
    agent_notes: int
    new_wishes: list[Note]
    stale_loops: list[Note]
    due_for_tidy: int
    unfiled_turns: int
    hot_set: HotSet
    pause: Pause


def notes_status(home: Home, project: Path | None = None) -> NotesStatus:
    notes = load_notes(home, project)
    by_user = [note for note in notes if note.author == "user"]
    return NotesStatus(
        user_notes=len(by_user),
        agent_notes=len(notes) - len(by_user),
        new_wishes=[note for note in by_user if note.in_force and _is_new_wish(home, note)],
        stale_loops=list(filter(is_stale_loop, notes)),
        due_for_tidy=sum(due_step(note) is not None for note in notes),
        unfiled_turns=len(inbox_paths(home)),
        hot_set=hot_set(home, project, notes),
        pause=paused(home),
    )


def _is_new_wish(home: Home, note: Note) -> bool:
    # By the file's age, since a wish is dated by its turn, which may be recorded long after.
    return (
        note.purpose == WISH_PURPOSE
        and time.time() - home.locate(note.path).stat().st_mtime < NEW_DAYS * 86400
    )
