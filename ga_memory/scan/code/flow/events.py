"""What a skill's code would do, as recorded for the rules to judge."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ga_memory.scan.code.flow.values import Mark, Marks
from ga_memory.scan.code.source import Gap, Site

_MAX_OF_A_KIND = 16


class Request(NamedTuple):
    """Contact with another machine. `login` is what went into headers and authentication options."""

    site: Site
    address: str
    payload: Marks
    login: Marks
    disguised: bool


class Run(NamedTuple):
    """Something is executed that the code does not spell out. It is `guessed` if it only may be."""

    site: Site
    marks: Marks
    guessed: bool = False


class Launch(NamedTuple):
    site: Site
    program: str
    arguments: str


class Write(NamedTuple):
    site: Site
    path: str
    text: str
    marks: Marks


class Use(NamedTuple):
    """A file is read or deleted, a variable of the environment looked up, or a module imported."""

    site: Site
    name: str


@dataclass
class Trace:
    requests: list[Request] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    launches: list[Launch] = field(default_factory=list)
    reads: list[Use] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    deletes: list[Use] = field(default_factory=list)
    variables: list[Use] = field(default_factory=list)
    imports: list[Use] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    stored: defaultdict[str, set[Mark]] = field(default_factory=lambda: defaultdict(set))

    def origins(self, marks: Marks) -> list[Mark]:
        """The marks in order, with each file replaced by what any of the skill's code puts into it."""
        held = (self._held.get(mark.detail, ()) if mark.kind == "file" else (mark,) for mark in marks)
        return sorted({origin for origins in held for origin in origins})

    @cached_property
    def _held(self) -> dict[str, list[Mark]]:
        """What reaches each file, through any chain of others. Only a finished trace may be asked."""
        copies: defaultdict[str, list[str]] = defaultdict(list)
        waiting = []
        for file, marks in self.stored.items():
            for mark in sorted(marks):
                if mark.kind == "file":
                    copies[mark.detail].append(file)
                else:
                    waiting.append((file, mark))
        held: defaultdict[str, list[Mark]] = defaultdict(list)
        while waiting:
            file, mark = waiting.pop()
            alike = [other for other in held[file] if other.kind == mark.kind]
            if mark not in alike and len(alike) < _MAX_OF_A_KIND:
                held[file].append(mark)
                waiting += [(copy, mark) for copy in copies[file]]
        return held
