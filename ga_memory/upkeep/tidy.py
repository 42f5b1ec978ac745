"""Report what clutters the memory, and move aged notes down a layer. Nothing is deleted."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from ga_memory.insight.check import check_index
from ga_memory.notes import ledger
from ga_memory.notes.model import Note
from ga_memory.notes.projects import known_projects
from ga_memory.notes.times import parse_time
from ga_memory.store.errors import GaMemoryError
from ga_memory.store.frontmatter import parse_page
from ga_memory.store.home import Home
from ga_memory.store.pause import require_writing
from ga_memory.store.secrets import mask_secrets
from ga_memory.store.text import decode
from ga_memory.upkeep.ageing import due_step, idle_days, is_stale_loop
from ga_memory.upkeep.hot import HotSet, hot_set
from ga_memory.writing import writing


@dataclass(frozen=True)
class Finding:
    """`kind` is oversized, unreadable, front-matter, stale, duplicate or ghost."""

    kind: str
    path: str
    message: str
    id: str = ""


@dataclass(frozen=True)
class Move:
    """`step` is demote (unpin), or expire or archive (both to L4)."""

    step: str
    id: str
    path: str
    title: str
    idle_days: int


@dataclass(frozen=True)
class Tidied:
    hot_set: HotSet
    findings: list[Finding]
    moves: list[Move]
    applied: bool


def tidy(home: Home, project: Path | None = None, *, apply: bool = False) -> Tidied:
    """Look at every project's notes. With `apply`, the findings are those that remain after the moves."""
    notes, findings = _read(home, project)
    steps = {note.path: step for note in notes if (step := due_step(note))}
    due = [note for note in notes if note.path in steps]
    if apply and due:
        due = _age(home, due, steps)
        gone = {note.path for note in due if steps[note.path] != "demote"}
        notes = [
            _aged(note, "demote") if note.path in steps else note for note in notes if note.path not in gone
        ]
        findings = [finding for finding in findings if finding.path not in gone]
    moves = [Move(steps[n.path], n.id, n.path, mask_secrets(n.title), idle_days(n)) for n in due]
    stale = [
        Finding("stale", note.path, f"open for {idle_days(note)} days: {mask_secrets(note.title)}", note.id)
        for note in filter(is_stale_loop, notes)
    ]
    findings = [
        *_oversized(home, project, notes),
        *findings,
        *stale,
        *_duplicates(notes),
        *_ghosts(home, notes),
    ]
    return Tidied(hot_set(home, project, notes), findings, moves, apply)


def _read(home: Home, project: Path | None) -> tuple[list[Note], list[Finding]]:
    notes, findings = [], []
    for path in ledger.note_paths(home, project, retired=False):
        try:
            data = path.read_bytes()
            note = ledger.read_note(home, path, data)
        except (GaMemoryError, OSError) as error:
            findings.append(Finding("unreadable", home.label(path), str(error)))
            continue
        notes.append(note)
        if fault := _front_matter_fault(decode(data, note.path).text):
            findings.append(Finding("front-matter", note.path, fault, note.id))
    return notes, findings


def _front_matter_fault(text: str) -> str | None:
    page = parse_page(text)
    if not page.fields:
        return "has no front matter; `ga-memory note edit ID` adds it"
    odd = (
        key for key in ("created", "updated", "expires") if page.text(key) and not parse_time(page.text(key))
    )
    return next((f"`{key}: {page.text(key)}` is ignored; write a date as 2026-03-01" for key in odd), None)


def _age(home: Home, due: list[Note], steps: dict[str, str]) -> list[Note]:
    require_writing(home)
    with writing(home, "tidy") as tx:
        current = [ledger.reread(tx, note) for note in due]
        moved = [note for note in current if due_step(note) == steps[note.path]]
        for note in moved:
            ledger.plan_change(tx, note, _aged(note, steps[note.path]))
        demoted = sum(steps[note.path] == "demote" for note in moved)
        tx.summary = f"demoted {demoted}, moved {len(moved) - demoted} to L4"
    return moved


def _aged(note: Note, step: str) -> Note:
    return replace(note, pinned=False, retired=step != "demote")


def _oversized(home: Home, project: Path | None, notes: list[Note]) -> Iterator[Finding]:
    everywhere = hot_set(home, None, notes)
    advice = "Unpin notes, close open loops or shorten L1."
    if everywhere.oversized:
        yield Finding("oversized", home.label(home.l1), f"{everywhere.describe()} {advice}")
        return
    for folder in dict.fromkeys(filter(None, [project, *known_projects(home)])):
        if (measured := hot_set(home, folder, notes)).oversized:
            yield Finding("oversized", home.label(folder), f"{measured.describe()} {advice}")


def _duplicates(notes: list[Note]) -> Iterator[Finding]:
    """Notes with the same words, whatever their case and punctuation. The user's counts as the original."""
    first: dict[str, Note] = {}
    for note in sorted(notes, key=lambda note: (note.author != "user", note.scope != "global", note.created)):
        if note.in_force and (words := "".join(re.findall(r"\w+[+#]*", note.text.casefold()))):
            original = first.get(words)
            if original and original.applies(note.project, note.session):
                yield Finding(
                    "duplicate", note.path, f"says the same as {original.id} ({original.path})", note.id
                )
            else:
                first[words] = note


def _ghosts(home: Home, notes: list[Note]) -> Iterator[Finding]:
    """Pointers that lead nowhere: in L1, in the list of projects, and links in notes."""
    for problem in check_index(home):
        if problem.kind == "ghost":
            where = f"{home.label(home.l1)}#{problem.line}"
            yield Finding("ghost", where, f"{problem.message}; `ga-memory index --prune` removes it")
    for folder in known_projects(home):
        if not folder.is_dir():
            yield Finding("ghost", home.label(folder), "this project had notes, and its folder is gone")
    for note in notes:
        bases = home.locate(note.path).parent, home.memory, note.project or home.root
        # An imported note's links are relative to where it came from.
        links = () if "imported" in note.extra else re.findall(r"\]\(([^()\s:#]{1,200}\.md)[#)]", note.text)
        for link in links:
            if not any(os.path.exists(base / unquote(link)) for base in bases):
                yield Finding("ghost", note.path, f"links to {link}, which does not exist", note.id)
