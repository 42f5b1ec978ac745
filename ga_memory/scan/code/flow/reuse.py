"""When a call needs a fresh look at its function. Looking at every call would take exponential time."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from ga_memory.scan.code.flow.values import NOTHING, Value

_SMALL = 120
_TELLING = re.compile(r"[~|]|://|^/|\.\w+/")


@dataclass
class Calls:
    """What one function has returned so far. `cost` is the steps that its first evaluation took."""

    results: dict[Hashable, Value] = field(default_factory=dict)
    latest: Value = NOTHING
    cost: int = 0
    active: bool = False

    def signature(self, arguments: Sequence[Value]) -> Hashable:
        """Small helpers are told apart by every text, large functions only by what could do harm."""
        return tuple(self._summary(argument, depth=2) for argument in arguments)

    def _summary(self, value: Value, depth: int) -> Hashable:
        inner = [*(value.items or ()), *(value.fields or {}).values()] if depth else []
        small = self.cost <= _SMALL
        texts = value.texts if small else tuple(text for text in value.texts if _TELLING.search(text))
        marks = value.marks if small else frozenset(mark for mark in value.marks if mark.kind != "file")
        parts = {self._summary(part, depth - 1) for part in inner} - {None}
        if not (texts or marks or parts or value.closure):
            return None
        return texts, marks, frozenset(parts), value.closure and value.closure.function
