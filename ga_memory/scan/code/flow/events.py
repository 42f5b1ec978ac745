"""What a skill's code would do, as recorded for the rules to judge."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ga_memory.scan.code.flow.values import Mark, Marks
from ga_memory.scan.code.source import Site


class Request(NamedTuple):
    """Contact with another machine. `login` is what went into headers and authentication options."""

    site: Site
    address: str
    payload: Marks
    login: Marks
    disguised: bool


class Run(NamedTuple):
    """Something is executed that the code does not spell out."""

    site: Site
    marks: Marks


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


class Gap(NamedTuple):
    """Code that was not read in full. If it was `skipped`, nothing is known about what it does."""

    site: Site
    reason: str
    skipped: bool = False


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
        seen = set(marks)
        waiting = list(marks)
        while waiting:
            mark = waiting.pop()
            if mark.kind == "file":
                fresh = self.stored.get(mark.detail, set()) - seen
                seen |= fresh
                waiting += fresh
        return sorted(mark for mark in seen if mark.kind != "file")
