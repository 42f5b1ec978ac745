"""The daily log and the weekly list. Both are the agent's notes, with their date in their id."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from pathlib import Path

from ga_memory.notes import ledger
from ga_memory.notes.model import Note
from ga_memory.notes.turns import clean
from ga_memory.store.clock import now
from ga_memory.store.text import shorten
from ga_memory.store.transaction import Transaction
from ga_memory.upkeep.ageing import due_step, idle_days, is_stale_loop

SOURCE = "heartbeat"
_DATED_FILE = re.compile(r"note-(?:log|distil)-(\d{4}-\d\d)-\d\d\.md")
_LESSONS_FOR_AN_SOP = 3
_MAX_LISTED = 20


def plan_entries(tx: Transaction, day: date, sections: dict[str, list[str]]) -> tuple[Note | None, int]:
    """Add entries under their headings in a day's log. Returns the log, and how many it did not have yet."""
    title = f"Daily log {day}"
    draft = Note(f"# {title}", id=f"log-{day}", tags=("daily-log",), source=SOURCE)
    stored = ledger.stored_twin(tx, ledger.prepare(tx.home, draft))
    lines = (stored or draft).text.split("\n")
    seen, added = set(lines), 0
    for heading, entries in sections.items():
        new = [line for line in dict.fromkeys(clean(f"- {entry}") for entry in entries) if line not in seen]
        if new:
            _insert(lines, clean(f"## {heading}"), new)
            added += len(new)
    if not added:
        return stored, 0
    if stored:
        return ledger.plan_change(tx, stored, replace(stored, text="\n".join(lines), updated=now())), added
    return ledger.plan_add(tx, replace(draft, text="\n".join(lines))), added


def _insert(lines: list[str], heading: str, entries: list[str]) -> None:
    if heading not in lines:
        lines += ["", heading]
    start = lines.index(heading) + 1
    end = next((at for at in range(start, len(lines)) if lines[at].startswith("## ")), len(lines))
    while not lines[end - 1].strip():
        end -= 1
    lines[end:end] = entries


def note_entry(note: Note) -> str:
    return f"{note.id}: {shorten(note.text, 200)}"


def distilling_list(notes: Iterable[Note]) -> list[str]:
    """What deserves a second look: the agent's judgement makes SOPs, facts and approvals of it."""
    notes = [note for note in notes if note.scope != "session"]
    week = [note for note in notes if note.in_force and idle_days(note) <= 7]
    lessons = Counter(tag for note in notes if note.type == "lesson" and note.in_force for tag in note.tags)
    growing = {tag for note in week if note.type == "lesson" for tag in note.tags}
    groups = (
        [
            f"Make an SOP of the {count} lessons tagged {tag}"
            for tag, count in lessons.most_common()
            if count >= _LESSONS_FOR_AN_SOP and tag in growing
        ],
        [
            f"Ask the user to approve {n.type} {note_entry(n)}"
            for n in week
            if n.author == "agent" and n.type in ("lesson", "decision", "preference")
        ],
        [f"Draw lessons from {note.id}" for note in week if "daily-log" in note.tags],
        [f"Close or renew {note_entry(note)}" for note in filter(is_stale_loop, notes)],
    )
    due = sum(due_step(note) is not None for note in notes)
    listed = [item for group in groups for item in group[:_MAX_LISTED]]
    return listed + [f"Run `ga-memory tidy`: notes due to move down: {due}"] * bool(due)


def plan_distilling(tx: Transaction, items: list[str]) -> Note:
    day = now().date()
    text = "\n".join([f"# To distil, {day}", "", *(f"- [ ] {item}" for item in items)])
    draft = ledger.prepare(tx.home, Note(text, id=f"distil-{day}", tags=("distil",), source=SOURCE))
    return ledger.stored_twin(tx, draft) or ledger.plan_add(tx, draft)


def is_logbook_file(name: str) -> bool:
    return _DATED_FILE.fullmatch(name.rpartition(os.sep)[2]) is not None


def plan_rotation(tx: Transaction, names: Iterable[str]) -> list[str]:
    """Move the logs and lists of past months to L4, unless one was pinned or brought back this month."""
    month = now().strftime("%Y-%m")
    rotated = []
    for name in names:
        dated = _DATED_FILE.fullmatch(name.rpartition(os.sep)[2])
        if dated and dated[1] < month:
            for found in ledger.read_notes(tx.home, [Path(name)]):
                if not found.pinned and found.updated.strftime("%Y-%m") < month:
                    note = ledger.reread(tx, found)
                    rotated.append(ledger.plan_change(tx, note, replace(note, retired=True)).id)
    return rotated
