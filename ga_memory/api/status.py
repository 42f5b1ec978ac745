"""What a home holds, and what in it needs attention."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ga_memory.facts import list_facts
from ga_memory.hubs.config import active_hubs
from ga_memory.insight import catalog
from ga_memory.insight.check import check_index
from ga_memory.notes.depths import catalog_line
from ga_memory.sessions.status import sessions_status
from ga_memory.skills.installed import list_skills
from ga_memory.store.config import load_config
from ga_memory.store.errors import GaMemoryError
from ga_memory.store.files import read_optional
from ga_memory.store.home import Home
from ga_memory.store.text import counted, decode, estimate_tokens, split_lines
from ga_memory.store.undo import history
from ga_memory.upkeep.status import notes_status


@dataclass(frozen=True)
class Attention:
    topic: str
    message: str
    hint: str


@dataclass
class Status:
    """`counts` lacks the figures of a part that could not be read; `attention` then says why."""

    home: Path
    kind: str
    initialised: bool
    counts: dict[str, int] = field(default_factory=dict)
    hubs: list[str] = field(default_factory=list)
    attention: list[Attention] = field(default_factory=list)


def status(home: Home, project: Path | None) -> Status:
    found = Status(home.root, home.kind, initialised=home.l1.exists())
    for part in (_home, _index, _skills, _notes, _sessions):
        try:
            found.attention.extend(part(home, project, found))
        except GaMemoryError as error:
            found.attention.append(Attention("damage", error.message, error.hint))
    return found


def _home(home: Home, project: Path | None, found: Status) -> Iterator[Attention]:
    if not found.initialised:
        yield Attention(
            "home", "This home is not set up yet.", "`ga-memory init`, or any command that writes."
        )
    if rescued := list((home.state / "rescued").glob("*")):
        yield Attention(
            "rescued",
            f"{counted(len(rescued), 'file')} edited in mid-write; the earlier content was kept.",
            f"Compare and then delete the copies in {home.label(rescued[0].parent)}.",
        )
    found.hubs = [hub.name for hub in active_hubs(home)]
    found.counts["changes"] = len(history(home))
    load_config(home)


def _index(home: Home, project: Path | None, found: Status) -> Iterator[Attention]:
    text = decode(read_optional(home.l1) or b"", home.l1).text
    found.counts |= {"l1_lines": len(split_lines(text)), "l1_tokens": estimate_tokens(text)}
    found.counts |= {"facts": len(list_facts(home)), "sops": len(catalog.entries(home))}
    if found.initialised and (kinds := Counter(problem.kind for problem in check_index(home))):
        listed = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        hint = "`ga-memory index`" if set(kinds) == {"unindexed"} else "`ga-memory index --check`"
        yield Attention("index", f"L1 has {counted(kinds.total(), 'problem')}: {listed}.", hint)


def _skills(home: Home, project: Path | None, found: Status) -> Iterator[Attention]:
    skills = list_skills(home)
    found.counts |= {"skills": len(skills), "skills_tried": sum(skill.tried is not None for skill in skills)}
    if missing := [skill.slug for skill in skills if skill.state == "missing"]:
        message = f"The SOP of {counted(len(missing), 'migrated skill')} is gone: {', '.join(missing[:5])}."
        yield Attention("skills", message, "`ga-memory skills check`")


def _notes(home: Home, project: Path | None, found: Status) -> Iterator[Attention]:
    notes = notes_status(home, project)
    found.counts |= {"user_notes": notes.user_notes, "agent_notes": notes.agent_notes}
    if notes.pause.reading or notes.pause.writing:
        yield Attention("pause", notes.pause.describe(), "`ga-memory resume`")
    for wish in notes.new_wishes:
        yield Attention(
            "wish", f"New standing wish: {wish.text}", f"If it is wrong: `ga-memory note done {wish.id}`"
        )
    for loop in notes.stale_loops[:3]:
        yield Attention("notes", f"Stale open loop: {catalog_line(loop)}", f"`ga-memory note done {loop.id}`")
    if notes.hot_set.oversized:
        yield Attention("notes", notes.hot_set.describe(), "`ga-memory tidy`")
    if notes.due_for_tidy:
        yield Attention(
            "notes", f"{counted(notes.due_for_tidy, 'note')} due to move down.", "`ga-memory tidy`"
        )
    if notes.unfiled_turns > 1:
        message = f"{counted(notes.unfiled_turns, 'recorded turn')} not yet read for standing wishes."
        yield Attention("notes", message, "`ga-memory heartbeat`")


def _sessions(home: Home, project: Path | None, found: Status) -> Iterator[Attention]:
    sessions = sessions_status(home)
    found.counts |= {
        "archives": sessions.archives,
        "archived_bytes": sessions.archived_bytes,
        "raw_logs": sessions.raw_logs,
    }
    if sessions.waiting:
        message = f"{counted(sessions.waiting, 'log')} ready to be archived."
        yield Attention("sessions", message, "`ga-memory sessions compress`")
    if sessions.ga_archiver:
        yield Attention(
            "archiver",
            "GenericAgent's own archiver, compress_session.py, can still run. It deletes some logs unstored.",
            "Never run it by hand. `ga-memory connect ga` keeps GenericAgent's scheduler from running it.",
        )
