"""The list of a change's files, which the journal and the undo data both keep."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path

from ga_memory.store import audit
from ga_memory.store.formats import Format

JOURNAL = Format("journal")
INTENT, DONE = "intent.json", "done.json"
"""A manifest's file name before and after the commit."""


@dataclass(frozen=True)
class Step:
    """One file's change, as digests; None stands for no file."""

    path: str
    before: str | None
    after: str | None
    mode_before: int | None
    mode_after: int | None


@dataclass(frozen=True)
class Manifest:
    entry: audit.Entry
    steps: list[Step]
    new_folders: list[str]
    emptied_folders: list[str]

    @classmethod
    def read(cls, path: Path) -> Manifest:
        document = JOURNAL.load(path.read_bytes(), path)
        steps = [Step(**step) for step in document["steps"]]
        return cls(
            audit.Entry(**document["entry"]), steps, document["new_folders"], document["emptied_folders"]
        )

    def encode(self) -> bytes:
        document = vars(self) | {"entry": asdict(self.entry), "steps": list(map(vars, self.steps))}
        return JOURNAL.dump(document, check=False, indent=None)


def kept_copy(folder: Path, index: int) -> Path:
    """Where a journal or undo folder holds the earlier content of its step `index`."""
    return folder / f"{index}.before"
