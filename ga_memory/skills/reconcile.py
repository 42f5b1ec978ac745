"""Moved; goes once its importers follow."""

from ga_memory.skills.model import Output


def bytes_of(output: Output) -> bytes:
    return output.read()


def mode_of(output: Output) -> int | None:
    return output.mode
