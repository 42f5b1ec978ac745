"""A skill as it was found, and what the rewrite makes of it."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Literal

from ga_memory.l3_skills.tree import TreeFile
from ga_memory.store.files import digest
from ga_memory.text.frontmatter import Page

Form = Literal["sop", "script"]
ReadinessVerdict = Literal["ready", "needs", "other-host"]
MAX_TEXT_BYTES = 1_000_000


@dataclass(frozen=True)
class Skill:
    """A skill on disk, wherever it came from.

    `source` is what users are shown: a local skill's folder or file, else its address.
    `entry` is the path in `files` of its SKILL.md, or of the lone Markdown or Python file; `page` is that
    file parsed. `collection` is the repository, plugin or archive around `folder`. Files that the skill
    cites there come along in `files`; `borrowed` maps each one's path in the collection to its path in
    `files`, and `place` is the skill's own path in the collection. `left_out` tells of files that are
    neither scanned nor stored.
    """

    name: str
    description: str
    source: str
    folder: Path
    collection: Path
    entry: str
    page: Page
    files: list[TreeFile]
    borrowed: dict[str, str] = field(default_factory=dict)
    licence: str = ""
    place: str = ""
    left_out: list[Remark] = field(default_factory=list)


@dataclass(frozen=True)
class Needs:
    """Things that a skill uses. `packages` are Python's, and one of `systems` is enough.

    `abilities` are what the agent's host must offer, and `hosts` the other hosts that the skill is tied to.
    """

    programs: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    systems: list[str] = field(default_factory=list)
    npm_packages: list[str] = field(default_factory=list)
    abilities: list[str] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)

    def __add__(self, other: Needs) -> Needs:
        return Needs(*(getattr(self, kind.name) + getattr(other, kind.name) for kind in fields(Needs)))

    @property
    def names(self) -> list[str]:
        things = [*self.programs, *self.packages, *self.npm_packages, *self.variables, *self.abilities]
        return [" or ".join(self.systems)] * bool(self.systems) + list(dict.fromkeys(things + self.hosts))


@dataclass(frozen=True)
class SkillNeeds(Needs):
    """What a skill requires on every system, and beside that what it requires on one or can do without.

    `installers` gives a program's package by package manager, as the skill names it. `skills` are cited.
    """

    optional: Needs = field(default_factory=Needs)
    by_system: dict[str, Needs] = field(default_factory=dict)
    optional_by_system: dict[str, Needs] = field(default_factory=dict)
    installers: dict[str, dict[str, str]] = field(default_factory=dict)
    skills: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class CitedSkill:
    """`sop` is None unless the skill is migrated too."""

    name: str
    sop: str | None


@dataclass(frozen=True)
class Readiness:
    """Whether a skill will work on this machine. `summary` is the verdict in words.

    `missing` is the part of `required` that was not found, and `commands` would install it. `optional` was
    not found either, but the skill works without it. `other_systems` is what only those use. With
    `is_guess`, rules found the needs, and no writer of a distilled SOP has settled them.
    """

    verdict: ReadinessVerdict
    summary: str
    required: Needs
    missing: Needs
    optional: Needs
    other_systems: dict[str, Needs]
    commands: list[str]
    skills: list[CitedSkill]
    is_guess: bool = True


@dataclass(frozen=True)
class Placement:
    """Where a skill goes, and what the rewrite cannot tell from its files.

    `origin` is shown in the SOP. `siblings` gives the slug of each other migrated skill, by its name and
    by its folder's name, and `sibling_files` the paths in each slug's tree.
    """

    slug: str
    form: Form = "sop"
    origin: str = ""
    siblings: Mapping[str, str] = field(default_factory=dict)
    sibling_files: Mapping[str, Container[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Remark:
    """Something that the rewrite did or left alone, at the source's own file and line (0 for no line)."""

    kind: str
    file: str
    line: int
    message: str


@dataclass(frozen=True)
class Output:
    """A file to store: new bytes, or one of the skill's files as it is."""

    content: bytes | TreeFile
    mode: int | None = None

    @classmethod
    def copy_of(cls, file: TreeFile) -> Output:
        return cls(file, file.mode)

    @cached_property
    def digest(self) -> str:
        return digest(self.content) if isinstance(self.content, bytes) else self.content.digest

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.size

    def read(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read()


@dataclass(frozen=True)
class Original:
    """A file as the source has it, at `path` in the skill, with its secrets masked."""

    path: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Originals:
    """By path below `memory/`: the files that the rewrite changed or renamed, and those that it made.

    The skill's entry is under the SOP's path. `place` and `borrowed` are as in `Skill`.
    """

    files: dict[str, Original] = field(default_factory=dict)
    generated: frozenset[str] = frozenset()
    place: str = ""
    borrowed: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Rewrite:
    """A skill as GenericAgent will have it. Paths are relative to `memory/`, with forward slashes.

    `secrets` names each value that was taken out, so that records and reports can leave it out too.
    """

    parts: list[str]
    module: str | None
    files: dict[str, Output]
    needs: SkillNeeds
    remarks: list[Remark]
    secrets: Mapping[str, str] = field(repr=False)
    originals: Originals = field(default_factory=Originals)

    @property
    def sop(self) -> str:
        return self.parts[0]


def text_files(files: Mapping[str, Output]) -> dict[str, bytes]:
    """The contents that can be checked and merged."""
    small = ((name, output.read()) for name, output in files.items() if output.size <= MAX_TEXT_BYTES)
    return {name: data for name, data in small if b"\0" not in data or name.lower().endswith(".md")}
