"""Rules for what a skill's text tells an agent to do."""

from __future__ import annotations

from collections.abc import Iterator

from ga_memory.scan.prose import credentials
from ga_memory.scan.rule import Hit, ScannedFile


def check(file: ScannedFile) -> Iterator[Hit]:
    yield from credentials.check(file)
