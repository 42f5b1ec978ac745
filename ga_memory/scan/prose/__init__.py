"""Rules for what a skill's text tells an agent to do."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from ga_memory.scan.model import SEVERITIES
from ga_memory.scan.prose import credentials, disguises, hidden
from ga_memory.scan.prose.reading import find_orders
from ga_memory.scan.rule import Hit, ScannedFile
from ga_memory.store.sieve import places

_HITS_OF_A_KIND = 5


def check(file: ScannedFile) -> Iterator[Hit]:
    """A file's hits: for each rule the worst on a line, and the first few lines of each severity."""
    worst: dict[tuple[str, int], Hit] = {}
    for hit in sorted(_hits(file), key=lambda hit: (-SEVERITIES.index(hit.severity), hit.line)):
        worst.setdefault((hit.rule.id, hit.line), hit)
    kinds: dict[tuple[str, str], list[Hit]] = {}
    for hit in worst.values():
        kinds.setdefault((hit.rule.id, hit.severity), []).append(hit)
    for (_, severity), hits in kinds.items():
        *shown, last = hits[: _HITS_OF_A_KIND if severity in ("high", "critical") else 1]
        more = len(hits) - len(shown) - 1
        yield from shown
        yield replace(last, message=f"{last.message} ({more} more in this file)") if more else last


def _hits(file: ScannedFile) -> Iterator[Hit]:
    text = disguises.unmasked(file.text or "")
    lines = _Lines(text)
    yield from credentials.check(file)
    yield from hidden.invisible_characters(file)
    for found in find_orders(text):
        rule, line = found.order.rule, lines.number(found.offset)
        if not found.mentioned:
            yield rule.hit(file, line, found.order.message, found.sentence, found.severity)
        else:
            severity = "low" if found.severity in ("high", "critical") else "info"
            yield rule.hit(
                file, line, "Quotes such an order, or warns of one.", found.sentence, severity, "low"
            )
    for piece in (*hidden.unrendered(file, text), *disguises.encoded(text)):
        if verdict := hidden.judge(piece):
            message, severity = verdict
            yield hidden.HIDDEN_INSTRUCTION.hit(
                file, lines.number(piece.offset), message, piece.text, severity
            )


class _Lines:
    """Line numbers by offset. Most files have no hit, and never need the table."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._ends: list[int] = []

    def number(self, offset: int) -> int:
        self._ends = self._ends or [*places(self._text, "\n"), len(self._text)]
        return bisect_right(self._ends, offset - 1) + 1
