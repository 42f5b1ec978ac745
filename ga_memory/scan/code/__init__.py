"""What a skill's code does."""

from __future__ import annotations

from collections.abc import Sequence

from ga_memory.scan.model import Capabilities
from ga_memory.scan.rule import Hit, ScannedFile


def check(files: Sequence[ScannedFile]) -> tuple[list[Hit], Capabilities]:
    return [], Capabilities()
