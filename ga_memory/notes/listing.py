"""Notes for reading: as JSON at some depth, and everything for the user to take away."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from ga_memory.notes.depths import overview
from ga_memory.notes.ledger import load_notes
from ga_memory.notes.model import Note
from ga_memory.notes.turns import Turn, read_turns, turn_paths
from ga_memory.store.errors import GaMemoryError
from ga_memory.store.files import PRIVATE
from ga_memory.store.formats import Json
from ga_memory.store.home import Home

LEDGER_TITLES = {"user": "From the user", "agent": "From agents (advice until approved)"}
_CATALOG_FIELDS = ("id", "type", "title", "author", "scope", "tags", "status", "pinned", "layer", "path")
_FURTHER_FIELDS = ("line", "session", "source", "purpose", "supersedes")


def as_json(note: Note, depth: str = "full") -> Json:
    document = {name: getattr(note, name) for name in _CATALOG_FIELDS} | {"updated": note.updated.isoformat()}
    if depth == "overview":
        return document | vars(overview(note.text))
    if depth == "full":
        document |= {name: getattr(note, name) for name in _FURTHER_FIELDS} | {
            "project": note.project and note.project.as_posix(),
            "created": note.created.isoformat(),
            "expires": note.expires and note.expires.isoformat(),
            "text": note.text,
        }
    return document


def particulars(note: Note) -> str:
    """The fields that a catalog line leaves out, on one line."""
    reach = {"session": note.session, "project": str(note.project or ""), "global": ""}[note.scope]
    fields = {
        "scope": f"{note.scope} {reach}".strip(),
        "updated": note.updated.date().isoformat(),
        "expires": note.expires.date().isoformat() if note.expires else "",
        "tags": ", ".join(note.tags),
        "source": note.source,
        "purpose": note.purpose,
        "supersedes": ", ".join(note.supersedes),
    }
    return "; ".join(f"{name}: {value}" for name, value in fields.items() if value)


@dataclass(frozen=True)
class Export:
    notes: list[Note]
    turns: list[Turn]

    def as_json(self) -> Json:
        return {"notes": [as_json(note) for note in self.notes], "turns": [vars(turn) for turn in self.turns]}

    def as_markdown(self) -> str:
        parts = []
        for author, title in LEDGER_TITLES.items():
            parts.append(f"# {title}")
            for note in (note for note in self.notes if note.author == author):
                about = f"{note.id}; {note.type}; {note.status}; {particulars(note)}"
                parts += [f"## {note.title}", about, note.text]
        parts += ["# Recorded turns"] * bool(self.turns)
        for turn in self.turns:
            parts += [f"## Session {turn.session}, turn {turn.turn}: {turn.role}, {turn.time}", turn.text]
        return "\n\n".join(parts) + "\n"


def export(home: Home, project: Path | None = None, target: Path | None = None) -> Export:
    """Every note and recorded turn, also during a pause. A `target` gets Markdown if named .md, else JSON."""
    paths = sorted(turn_paths(home), key=lambda path: path.with_suffix("").parts)
    turns = [turn for path in paths for _, turn in read_turns(path)]
    data = Export(load_notes(home, project, retired=True), turns)
    if target:
        from ga_memory.store.transaction import transaction

        with transaction(home, "note export") as tx:
            if tx.exists(target):
                raise GaMemoryError(f"{target} exists already.", "Give the name of a new file.")
            markdown = target.suffix.lower() == ".md"
            text = (
                data.as_markdown() if markdown else json.dumps(data.as_json(), ensure_ascii=False, indent=2)
            )
            tx.write(target, text, mode=PRIVATE)
            tx.summary = target.name
    return data
