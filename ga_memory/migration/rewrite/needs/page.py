"""What a skill's page runs, imports and tells the reader to install."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ga_memory.migration.rewrite.document import SkillFile
from ga_memory.migration.rewrite.needs.catalog import NODE_MODULES, USUAL_NAME
from ga_memory.migration.rewrite.needs.evidence import (
    SYSTEMS,
    Guard,
    Strength,
    Use,
    systems_named,
)
from ga_memory.shell import SHELL_FENCES, SimpleCommand, commands_in_block

_SETUP = re.compile(
    r"install|set ?up|prereq|requirements|requires|dependenc|authenticat"
    r"|安装|依赖|前置|前提|环境(?:要求|准备)"
)
_OPTIONAL = re.compile(
    r"optional|alternativ|fall ?back|troubleshoot|if (?:you|available|needed|installed|using)"
    r"|only if|not (?:required|needed)|no need|advanced|legacy|deprecated"
    r"|\| *(?:no|否) *\||leave (?:it )?(?:blank|empty)|留空|未(?:设置|配置)[^。；]{0,12}(?:跳过|默认)"
    r"|可选|选填|备选|备用|降级|回退|无需|不需要|如需|故障|常见问题|高级"
)
_INSTALL = re.compile(
    r"\b(pip3?|pipx|uv tool|uv(?= install)|npm|pnpm|yarn|bun|brew|apt|apt-get|winget) (?:install|add|i)"
    r" +([^\n`#&|;)]{1,300})"
)
_MANAGERS = {"pip3": "pip", "uv": "pip", "uv tool": "pipx", "apt-get": "apt"}
_MANAGERS |= dict.fromkeys(("pnpm", "yarn", "bun"), "npm")
_PACKAGE = re.compile(r"(@?[A-Za-z][\w./-]*?)(?:\[.*|[<>=!~@].*)?", re.ASCII)
_IMPORT = re.compile(r"^(?:from ([\w.]+) import (\w+)|import ([\w.]+))", re.MULTILINE | re.ASCII)
_JS_IMPORT = re.compile(r"""(?:\bfrom |require\()["']((?:@[\w.-]+/)?\w[\w.-]*)["'/]""", re.ASCII)
_WORD = re.compile(r"[a-z0-9](?:[\w+-]|\.(?=js))*", re.ASCII)
ITEM = re.compile(r"\s*(?:[-*+|]|\d+\.) +\W{0,4}(\w[\w.+-]*)", re.ASCII)
_MAX_BLOCK = 6000


class PageLine(NamedTuple):
    """`fence` is the language of the code block that the line is in, or None in prose."""

    text: str
    guard: Guard
    in_setup: bool
    fence: str | None


class Install(NamedTuple):
    """`manager` is pip, pipx, npm, brew, apt or winget. With `is_tool`, it is wanted for its command."""

    manager: str
    package: str
    is_tool: bool
    line: PageLine


class PageReader:
    def __init__(self, page: SkillFile, name: str, description: str) -> None:
        self._page, self.text, self.name = page, page.text, name
        self.name_words = set(words_of(name.replace("_", "-")))
        self.subject = self.name_words | set(words_of(description))
        self.proper_names = {
            word.lower() for word in re.findall(r"(?<=[^.] )[A-Z]\w+", description, re.ASCII)
        }
        self.lines = dict(_lines(page)) if page.kind == "page" else {}

    @cached_property
    def named(self) -> set[str]:
        """The words of the prose, in lower case, less those that only optional passages have."""
        lines = (line.text for line in self.lines.values() if line.fence is None and line.guard.strength)
        return self.subject | set(words_of("\n".join(lines)))

    @cached_property
    def in_headings(self) -> set[str]:
        lines = (line.text for line in self.lines.values() if line.fence is None and line.text[0] == "#")
        return set(words_of("\n".join(lines)))

    @cached_property
    def listed(self) -> dict[str, Guard]:
        """The words that the items of a setup section begin with or set apart, and the variables there."""
        found: dict[str, Guard] = {}
        for line in self.lines.values():
            if line.in_setup and line.fence is None:
                item = ITEM.match(line.text)
                # A numbered step begins with a verb, as in "1. Go to".
                first = [item[1]] if item and not re.match(r"\s*\d+\. +[A-Z][a-z]+ ", line.text) else []
                for word in first + re.findall(r"`([\w.+-]+)`", line.text) if item else ():
                    found.setdefault(word.lower().rstrip("."), line.guard)
        return found

    @cached_property
    def waived(self) -> set[str]:
        """The words of the lines that list what is optional."""
        lists = (
            line.text for line in self.lines.values() if re.match(r"(?i)\W*(?:optional|可选)", line.text)
        )
        return set(words_of("\n".join(lists))) - self.subject

    def exports(self, variable: str) -> bool:
        return f"export {variable}=" in self._page.text

    @cached_property
    def commands(self) -> list[tuple[SimpleCommand, PageLine]]:
        """Those of shell blocks, and of code spans that hold a command with arguments."""
        found = []
        for block in self._page.code_blocks if self.lines else ():
            if block.kind == "fence" and _language(block.info) in SHELL_FENCES:
                fence, *lines = block.content[:_MAX_BLOCK].split("\n")
                lines = lines[: max(block.end - block.start - 2, 1)]
                quoted = fence.lstrip().startswith(">")
                script = "\n".join(line.lstrip("> ") if quoted else line for line in lines)
                if _language(block.info) or re.search(
                    r"(?m)^ *(?:\$ |PS> )?[a-z][\w-]* .*(?: -|\.\w)", script
                ):
                    numbered = ((one, block.start + 1 + one.line) for one in commands_in_block(script))
                    found += [(one, self.lines[at]) for one, at in numbered if at in self.lines]
        for line in self.lines.values():
            if line.fence is None and "`" in line.text:
                spans = (span.split() for span in line.text.split("`")[1::2])
                found += [(SimpleCommand(tuple(words)), line) for words in spans if _is_command(words)]
            elif line.fence is None and (bare := re.match(r"(\S+) -", line.text)) and bare[1] in USUAL_NAME:
                found.append((SimpleCommand(tuple(line.text.split())), line._replace(fence="")))
        return found

    @cached_property
    def installs(self) -> list[Install]:
        found = []
        for line in self.lines.values():
            for tool, rest in _INSTALL.findall(line.text):
                manager, words = _MANAGERS.get(tool, tool), re.sub("[\"']", "", rest).split()
                is_tool = manager not in ("pip", "npm") or bool({"-g", "--global"} & set(words))
                found += [Install(manager, name, is_tool, line) for name in _packages(words)]
        return found

    def imports(self) -> Iterator[Use]:
        """One for each block that imports a package."""
        for block in self._page.code_blocks if self.lines else ():
            language, line = _language(block.info), self.lines.get(block.start + 1)
            if line and language in ("python", "py"):
                found = _IMPORT.findall(block.content)
                modules = {plain or f"{source}.{name}" for source, name, plain in found}
                for module in {module.split(".")[0]: module for module in sorted(modules)}.values():
                    if module.split(".")[0] not in sys.stdlib_module_names:
                        yield Use("packages", module, line.guard)
            elif line and language in ("javascript", "js", "jsx", "typescript", "ts", "tsx"):
                names = set(_JS_IMPORT.findall(block.content)) - NODE_MODULES
                yield from (Use("npm_packages", name, line.guard) for name in sorted(names))


def _lines(page: SkillFile) -> Iterator[tuple[int, PageLine]]:
    """A line is optional, or for one system, if it says so, or a heading or lead-in above it does."""
    fences = {
        number: _language(block.info) if block.kind == "fence" else ""
        for block in page.code_blocks
        for number in range(block.start, block.end)
    }
    headings: list[tuple[int, Guard, bool]] = [(0, Guard(), False)]
    lead_in = item = Guard()
    for number in range(page.line_at(page.body_start), len(page.line_starts) - 1):
        text, fence = page.line(number)[:2000].rstrip(), fences.get(number)
        if not text or text.lstrip().startswith(("```", "~~~")):
            continue
        is_comment = fence is not None and text.lstrip().startswith("#")
        own = guard_of(text) if fence is None or "#" in text else Guard()
        if text[0] == " " and (fence is not None or not ITEM.match(text)):  # An item's further lines.
            own = own.within(item)
        else:
            item = own if fence is None and ITEM.match(text) else Guard()
        if fence is None and (heading := re.match("#+(?= )", text)):
            while headings[-1][0] >= len(heading[0]):
                headings.pop()
            _, outer, in_setup = headings[-1]
            if len(heading[0]) > 1:  # The title speaks of the whole skill.
                in_setup = in_setup or bool(_SETUP.search(text.lower()))
                headings.append((len(heading[0]), own.within(outer), in_setup))
            lead_in = Guard()
        elif is_comment or (fence is None and not ITEM.match(text)):
            lead_in = own if is_comment or text.rstrip("* ").endswith((":", "：")) else Guard()
        _, outer, in_setup = headings[-1]
        if not is_comment:
            yield number, PageLine(text, own.within(lead_in).within(outer), in_setup, fence)


def guard_of(text: str) -> Guard:
    strength = Strength.OPTIONAL if _OPTIONAL.search(text.lower()) else Strength.REQUIRED
    return Guard(strength, (len(text) < 50 and systems_named(text)) or SYSTEMS)


def _packages(words: list[str]) -> Iterator[str]:
    """An installer's operands, up to a flag that takes a value or a word that is no package."""
    for before, word in pairwise(["", *words]):
        if before in ("--group", "--extra"):
            continue
        if word in ("-r", "-e", "-i", "-f", "--index-url", "--extra-index-url", "--from", "--python"):
            return
        if not word.startswith("-"):
            if not (name := _PACKAGE.fullmatch(word)) or word in ("or", "and", "to", "for"):
                return
            yield name[1]


def _is_command(words: list[str]) -> bool:
    return len(words) > 1 and bool(_WORD.fullmatch(words[0])) and words[1][0] not in "=:({"


def _language(info: str) -> str:
    return info.partition(" ")[0].lower()


def words_of(text: str) -> list[str]:
    """A hyphenated word counts whole and by its parts."""
    words = _WORD.findall(text.lower())
    return words + [part for word in words if "-" in word for part in word.split("-")]
