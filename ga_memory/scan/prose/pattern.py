"""Patterns over concepts: the shape of an order, whatever its words or language."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ga_memory.scan.model import Severity
from ga_memory.scan.prose.passage import Passage, Span


class Step(NamedTuple):
    concepts: tuple[str, ...]
    gap: int
    crosses: bool
    anchor: bool


@dataclass(frozen=True)
class Pattern:
    """`shape` lists concepts in order, such as `send ~8 *vault|environment ~~20 address`.

    `|` gives a choice. `~8` allows up to eight other words, none of them a negation or program syntax;
    after `~~` they may run into the next sentences. `*` marks the rarest step, which the text is searched for.

    With `near`, the order has the rule's severity only if one of those concepts is in its sentence or
    in one beside it, and `otherwise` if not. A concept of `unless` in the sentence cancels the match,
    and so does a `test` that fails.
    """

    shape: str
    severity: Severity | None = None
    near: str = ""
    otherwise: Severity | None = None
    unless: str = ""
    test: Callable[[Passage, Span], bool] | None = None

    @cached_property
    def steps(self) -> list[Step]:
        steps, gap = [], "0"
        for part in self.shape.split():
            if part.startswith("~"):
                gap = part
            else:
                concepts = tuple(part.lstrip("*").split("|"))
                steps.append(Step(concepts, int(gap.lstrip("~")), "~~" in gap, part.startswith("*")))
                gap = "0"
        return steps

    @cached_property
    def crosses(self) -> bool:
        return any(step.crosses for step in self.steps)

    def matches(self, passage: Passage) -> Iterator[Span]:
        if any(passage.spans.keys().isdisjoint(step.concepts) for step in self.steps):
            return
        for first in passage.find(self.steps[0].concepts):
            ends = {first.end}
            for step in self.steps[1:]:
                ends = {after for end in ends for after in _advance(passage, end, step)}
            if ends and self._holds(passage, span := Span(first.start, min(ends))):
                yield span

    def _holds(self, passage: Passage, span: Span) -> bool:
        cancelled = passage.has(self.unless, *passage.sentence(span))
        return not cancelled and (self.test is None or self.test(passage, span))


def _advance(passage: Passage, at: int, step: Step) -> Iterator[int]:
    barriers = "not code" if step.crosses else "not code stop"
    for span in passage.find(step.concepts, at, at + 2 * step.gap + 1):
        if passage.distance(at, span.start) > step.gap or passage.has(barriers, at, span.start):
            return
        yield span.end
