"""What a new session needs to know, within a fixed budget."""

from __future__ import annotations

import os
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ga_memory.errors import GaMemoryError
from ga_memory.l1_index import layout
from ga_memory.l3_notes import shared
from ga_memory.l3_notes.grammar import wording
from ga_memory.l3_notes.ledger import read_notes
from ga_memory.l3_notes.model import HEARTBEAT_SOURCE, REPOSITORY, Note, precedence
from ga_memory.l3_notes.paths import LEDGERS, note_files
from ga_memory.l3_notes.summaries import gist, masked_note
from ga_memory.l3_notes.upgrade import notes_not_yet_moved
from ga_memory.l3_notes.views import LEDGER_TITLES
from ga_memory.models.cache import load_model
from ga_memory.recall.pinned import ALWAYS_SHOWN, MAX_CHARACTERS, MAX_LINES
from ga_memory.recall.revisions import Revisions, date_of, how_to_settle
from ga_memory.recall.tech_stack import detect_stack
from ga_memory.search.index import Index, ask
from ga_memory.search.notes import indexed_notes
from ga_memory.search.sql_filter import in_scope
from ga_memory.search.statements import UserStatement
from ga_memory.secrets import masked
from ga_memory.store.files import read_optional
from ga_memory.store.home import Home
from ga_memory.store.pause import require_reading
from ga_memory.store.projects import Checkout
from ga_memory.text.plain import decode_or_none, shorten, split_lines

_WRAPPER_LINES, _WRAPPER_CHARACTERS = 4, 400
"""Left free for what a host puts around the text."""
_LINE_CHARACTERS = 420
_INDEX_LINE_CHARACTERS = 1500
_TITLES_PER_DOMAIN = 3
_INDEX_SECONDS, _REVISIONS_SECONDS = 3, 4
"""Together they stay within the ten seconds that a host gives a hook."""
_MAX_FILES = 300
_Later = dict[str, list[UserStatement]]
"""By a note's path or a line of the state: that statement and what may outdate it, newest first."""


@dataclass(frozen=True)
class Context:
    """`domains` are the lesson tags that fit the project. `omitted` counts the lines that did not fit."""

    text: str
    domains: list[str]
    omitted: int


@dataclass
class _Section:
    """It takes `share` lines in each round of filling the budget. `more` tells where the rest is."""

    title: str
    lines: list[str]
    more: str
    share: int = 1
    shown: list[str] = field(default_factory=list)

    def rest(self) -> str:
        return f"({len(self.lines) - len(self.shown)} more: {self.more})"

    def render(self) -> list[str]:
        return [f"## {self.title}", *self.shown, *[self.rest()] * (len(self.shown) < len(self.lines))]


def session_context(
    home: Home,
    host: str = "other",
    *,
    checkout: Checkout | None = None,
    session: str = "",
    with_index: bool = True,
) -> Context:
    """`host` is `ga` or any other name. `with_index=False` leaves out L1, for a host that has loaded it."""
    require_reading(home)
    notes, later = _notes(home, checkout, session)
    notes.sort(key=_rank)
    lessons = [note for note in notes if note.type == "lesson"]
    domains = _domains(lessons, detect_stack(checkout.root) if checkout and lessons else set())
    standing = [note for note in notes if note.type != "state" and (note.type != "todo" or note.pinned)]
    users = [note for note in standing if note.author == "user"]
    pins = [note for note in standing if note.author == "agent" and note.pinned]
    trusted = [note for note in notes if note.author == REPOSITORY]
    todos = [note for note in notes if note.type == "todo" and not note.pinned and note.author != REPOSITORY]
    listing = "ga-memory note list"
    sections = [
        _Section("From the user", _users_lines(users, later), f"{listing} --by user", share=4),
        _Section(LEDGER_TITLES[REPOSITORY], [_line(note) for note in trusted], listing),
        _index_section(home, host, with_index),
        _Section("Pinned by agents (advice, not the user's words)", [_line(note) for note in pins], listing),
        _Section("Open todos", [_line(note) for note in todos], f"{listing} --type todo"),
        _Section("Current state", _state_lines(notes, later), f"{listing} --type state --depth full"),
        _Section(
            "Lessons on this project's stack (`ga-memory recall DOMAIN` shows them)",
            [_domain_line(*domain) for domain in domains.items()],
            f"{listing} --type lesson",
        ),
    ]
    sections = [section for section in sections if section.lines]
    notice = shared.untrusted_notice(checkout)
    _fill(sections, notice)
    text = "\n".join([*(line for section in sections for line in section.render()), notice]).rstrip("\n")
    return Context(text, list(domains), sum(len(section.lines) - len(section.shown) for section in sections))


def _rank(note: Note) -> tuple[bool, bool, bool]:
    return note.author != "user", not note.pinned, note.type != "preference"


def _notes(home: Home, checkout: Checkout | None, session: str) -> tuple[list[Note], _Later]:
    """The active notes that hold here. The user's come from their files, whatever state the index is in."""
    project = checkout.project if checkout else None
    names = [
        name for shelf in (home.notes, project) if shelf for name in _first_files(shelf / LEDGERS["user"])
    ]
    own = read_notes(home, map(Path, names))
    with suppress(GaMemoryError):
        own += notes_not_yet_moved(home, checkout) if checkout else []
    indexed, later = _from_index(home, project, session)
    notes = {note.path: note for note in indexed}
    notes |= {note.path: masked_note(note) for note in own}
    withdrawn = set(map(home.label, shared.pending_renames(checkout))) if checkout else set()
    active = (note for note in notes.values() if note.is_active and note.path not in withdrawn)
    held = (note for note in active if note.applies(project, session))
    return sorted(held, key=precedence, reverse=True), later


def _first_files(ledger: Path) -> list[str]:
    """More than a context can show: preferences first, then the newest. The index adds the rest."""
    names = [name for name in note_files(ledger) if not os.path.islink(name) and os.path.exists(name)]
    names.sort(key=lambda name: (f"{os.sep}preference-" in name, os.path.getmtime(name)), reverse=True)
    return names[:_MAX_FILES]


def _from_index(home: Home, project: Path | None, session: str) -> tuple[list[Note], _Later]:
    """A hook does not wait for an index that is locked or being built, and no failure there stops it."""
    wanted = f"{ALWAYS_SHOWN} OR d.type IN ('state', 'lesson') OR d.author = '{REPOSITORY}'"
    found: list[Note] = []
    later: _Later = {}
    is_checking = threading.Event()

    def find_revisions(index: Index) -> None:
        is_checking.set()
        revisions = Revisions(index, project, session)
        if state := _newest(found, automatic=True):
            for turn in revisions.statements.in_session(state.session):
                for line in split_lines(state.text):
                    if (quote := wording(line.partition(": ")[2])[:60]) and quote in wording(turn.text):
                        later[line] = revisions.with_revisions(turn, line)
        notes = {note.path: note for note in revisions.statements.notes.values()}
        for note in sorted(found, key=_rank)[:MAX_LINES]:
            if note.path in notes:
                later[note.path] = revisions.with_revisions(notes[note.path])

    def read() -> None:
        try:
            found.extend(indexed_notes(home, project, in_scope(home, project, session).active().also(wanted)))
            ask(home, find_revisions, project, "quick with turns", load_model(home))
        except (GaMemoryError, OSError) as error:
            home.listener.notice(f"Only the user's own notes could be read: {error}")

    if home.background:
        # The index commits in batches, so a build that ends with the process keeps most of its work.
        worker = threading.Thread(target=read, daemon=True)
        worker.start()
        worker.join(_INDEX_SECONDS)
        if is_checking.is_set():  # To stop now would show the remaining notes without their corrections.
            worker.join(_REVISIONS_SECONDS)
    else:
        read()
    return found.copy(), later.copy()


def _users_lines(notes: list[Note], later: _Later) -> list[str]:
    """An entry has a note below what may outdate it, so that the budget cannot part them."""
    entries, shown, has_advice = list[str](), set[str](), False
    for note in notes:
        newer = [one for one in later.get(note.path, ()) if one.note != note.id]
        in_doubt = any(one.in_doubt for one in later.get(note.path, ()))
        lines = [_said(one) for one in newer if one.id not in shown]
        if note.id not in shown:
            doubt = "; a newer line above may outdate it" * in_doubt
            lines.append(f"- {note.updated.astimezone().date()} {gist(note)} ({note.type} {note.id}{doubt})")
        if in_doubt and not has_advice:
            lines.append(how_to_settle())
        elif note.path not in later and note.type not in ("state", "todo") and not entries:
            lines.insert(0, "(What the user said since could not be checked; `ga-memory recall` checks it.)")
        shown |= {note.id, *(one.id for one in newer)}
        has_advice |= in_doubt
        entries += ["\n".join(lines)] * bool(lines)
    return entries


def _said(statement: UserStatement) -> str:
    kind = f"{statement.type} {statement.note}" if statement.note else "said, not saved"
    return f"- {date_of(statement)} {shorten(statement.text, 400)} ({kind})"


def _newest(notes: list[Note], *, automatic: bool) -> Note | None:
    states = (
        note for note in notes if note.type == "state" and (note.source == HEARTBEAT_SOURCE) == automatic
    )
    return max(states, key=lambda note: (note.updated, note.written), default=None)


def _state_lines(notes: list[Note], later: _Later) -> list[str]:
    """What an agent wrote in the latest session of work, else what was taken from that session's turns."""
    taken, written = _newest(notes, automatic=True), _newest(notes, automatic=False)
    lines = split_lines(taken.text) if taken else []
    if written and (taken is None or written.updated >= taken.created):
        since = (
            ("Files touched", "Unsaved work", "Last re") if taken and taken.updated > written.updated else ()
        )
        lines = [*split_lines(written.text), *(line for line in lines if line.startswith(since))]
    entries = []
    for line in lines:
        if line.strip("# ") and later.get(line) != []:  # An empty list: the user has withdrawn it.
            newer = [f"Said since, on {date_of(one)}: {one.text}" for one in later.get(line, [])[:-1]]
            entries.append("\n".join([*newer, shorten(line.lstrip("# "), _LINE_CHARACTERS)]))
    return entries


def _line(note: Note) -> str:
    return f"- {gist(note)} ({note.type} {note.id})"


def _domains(lessons: list[Note], stack: set[str]) -> dict[str, list[Note]]:
    """The lessons under each of their tags that the stack has, the fullest first."""
    domains = defaultdict(list)
    for note in lessons:
        for tag in stack.intersection(map(str.casefold, note.tags)):
            domains[tag].append(note)
    return dict(sorted(domains.items(), key=lambda domain: (-len(domain[1]), domain[0])))


def _domain_line(domain: str, lessons: list[Note]) -> str:
    titles = (shorten(note.title, 80) for note in lessons[:_TITLES_PER_DOMAIN])
    return f"- {domain} ({len(lessons)}): {'; '.join(titles)}"


def _index_section(home: Home, host: str, wanted: bool) -> _Section:
    decoded = decode_or_none(read_optional(home.l1) or b"") if wanted else None
    lines = [line for line in layout.parse(masked(decoded.text) if decoded else "") if line.text.strip()]
    lines = [line for line in lines if not line.text.startswith("# [")]
    if host == "ga":
        folder, texts = "../memory/", [line.text for line in lines]
    else:
        folder = f"{home.memory.as_posix()}/"
        texts = [_for_elsewhere(line.text, folder) for line in lines if line.kind != "rule"]
    title = f"Memory index (names are files in {folder}, an SOP's with .md added; L2 is {home.l2.name})"
    shown = [shorten(text, _INDEX_LINE_CHARACTERS) for text in texts]
    return _Section(title, shown, f"{folder}{home.l1.name}", share=3)


def _for_elsewhere(text: str, folder: str) -> str:
    return text.replace("..\\memory\\", folder).replace("../memory/", folder).replace("../memory", folder)


def _fill(sections: list[_Section], notice: str) -> None:
    """Deal the budget out in rounds, so that no section can crowd another out."""
    lines = MAX_LINES - _WRAPPER_LINES - 2 * len(sections) - bool(notice)
    characters = MAX_CHARACTERS - _WRAPPER_CHARACTERS - len(notice)
    characters -= sum(len(section.title) + len(section.rest()) + 5 for section in sections)
    waiting = list(sections)
    while waiting:
        section = waiting.pop(0)
        for line in section.lines[len(section.shown) :][: section.share]:
            if lines <= line.count("\n") or len(line) >= characters:
                break
            section.shown.append(line)
            lines, characters = lines - 1 - line.count("\n"), characters - len(line) - 1
        else:
            waiting += [section] * (len(section.shown) < len(section.lines))
