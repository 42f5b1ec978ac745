"""Record turns, and take the user's standing wishes from them."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from ga_memory.notes.filing import plan_turns, take_inbox
from ga_memory.notes.model import Note
from ga_memory.notes.projects import is_writable
from ga_memory.notes.times import parse_time
from ga_memory.notes.turns import ROLES, Turn, storable
from ga_memory.store.clock import now
from ga_memory.store.home import Home
from ga_memory.store.pause import require_writing
from ga_memory.store.text import counted
from ga_memory.store.transaction import Transaction
from ga_memory.upkeep.ageing import WISH_PURPOSE
from ga_memory.upkeep.wishes import find_wishes
from ga_memory.writing import writing


@dataclass(frozen=True)
class BadLine:
    line: int
    problem: str


@dataclass(frozen=True)
class Recorded:
    """Of the turns given, `repeated` were there before, and `skipped` had no text or were not to be saved."""

    added: int
    repeated: int
    skipped: int
    wishes: list[Note] = field(default_factory=list)
    rejected: list[BadLine] = field(default_factory=list)


def record_turns(home: Home, turns: Iterable[Turn], *, save: bool = True) -> Recorded:
    """Record turns along with those that hooks left in the inbox. Without `save`, only log their number."""
    require_writing(home)
    given = list(turns)
    kept = list(filter(None, map(storable, given))) if save else []
    with writing(home, "sessions add") as tx:
        if not save:
            tx.summary, tx.details = f"{counted(len(given), 'turn')} not saved", {"unsaved_turns": len(given)}
            return Recorded(0, 0, len(given))
        new = plan_turns(tx, take_inbox(tx) + kept)
        wishes = plan_wishes(tx, new)
        tx.summary = counted(len(new), "turn") + (
            f", {counted(len(wishes), 'wish', 'wishes')}" * bool(wishes)
        )
    added = len(set(map(id, new)) & set(map(id, kept)))
    return Recorded(added, len(kept) - added, len(given) - len(kept), wishes)


def plan_wishes(tx: Transaction, turns: Iterable[Turn]) -> list[Note]:
    said = [(turn, wish) for turn in turns if turn.role == "user" for wish in find_wishes(turn.text)]
    if not said:
        return []
    from ga_memory.notes.statements import Statements

    statements = Statements(tx)
    wishes: dict[str, Note] = {}
    for turn, wish in said:
        project = tx.home.locate(turn.project) if turn.project else None
        if project and not is_writable(project):
            tx.home.listener.notice(f"A standing wish stays in its turn only: cannot write to {project}.")
            continue
        moment = parse_time(turn.time) or now()
        draft = Note(
            wish,
            type="preference",
            author="user",
            scope="project" if project else "global",
            project=project,
            session=turn.session,
            source=f"session {turn.session}, turn {turn.turn}",
            purpose=WISH_PURPOSE,
            created=moment,
            updated=moment,
        )
        note, superseded = statements.add(draft)
        wishes |= {old.id: old for old in superseded if old.id in wishes} | {note.id: note}
    return [wish for wish in wishes.values() if wish.in_force]


def parse_lines(lines: Iterable[str], project: str = "") -> tuple[list[Turn], list[BadLine]]:
    """The turns in JSON lines, and what is wrong with the other lines."""
    turns, bad = [], []
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                turns.append(_parse_line(line, project))
            except ValueError as error:
                bad.append(BadLine(number, str(error)))
    return turns, bad


def _parse_line(line: str, project: str) -> Turn:
    try:
        found = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise ValueError("it is not one JSON object (each turn takes one line, with no list around them)")
    for name in ("session", "turn"):
        if isinstance(found.get(name), float) and found[name].is_integer():
            found[name] = int(found[name])
        if type(found.get(name)) not in (str, int) or found[name] == "":
            raise ValueError(f'"{name}" must be a string or a whole number')
    if found.get("role") not in ROLES:
        raise ValueError('"role" must be "user" or "assistant"')
    if not isinstance(found.get("text"), str):
        raise ValueError('"text" must be a string')
    moment = parse_time(found["time"]) if isinstance(found.get("time"), str) else None
    if found.get("time") and not moment:
        raise ValueError('"time" must be ISO 8601, such as 2026-03-01T09:30:00+08:00')
    time = moment.isoformat() if moment else ""
    return Turn(str(found["session"]), found["turn"], found["role"], found["text"], time, project)
