"""The hot set: what every new session is given, measured against its limit."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ga_memory.notes.ledger import load_notes
from ga_memory.notes.model import Note
from ga_memory.store.files import read_optional
from ga_memory.store.home import Home
from ga_memory.store.text import decode_or_none, shorten, split_lines

MAX_LINES = 80
MAX_CHARACTERS = 10_000
# A context gives a note one line of about this length. A pin counts whole: it is meant to be read.
_SHOWN_CHARACTERS = 400


@dataclass(frozen=True)
class HotSet:
    lines: int
    characters: int

    @property
    def oversized(self) -> bool:
        return self.lines > MAX_LINES or self.characters > MAX_CHARACTERS

    def describe(self) -> str:
        return (
            f"The hot set has {self.lines:,} lines and {self.characters:,} characters; "
            f"a session's context holds {MAX_LINES} and {MAX_CHARACTERS:,}."
        )


def hot_set(home: Home, project: Path | None = None, notes: Iterable[Note] | None = None) -> HotSet:
    """Measure L1 with the user's notes, the pins and the open loops that hold in a project."""
    l1 = decode_or_none(read_optional(home.l1) or b"")
    texts = [l1.text if l1 else ""] + [
        note.text if note.pinned else shorten(note.text, _SHOWN_CHARACTERS)
        for note in (load_notes(home, project) if notes is None else notes)
        if note.in_force
        and note.applies(project)
        and (note.pinned or note.author == "user" or note.type == "todo")
    ]
    lines = [line for text in texts for line in split_lines(text) if line.strip()]
    return HotSet(len(lines), sum(len(line) + 1 for line in lines))
