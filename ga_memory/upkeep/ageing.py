"""When a note is stale, demoted or retired."""

from __future__ import annotations

from datetime import timedelta

from ga_memory.notes.model import Note
from ga_memory.store.clock import now

STALE_DAYS = 14
DEMOTE_DAYS = 30
ARCHIVE_DAYS = 90


def idle_days(note: Note) -> int:
    return (now() - note.updated) // timedelta(days=1)


def is_standing_wish(note: Note) -> bool:
    """A wish may have been saved by hand, without its type."""
    if note.author != "user" or note.status != "active" or note.scope == "session":
        return False
    from ga_memory.upkeep.wishes import find_wishes

    return note.type == "preference" or bool(find_wishes(note.text))


def is_stale_loop(note: Note) -> bool:
    return note.type == "todo" and note.in_force and idle_days(note) >= STALE_DAYS


def due_step(note: Note) -> str | None:
    """What age calls for: expire, archive, demote, or nothing."""
    if note.expired:
        return "expire"
    idle = idle_days(note)
    step = "archive" if idle >= ARCHIVE_DAYS else "demote" if note.pinned and idle >= DEMOTE_DAYS else None
    return None if step and is_standing_wish(note) else step
