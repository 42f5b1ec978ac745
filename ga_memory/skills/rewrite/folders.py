"""Which folder the commands on a page run in, and how to reach a stored file from there."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_right
from typing import NamedTuple

from ga_memory.skills.rewrite.document import Document, is_shell
from ga_memory.skills.rewrite.layout import MEMORY
from ga_memory.skills.rewrite.locator import Locator

_CD = re.compile(
    r"""(?<![^\s;&(`])(?:cd|pushd|Set-Location) +["']?(<[^<>\n]{1,40}>\S{0,300}|[^\s"';&|)`]{1,300})"""
)
_START = "GA_CWD"


class Stay(NamedTuple):
    """From `start` to `end`, commands run in `stored` (below `memory/`), or elsewhere if that is None.

    `origin` is where the first `cd` of these commands stands, while they are still in the working folder.
    """

    start: int
    end: int
    stored: str | None
    origin: int


class Folders:
    def __init__(self, document: Document, locator: Locator) -> None:
        self._document, self._locator = document, locator
        self._stays: list[Stay] = []
        self._marked: set[int] = set()
        for cd in _CD.finditer(document.text) if "cd " in document.text or "pushd" in document.text else ():
            if end := self._end(cd):
                before = self.at(cd.start())
                origin = before.origin if before else cd.start()
                self._stays.append(Stay(cd.end(), end, self._target(cd, before), origin))

    def at(self, offset: int) -> Stay | None:
        """None while commands run in GenericAgent's working folder."""
        index = bisect_right(self._stays, offset, key=lambda stay: stay.start)
        return self._stays[index - 1] if index and offset < self._stays[index - 1].end else None

    def holds(self, offset: int, path: str) -> bool:
        """Whether a `cd` has made this relative path right as it stands."""
        stay = self.at(offset)
        return bool(stay and stay.stored and self._in_tree(posixpath.join(stay.stored, path)))

    def reach(self, offset: int, stored: str) -> str:
        """The path to write at this place."""
        stay = self.at(offset)
        if stay is None:
            return f"{MEMORY}/{stored}"
        if stay.stored is not None:
            return posixpath.relpath(f"/{stored}", f"/{stay.stored}")
        if stay.origin not in self._marked:
            self._marked.add(stay.origin)
            self._document.insert(stay.origin, f"{_START}=$PWD; ")
        before = self._document.around(offset, offset)[0]
        quote = "" if before.count('"') % 2 else '"'
        return f"{quote}${_START}{quote}/{MEMORY}/{stored}"

    def _in_tree(self, stored: str) -> bool:
        root, _, path = posixpath.normpath(stored).partition("/")
        return root == self._locator.tree.root and self._locator.own(path, "relative").found != "nothing"

    def _end(self, cd: re.Match[str]) -> int:
        """Where the effect of this `cd` ends, or 0 if it is no command."""
        document = self._document
        before, after = document.around(cd.start(), cd.end())
        block = document.code_block_at(cd.start())
        if before.endswith("(") and ")" in after:
            return cd.end() + after.rindex(")")
        if block is None:
            return cd.end() + after.find("`") if "`" in after and document.in_code(cd.start()) else 0
        if not is_shell(block) or "#" in before:
            return 0
        # Lines that each start with their own `cd` are separate examples.
        following = document.text[cd.end() + len(after) :][:200].split("\n")
        commands = [line.strip() for line in following if line.strip() and not line.strip().startswith("#")]
        is_separate = "&&" in after and commands and commands[0].startswith("cd ")
        return cd.end() + len(after) if is_separate else document.line_starts[block.end]

    def _target(self, cd: re.Match[str], before: Stay | None) -> str | None:
        path = cd[1].replace("\\", "/")
        if before and before.stored and self.holds(cd.start(), path):
            return posixpath.normpath(posixpath.join(before.stored, path))
        place = self._locator.locate(path, self._document.path)
        if place is None or place.found != "folder" or place.spelling == "blank":
            return None
        is_fresh_clone = "git clone" in self._document.text[max(cd.start() - 200, 0) : cd.start()]
        is_bare = "/" not in path.rstrip("/") and place.spelling in ("relative", "installed")
        return None if is_bare and (is_fresh_clone or before) else place.stored

    def enters(self, end: int) -> bool | None:
        """Whether the `cd` whose target ends here goes into a stored folder. None if no `cd` does."""
        stay = self.at(end)
        return stay.stored is not None if stay and stay.start == end else None
