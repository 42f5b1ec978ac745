"""`Memory`: what the commands do, for programs."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ga_memory.notes.filters import LAYERS, Filters
from ga_memory.notes.model import AUTHORS, DEPTHS, SCOPES, TYPES, Note
from ga_memory.notes.projects import find_project
from ga_memory.notes.times import parse_moment
from ga_memory.store.errors import GaMemoryError
from ga_memory.store.home import Home, find_root
from ga_memory.store.journal import recover_if_interrupted

if TYPE_CHECKING:
    from ga_memory.api.status import Status
    from ga_memory.facts import Fact
    from ga_memory.hubs.searching import HubSearch
    from ga_memory.importers.importing import Imported
    from ga_memory.insight.indexing import Indexed
    from ga_memory.scan.model import Report
    from ga_memory.search.query import Hit
    from ga_memory.search.reading import Reading
    from ga_memory.search.recall import Recalled
    from ga_memory.sessions.compress import Compressed
    from ga_memory.sessions.restore import Restored
    from ga_memory.skills.installed import Listed
    from ga_memory.skills.outcome import Outcome
    from ga_memory.store.undo import LoggedChange
    from ga_memory.upkeep.heartbeat import Beat
    from ga_memory.upkeep.record import Recorded
    from ga_memory.upkeep.tidy import Tidied

PathLike = str | os.PathLike[str]


class Memory:
    """One home, found as the command line finds it unless `home` is given.

    Results have the fields of the matching command's JSON as attributes, and refusals are `GaMemoryError`.
    `project` is the folder whose notes count, by default the working folder's. With `dry_run`, nothing
    is written. Each method loads only what it needs.
    """

    def __init__(
        self, home: PathLike | None = None, *, project: PathLike | None = None, dry_run: bool = False
    ) -> None:
        self._handle = Home(find_root(home), dry_run=dry_run)
        self._project = find_project(self._handle, Path(project) if project else None)

    @property
    def home(self) -> Path:
        return self._handle.root

    @property
    def _home(self) -> Home:
        # A program may outlive another process's crash, so every call looks for one.
        recover_if_interrupted(self._handle)
        return self._handle

    def init(self) -> list[str]:
        """Create what the home is missing, and return the paths written."""
        from ga_memory.writing import init

        return init(self._home)

    def status(self) -> Status:
        from ga_memory.api.status import status

        return status(self._home, self._project)

    def undo(self, change: str | None = None) -> LoggedChange:
        from ga_memory.store.undo import undo

        return undo(self._home, change)

    def index(self, *, prune: bool = False, rebuild: bool = False) -> Indexed:
        from ga_memory.writing import reindex

        return reindex(self._home, prune=prune, rebuild=rebuild)

    def scan(self, *sources: PathLike) -> list[Report]:
        """Scan skills. A source that cannot be read raises, so that it never passes for a clean one."""
        from ga_memory.api.scanning import scan_sources

        reports, failures = scan_sources(self._home, [os.fspath(source) for source in sources])
        if failures:
            raise GaMemoryError(f"Not scanned: {failures[0].source}. {failures[0].message}", failures[0].hint)
        return reports

    def migrate(
        self,
        *sources: PathLike,
        all: bool = False,
        skills: Sequence[str] = (),
        name: str | None = None,
        form: Literal["sop", "script"] | None = None,
        accept: Sequence[str] = (),
    ) -> list[Outcome]:
        """Migrate skills. A blocked or failed one does not raise: look at each outcome's `status`."""
        from ga_memory.hubs.install import fetcher
        from ga_memory.skills.migrate import Options, migrate

        _require("form", form, ("sop", "script"))
        options = Options(all=all, skills=_many(skills), name=name, form=form, accept=_many(accept))
        return migrate(
            self._home, [os.fspath(source) for source in sources], options, fetcher(self._home)
        ).skills

    def skills(self) -> list[Listed]:
        from ga_memory.skills.installed import list_skills

        return list_skills(self._home)

    def search_hubs(self, query: str, *, hubs: Sequence[str] = (), limit: int = 10) -> HubSearch:
        from ga_memory.hubs.searching import search_hubs

        return search_hubs(self._home, query, hubs=_many(hubs), limit=limit)

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        layer: str | None = None,
        type: str | None = None,
        tags: Sequence[str] = (),
        author: str | None = None,
        scope: str | None = None,
        since: str | None = None,
        session: str = "",
    ) -> list[Hit]:
        """Search every layer. `since` is a date or an age such as `7d`."""
        from ga_memory.search.query import search

        filters = _filters(layer, type, tags, author, scope, since)
        return search(self._home, query, limit, filters, project=self._project, session=session)

    def get(self, id: str, depth: str = "full", *, session: str = "") -> Reading:
        from ga_memory.search.reading import get

        _require("depth", depth, DEPTHS)
        return get(self._home, id, depth, project=self._project, session=session)

    def recall(self, text: str, *, session: str = "") -> list[Recalled]:
        from ga_memory.search.recall import recall

        return recall(self._home, text, project=self._project, session=session)

    def context(self, *, host: str = "other", session: str = "") -> str:
        """What a new session needs to know. With the host `ga`, paths suit GenericAgent."""
        from ga_memory.upkeep.context import session_context

        return session_context(self._home, host, project=self._project, session=session).text

    def add_note(
        self,
        text: str,
        *,
        type: str = "note",
        by: str = "agent",
        tags: Sequence[str] = (),
        scope: str = "global",
        session: str = "",
        source: str = "program",
        pinned: bool = False,
    ) -> Note:
        from ga_memory.notes.actions import add_note

        _require("type", type, TYPES)
        _require("author", by, AUTHORS)
        _require("scope", scope, SCOPES)
        draft = Note(
            text,
            type=type,
            author=by,
            tags=_many(tags),
            scope=scope,
            project=self._project if scope == "project" else None,
            session=session,
            source=source,
            pinned=pinned,
        )
        return add_note(self._home, draft).note

    def notes(
        self,
        *,
        type: str | None = None,
        tags: Sequence[str] = (),
        author: str | None = None,
        since: str | None = None,
    ) -> list[Note]:
        """The notes in force, the user's first."""
        from ga_memory.notes.listing import list_notes

        _require("type", type, TYPES)
        return list_notes(self._home, _filters(None, type, tags, author, None, since), project=self._project)

    def add_turns(self, turns: Iterable[Mapping[str, object]], *, save: bool = True) -> Recorded:
        """Record turns, each with the keys that `sessions add` reads. If one is malformed, none is stored."""
        from ga_memory.upkeep.record import parse_lines, record_turns

        lines = "\n".join(json.dumps(dict(turn), default=str) for turn in turns)
        parsed, bad = parse_lines(lines, self._handle.label(self._project) if self._project else "")
        if bad:
            raise GaMemoryError(f"Turn {bad[0].line}: {bad[0].problem}", "Nothing was recorded.")
        return record_turns(self._home, parsed, save=save)

    def set_fact(self, section: str, key: str, value: str, *, evidence: str, force: bool = False) -> Fact:
        from ga_memory.facts import set_fact

        return set_fact(self._home, section, key, value, evidence=evidence, force=force)

    def facts(self, section: str | None = None) -> list[Fact]:
        """The facts in L2, with secrets masked."""
        from ga_memory.facts import list_facts, masked

        return [masked(fact) for fact in list_facts(self._home, section)]

    def compress_sessions(self, *, format: str | None = None) -> Compressed:
        from ga_memory.sessions.compress import compress

        _require("format", format, ("zip", "7z"))
        return compress(self._home, archive_format=format)

    def restore_sessions(self, *names: str, to: PathLike | None = None) -> Restored:
        from ga_memory.sessions.restore import restore

        return restore(self._home, names, folder=Path(to) if to else None)

    def import_store(self, path: PathLike) -> Imported:
        from ga_memory.importers.importing import import_store

        return import_store(self._home, Path(path))

    def tidy(self, *, apply: bool = False) -> Tidied:
        from ga_memory.upkeep.tidy import tidy

        return tidy(self._home, self._project, apply=apply)

    def heartbeat(self, *, session: str | None = None, context_used: float = 0) -> Beat:
        """`context_used` runs from 0 to 1."""
        from ga_memory.upkeep.heartbeat import heartbeat

        return heartbeat(self._home, session=session, context_used=context_used, project=self._project)


def _many(values: Sequence[str]) -> tuple[str, ...]:
    """A lone string is one value, not its letters."""
    return (values,) if isinstance(values, str) else tuple(values)


def _require(what: str, value: str | None, known: Sequence[str]) -> None:
    if value is not None and value not in known:
        raise GaMemoryError(f"There is no {what} {value!r}.", f"Choose from {', '.join(known)}.")


def _filters(
    layer: str | None,
    kind: str | None,
    tags: Sequence[str],
    author: str | None,
    scope: str | None,
    since: str | None,
) -> Filters:
    _require("layer", layer, LAYERS)
    _require("author", author, AUTHORS)
    _require("scope", scope, SCOPES)
    start = parse_moment(since) if since else None
    if since and start is None:
        raise GaMemoryError(
            f"{since!r} is not a time.", "Give a date such as 2026-05-01, or an age such as 7d."
        )
    return Filters(_many(layer or ()), _many(kind or ()), _many(tags), author, scope, start)
