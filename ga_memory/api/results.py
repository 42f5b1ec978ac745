"""Results as JSON, the same for the command line and the MCP server."""

from __future__ import annotations

import json
from datetime import date
from pathlib import PurePath


def to_json(document: object, *, ascii_only: bool = False, indent: int | None = None) -> str:
    text = json.dumps(document, ensure_ascii=ascii_only, indent=indent, default=_plain)
    # A file name's stray bytes arrive as lone surrogates, which this turns into JSON escapes.
    return text.encode("utf-8", "backslashreplace").decode("utf-8")


def fields_of(result: object) -> dict[str, object]:
    """A dataclass as a JSON object. Fields declared with `repr=False` stay out."""
    import dataclasses

    if not dataclasses.is_dataclass(result):
        raise TypeError(f"{type(result).__name__} has no JSON form")
    return {field.name: getattr(result, field.name) for field in dataclasses.fields(result) if field.repr}


def _plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, PurePath):
        return value.as_posix()
    if isinstance(value, set | frozenset):
        return sorted(value)
    return fields_of(value)
