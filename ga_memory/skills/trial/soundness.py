"""The static part of a trial: the SOP fits one read, links resolve and scripts parse."""

from __future__ import annotations

import os
import posixpath
import re
import shutil
import subprocess
import symtable
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from importlib.util import decode_source
from typing import Literal
from urllib.parse import unquote

from ga_memory.scan.code.languages import javascript, powershell, shell
from ga_memory.skills.rewrite import fits_one_read
from ga_memory.skills.rewrite.layout import MEMORY
from ga_memory.store.markdown import blocks
from ga_memory.store.secrets import mask_secrets
from ga_memory.store.text import CJK, decode_or_none, shorten, split_lines

_PARSERS = {
    **dict.fromkeys((".sh", ".bash"), shell.lower),
    **dict.fromkeys((".js", ".mjs", ".cjs"), javascript.lower),
    ".ts": javascript.lower_typescript,
    ".ps1": powershell.lower,
}
# The rewrite may point to these, which every GenericAgent has and a stand-alone home lacks.
_STOCK_SOPS = ("subagent.md", "scheduled_task_sop.md")
_PAGES = (".md", ".markdown")
_PART = re.compile(r"[^/]+\.md|[^/]+/part\d+(?:_\d+)?\.md")
_MEMORY_PATH = re.compile(rf"(?<![\w./]){re.escape(MEMORY)}/(?=([^\r\n]{{1,300}}))", re.ASCII)
_PATH_END = re.compile(rf"[^\w./%@+-]|(?<=[a-z0-9/])(?=[{CJK}])|\.+(?![\w/])|$")
_LINK = re.compile(r"\]\((?:<([^<>\n]{1,300})>|([^()\s<>]{1,300}))(?: \"[^\"\n]*\")?\)")
_NOT_A_FILE = re.compile(r"[a-zA-Z][\w+.-]*:|[#/~]|.*[{}$*…]|[^./]*$")
_CODE_SPAN = re.compile(r"`[^`\n]*`")


@dataclass(frozen=True)
class Flaw:
    """`file` is below `memory/`. `subject` is the link's target, or the file itself."""

    kind: Literal["size", "link", "syntax", "missing"]
    file: str
    line: int
    subject: str
    message: str

    @property
    def key(self) -> str:
        """The same wherever an edit moves the flaw to."""
        return f"{self.kind}:{self.subject}"


def find_flaws(texts: Mapping[str, bytes], exists: Callable[[str], bool]) -> list[Flaw]:
    """Check a skill's text files, by their paths below `memory/`. `exists` answers for such a path."""
    flaws: list[Flaw] = []
    for name, data in texts.items():
        if name.lower().endswith(_PAGES):
            decoded = decode_or_none(data)
            flaws += _page_flaws(name, decoded.text if decoded else "", exists)
        elif broken := _syntax_fault(name, data):
            flaws.append(Flaw("syntax", name, broken[0], name, f"Does not parse: {_shown(broken[1])}"))
    return flaws


def _page_flaws(name: str, text: str, exists: Callable[[str], bool]) -> Iterator[Flaw]:
    if _PART.fullmatch(name) and not fits_one_read(text):
        yield Flaw("size", name, 0, name, "Too long for one file_read: 200 lines, 15,000 characters.")
    code: set[int] | None = None
    for number, line in enumerate(split_lines(text)):
        dead = [*_dead_paths(line, exists)] if MEMORY in line else []
        if "](" in line and (links := [*_dead_links(name, line, exists)]):
            code = _code_lines(text) if code is None else code
            dead += [] if number in code else links
        for target in dict.fromkeys(map(_shown, dead)):
            yield Flaw("link", name, number + 1, target, f"{target} does not exist.")


def _dead_paths(line: str, exists: Callable[[str], bool]) -> Iterator[str]:
    """A path in prose has no clear end, and names may hold spaces, so it is dead only if every reading is."""
    for mention in _MEMORY_PATH.finditer(line):
        rest = mention[1]
        ends = [end.start() for end in _PATH_END.finditer(rest)]
        readings = [rest[:end] for end in ends[:20]]
        if rest[ends[0] : ends[0] + 1] in tuple("*<{$["):
            readings = [readings[0].rpartition("/")[0]]
        if readings[0] not in ("", *_STOCK_SOPS) and not any(
            exists(posixpath.normpath(unquote(path))) for path in readings
        ):
            yield f"{MEMORY}/{readings[0]}"


def _dead_links(page: str, line: str, exists: Callable[[str], bool]) -> Iterator[str]:
    for link in _LINK.finditer(_CODE_SPAN.sub("", line)):
        target = link[1] or link[2]
        if not (target.startswith(MEMORY) or _NOT_A_FILE.match(target)):
            path = posixpath.join(posixpath.dirname(page), unquote(re.split("[#?]", target)[0]))
            if not exists(posixpath.normpath(path)):
                yield target


def _code_lines(text: str) -> set[int]:
    code = (block for block in blocks(text) if block.kind in ("fence", "code_block"))
    return {number for block in code for number in range(block.start, block.end)}


def _syntax_fault(name: str, data: bytes) -> tuple[int, str] | None:
    suffix = posixpath.splitext(name)[1].lower()
    if suffix == ".py":
        return _python_fault(data)
    if suffix not in _PARSERS or not (decoded := decode_or_none(data)):
        return None
    try:
        line = _PARSERS[suffix](decoded.text).broken_line
    except RecursionError:
        return None  # Bundled code nests deeper than we follow; that is no fault of its syntax.
    if line is None or (suffix in (".sh", ".bash") and _bash_accepts(data)):
        return None
    return line, "invalid syntax"


def _bash_accepts(script: bytes) -> bool:
    """The grammar stumbles over some valid scripts. With -n, bash reads one and runs none of it."""
    bash = shutil.which("bash") if os.name == "posix" else None
    if bash is None:
        return False
    return not subprocess.run(
        [bash, "-n", "-O", "extglob"], input=script, capture_output=True, env={}
    ).returncode


def _python_fault(data: bytes) -> tuple[int, str] | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Quicker than ast.parse, since it builds no tree of objects.
            symtable.symtable(decode_source(data), "script", "exec")
    except SyntaxError as error:
        return error.lineno or 0, error.msg
    except (ValueError, RecursionError, MemoryError) as error:
        return 0, str(error) or "nested too deeply"
    return None


def _shown(text: str) -> str:
    return shorten(mask_secrets(text), 200)
