"""Add and remove one value in a JSON text, leaving every other character as it was."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Route = Sequence[str | int]
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def append(text: str, route: Route, value: object, key: str | None = None) -> str:
    """Add a value at the end of the list at `route` or, with a key, of the object there."""
    opening = _locate(text, route)
    members = _members(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    indented = re.search(r"\n([ \t]+)\S", text)
    step = indented[1] if indented else "  "
    outer = newline + step * len(route)
    written = ("" if key is None else f"{json.dumps(key)}: ") + json.dumps(
        value, indent=step, ensure_ascii=False
    )
    written = ("\n" + written).replace("\n", outer + step)
    if members:
        return text[: members[-1].end] + "," + written + text[members[-1].end :]
    return text[: opening + 1] + written + outer + text[_skip(text, opening + 1) :]


def remove(text: str, route: Route) -> str:
    opening = _locate(text, route[:-1])
    members = _members(text, opening)
    index = max(number for number, member in enumerate(members) if member.key == route[-1])
    if index:
        return text[: members[index - 1].end] + text[members[index].end :]
    if len(members) > 1:
        return text[: members[0].start] + text[members[1].start :]
    return text[: opening + 1] + text[_skip(text, members[0].end) :]


def _locate(text: str, route: Route) -> int:
    position = _skip(text, 0)
    for key in route:
        # Of two equal keys the last one counts, as it does for JSON parsers.
        position = {member.key: member.value_start for member in _members(text, position)}[key]
    return position


def _members(text: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    start = _skip(text, opening + 1)
    while text[start] not in "]}":
        key, value_start = len(members), start
        if text[opening] == "{":
            key, after_key = _DECODER.raw_decode(text, start)
            value_start = _skip(text, after_key)
        members.append(_Member(key, start, value_start, _DECODER.raw_decode(text, value_start)[1]))
        start = _skip(text, members[-1].end)
    return members


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
