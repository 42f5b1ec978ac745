"""What is on record about each migrated skill: its origin, its files, and what they held when written."""

from __future__ import annotations

import difflib
import io
import zipfile
from collections.abc import Container, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ga_memory.errors import GaMemoryError
from ga_memory.i18n import tr
from ga_memory.l3_skills.model import Form, Needs, Remark, Skill, SkillNeeds
from ga_memory.store.files import digest, read_optional
from ga_memory.store.formats import Format, Json, NewerFormatError
from ga_memory.store.home import Home

if TYPE_CHECKING:
    from ga_memory.store.transaction import Transaction

PROVENANCE = Format("provenance", 3)
UPSTREAM = ":upstream"
"""Among the merge bases, the name of the text that an SOP was distilled from. No file can have it."""


@dataclass(frozen=True)
class Origin:
    """Where a skill came from. Opening `location` again finds it.

    `key` tells it from every other skill, however its source was spelled; siblings share a `collection`.
    A local skill's `root` is the folder within which it may cite files. `identity` is a hub's own mark for
    the skill's folder, if the hub gives one.
    """

    kind: Literal["local", "archive", "git", "hub"]
    location: str
    key: str
    collection: str
    commit: str = ""
    root: str = ""
    identity: str = ""

    def source(self, home: Home) -> str:
        """The location as a command line takes it."""
        return str(home.locate(self.location)) if self.kind in ("local", "archive") else self.location


@dataclass(frozen=True)
class Tried:
    """The passed trial that the SOP's head tells of."""

    time: str
    command: str
    sandboxed: bool


@dataclass(frozen=True)
class TrialRecord:
    """A trial that used the skill, passed or failed. `learnt` is what the person or agent noted about it.

    `files` has the digest of each file that it ran, and `tools` the SOP's programs and packages that it used.
    """

    time: str
    command: str
    sandboxed: bool
    passed: bool
    output: str
    learnt: str
    files: dict[str, str]
    tools: list[str]


@dataclass(frozen=True)
class Settled:
    """How the required needs that an SOP's writer gave differ from the rules' guess.

    `installers` are those of the added programs, as in `SkillNeeds`. `optional` are among the dismissed.
    """

    added: Needs = field(default_factory=Needs)
    dismissed: Needs = field(default_factory=Needs)
    installers: dict[str, dict[str, str]] = field(default_factory=dict)
    optional: Needs = field(default_factory=Needs)


@dataclass(frozen=True)
class Distilled:
    """An SOP that was condensed. The full text, which updates go on changing, is at `full`.

    `upstream` is the digest, among the merge bases, of the text that it was condensed from. `edited` is where
    the user's edits to the full SOP were set aside, if there were any.
    """

    time: str
    full: str
    upstream: str
    triggers: list[str]
    edited: str = ""
    stale: bool = False
    needs: Settled = field(default_factory=Settled)


@dataclass(frozen=True)
class Accepted:
    id: str
    rule: str
    evidence: str


@dataclass(frozen=True)
class Record:
    """Paths are relative to `memory/`. `files` has each file's digest as we wrote it, before any local edit.

    `flaws` are the static checks' complaints about the skill as it came, which `check` does not fail on.
    """

    slug: str
    name: str
    folder_name: str
    description: str
    licence: str
    origin: Origin
    fingerprint: str
    form: Form
    sop: str
    module: str | None
    files: dict[str, str]
    needs: Needs
    remarks: list[Remark]
    flaws: list[str]
    verdict: str
    accepted: list[Accepted]
    tried: Tried | None
    migrated: str
    updated: str
    trials: list[TrialRecord] = field(default_factory=list)
    distilled: Distilled | None = None

    @property
    def was_tried(self) -> bool:
        return bool(self.tried or self.trials)

    @property
    def settled(self) -> Settled:
        return self.distilled.needs if self.distilled else Settled()

    @property
    def folder(self) -> str:
        return f"{self.slug}_sop"


def fingerprint(skill: Skill) -> str:
    """The same for every exact copy of a skill."""
    listing = (f"{file.path}\0{bool(file.mode & 0o100)}\0{file.digest}" for file in skill.files)
    return digest("\n".join(sorted(listing)).encode("utf-8", "replace"))


def records_folder(home: Home) -> Path:
    return home.state / "skills"


def record_path(home: Home, slug: str) -> Path:
    return records_folder(home) / f"{slug}.json"


def base_path(home: Home, slug: str) -> Path:
    return records_folder(home) / f"{slug}.base.zip"


def load_records(home: Home, besides: Container[str] = ()) -> list[Record]:
    """Every record, read quickly; `read_record` validates one before it is acted on. Damage is reported."""
    records = []
    for path in sorted(path for path in records_folder(home).glob("*.json") if path.stem not in besides):
        try:
            try:
                records.append(_parse(PROVENANCE.load(read_optional(path), path, check=False)))
            except (KeyError, TypeError):
                records.append(read_record(home, path.stem))
        except NewerFormatError:
            raise
        except GaMemoryError as error:
            home.listener.notice(str(error))
    return records


def read_record(home: Home, slug: str) -> Record:
    path = record_path(home, slug)
    record = _parse(PROVENANCE.load(path.read_bytes(), path))
    own = (f"{slug}_sop.md", f"{slug}.py", f"{slug}_sop")
    if record.slug != slug or any(name.partition("/")[0] not in own for name in (record.sop, *record.files)):
        raise GaMemoryError(
            tr("{path} names files of another skill.", path=path), tr("Correct the file, or move it away.")
        )
    return record


def find_record(home: Home, name: str) -> Record:
    """The skill that the user means by its slug, its name or its SOP's file name."""
    records = load_records(home)
    wanted = name.replace("\\", "/").rstrip("/").rpartition("memory/")[2].casefold()
    for spellings in (
        lambda record: (record.slug, record.sop, record.folder, record.module),
        lambda record: (record.name.casefold(), record.slug.replace("_", "-")),
    ):
        matches = [record.slug for record in records if wanted in spellings(record)]
        if len(matches) > 1:
            raise GaMemoryError(
                tr("Several skills are called {name}.", name=name),
                tr("Give one of: {matches}.", matches=", ".join(matches)),
            )
        if matches:
            return read_record(home, matches[0])
    close = difflib.get_close_matches(wanted, [record.slug for record in records], 3)
    hint = (
        tr("Did you mean {close}?", close=" or ".join(close))
        if close
        else tr("`ga-memory skills list` shows them all.")
    )
    raise GaMemoryError(tr("No migrated skill is called {name}.", name=name), hint)


def named_or_all(home: Home, names: Sequence[str]) -> list[Record]:
    """The skills that a command is for. A damaged record is an error, so "all" never means fewer."""
    if names:
        return [find_record(home, name) for name in names]
    return [read_record(home, path.stem) for path in sorted(records_folder(home).glob("*.json"))]


def plan_record(tx: Transaction, record: Record, packed_bases: bytes) -> None:
    tx.write_json(record_path(tx.home, record.slug), PROVENANCE, asdict(record))
    tx.write(base_path(tx.home, record.slug), packed_bases)


def pack_bases(texts: Iterable[bytes]) -> bytes:
    """The text files as we wrote them, for later merges. Equal files give equal bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for content, data in sorted({digest(data): data for data in texts}.items()):
            archive.writestr(zipfile.ZipInfo(content), data, zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()


def read_bases(home: Home, record: Record, names: Iterable[str] | None = None) -> dict[str, bytes]:
    """The bases that are at hand for these files, or for all. Without one, a merge is a conflict."""
    from ga_memory.archives import ArchiveError, read_members

    known = record.files | ({UPSTREAM: record.distilled.upstream} if record.distilled else {})
    digests = known if names is None else {name: known[name] for name in names if name in known}
    try:
        members = read_members(base_path(home, record.slug), set(digests.values()))
        kept = {member.name: b"".join(chunks) for member, chunks in members}
    except (ArchiveError, FileNotFoundError):
        return {}
    return {name: kept[content] for name, content in digests.items() if content in kept}


def _parse_needs(document: Json) -> Needs:
    if "optional" not in document:
        return Needs(**document)
    nested: Json = {"optional": Needs(**document["optional"])}
    for key in ("by_system", "optional_by_system"):
        nested[key] = {system: Needs(**needs) for system, needs in document.get(key, {}).items()}
    return SkillNeeds(**document | nested)


def _parse_distilled(document: Json) -> Distilled:
    needs = document.get("needs", {})
    difference = {key: Needs(**needs.get(key, {})) for key in ("added", "dismissed", "optional")}
    nested: Json = {"needs": Settled(**needs | difference)}
    return Distilled(**document | nested)


def _parse(document: Json) -> Record:
    nested: Json = {
        "origin": Origin(**document["origin"]),
        "needs": _parse_needs(document["needs"]),
        "remarks": [Remark(**remark) for remark in document["remarks"]],
        "accepted": [Accepted(**finding) for finding in document["accepted"]],
        "tried": document["tried"] and Tried(**document["tried"]),
        "trials": [TrialRecord(**trial) for trial in document.get("trials", ())],
        "distilled": document.get("distilled") and _parse_distilled(document["distilled"]),
    }
    return Record(**document | nested)
