"""What `search` and `note list` can be narrowed by."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from ga_memory.notes.model import Note

LAYERS = ("L1", "L2", "L3", "L4")


@dataclass(frozen=True)
class Filters:
    """An empty field lets everything pass. Any of the layers and types will do; every tag is needed."""

    layers: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    author: str | None = None
    scope: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    def admits(self, note: Note) -> bool:
        return (
            (not self.layers or note.layer in self.layers)
            and (not self.types or note.type in self.types)
            and {tag.casefold() for tag in self.tags} <= {tag.casefold() for tag in note.tags}
            and self.author in (None, note.author)
            and self.scope in (None, note.scope)
            and (self.since is None or note.updated >= self.since)
            and (self.until is None or note.updated <= self.until)
        )
