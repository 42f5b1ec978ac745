"""A dual-ledger `.agent-memory/` folder. Only its paths are published, so the rest is read leniently."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from ga_memory.importers.pieces import Entry, flatten, from_entry, items, sections, split, whole
from ga_memory.importers.source import Item, Kind, SourceFile, date_in, holds, parse_json
from ga_memory.notes.model import Note
from ga_memory.notes.turns import ROLES, Turn
from ga_memory.store.markdown import Block

_UNCONFIRMED = "filed as the user's words without confirmation; `note approve` makes it binding"
_TYPES = {"decision": "decision|决[策定]", "lesson": "lesson|教训|经验", "preference": "preference|偏好"}


def _recognises(folder: Path) -> bool:
    return holds(folder, "human/CURRENT.md") or (
        holds(folder, "ai/CURRENT.md") and holds(folder, "ai/TASKS.md")
    )


def _read(file: SourceFile) -> Iterator[Item]:
    if file.name.suffix == ".jsonl" and file.name.parts[0] in ("sessions", "conversations"):
        yield from _records(file)
    elif file.name.suffix == ".md" and file.name.parts[0] in ("human", "ai"):
        entries, rest = split(file.page.body, _entries)
        yield from (_entry(file, entry) for entry in entries)
        yield from whole(file, rest, retired=file.name.stem == "archive")
    else:
        yield from whole(file, retired=file.name.parts[0] in ("sessions", "conversations"))


def _entries(found: list[Block], lines: list[str]) -> Iterator[tuple[int, int]]:
    headed = any(line.startswith("### ") for line in lines)
    yield from (sections(3) if headed else items)(found, lines)


def _entry(file: SourceFile, entry: Entry) -> Note:
    human = file.name.parts[0] == "human"
    kind = next(
        (kind for kind, words in _TYPES.items() if entry.under(words)), "preference" if human else "note"
    )
    return from_entry(
        file,
        entry,
        type="todo" if file.name.stem == "tasks" else kind,
        status="done"
        if re.match(r"[-*+] \[[xX]\]", entry.text) or entry.under("^(?:done|completed|已完成)")
        else "active",
        purpose=_UNCONFIRMED if human else "",
        tags=("unconfirmed",) if human else (),
        # What held for one past session is history, and must not become a standing note.
        retired=file.name.stem == "archive" or bool(re.search(r"(?i)\bscope\W{1,6}session\b", entry.text)),
    )


def _records(file: SourceFile) -> Iterator[Turn]:
    """Each record is a turn of its session. One that does not say that the user spoke is the agent's."""
    for number, line in enumerate(file.text.split("\n"), 1):
        record = parse_json(line)
        fields = record if isinstance(record, dict) else {}
        said = _first(fields, "text", "content", "message") if fields.get("role") in ROLES else ""
        moment = date_in(_first(fields, "time", "timestamp", "created_at", "ts")) or file.modified
        yield Turn(
            _first(fields, "session", "session_id") or file.path.stem,
            f"{file.name}:{number}",
            fields["role"] if said else "assistant",
            said or flatten(record) or line,
            moment.isoformat(),
        )


def _first(record: dict[str, object], *keys: str) -> str:
    return next(filter(None, (flatten(record.get(key)) for key in keys)), "")


DUAL_LEDGER = Kind("dual-ledger", _recognises, _read)
