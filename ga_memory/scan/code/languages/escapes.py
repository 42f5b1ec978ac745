"""Backslash escapes in string literals."""

from __future__ import annotations

import re

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u\{?([0-9a-fA-F]{4})\}?|0?([0-7]{2,3})|(.))", re.DOTALL)
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def unescape(text: str) -> str:
    """Resolve backslash escapes as C, JavaScript and `printf` do."""

    def resolve(match: re.Match[str]) -> str:
        if match[4]:
            return _CONTROLS.get(match[4], match[4])
        return chr(int(match[3], 8) if match[3] else int(match[1] or match[2], 16))

    return _ESCAPE.sub(resolve, text)
