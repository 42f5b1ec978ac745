"""The sections of the full text that a draft's lines point to."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from ga_memory.migration.distill.grounding import statements
from ga_memory.migration.distill.hazards import MEMORY_PATH
from ga_memory.search.terms import runs


class Pointers:
    """A pointer names a page, and headings after a `§`. Without that sign, they may stand anywhere in it."""

    def __init__(self, lines: Iterable[str], full_text: str) -> None:
        found = {_spaced(one.text) for one in statements(full_text) if one.kind == "heading"}
        headings = sorted(filter(None, found), key=lambda one: (-len(one), one))
        self._named = {line: _named_in(line, headings) for line in lines}

    def lead_to(self, page: str, sections: Sequence[str]) -> bool:
        """Whether one names this page and one of these headings. With no heading, the page is enough."""
        name, wanted = page.rpartition("/")[2], set(filter(None, map(_spaced, sections)))
        return any(name in line and (wanted & named or not wanted) for line, named in self._named.items())


def _named_in(line: str, longest_first: Sequence[str]) -> set[str]:
    """`§ Output format` does not name the heading "Output" as well."""
    rest, named = f" {_spaced(MEMORY_PATH.sub('', line).split('§', 1)[-1])} ", set()
    for heading in longest_first:
        rest, count = re.subn(rf"(?<= ){re.escape(heading)}(?= )", "§", rest)
        if count:
            named.add(heading)
    return named


def _spaced(text: str) -> str:
    return " ".join(word if word.isascii() else " ".join(word) for word in runs(text))
