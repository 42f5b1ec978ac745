"""The programs that a skill's page runs or is about."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ga_memory.migration.rewrite.document import SkillFile
from ga_memory.migration.rewrite.needs.catalog import EVERYWHERE, USUAL_NAME
from ga_memory.migration.rewrite.needs.evidence import Strength, Use
from ga_memory.migration.rewrite.needs.page import PageLine, PageReader, words_of

# These install or register something, or build the user's own project with whatever tool that project has.
_SETS_UP_OR_TESTS = re.compile(
    r"(?:\S+ ){1,3}(?:un)?install\b|\w+ mcp |npm |npx (?:-y )?skills add "
    r"|(?:cargo|go|pnpm|uv|yarn) (?:add|build|test)"
)
_LISTED_TOOL = re.compile(r"\s*[-*+] +[`*]*([a-z][a-z0-9-]+)[`*]* (?:CLI|binary|command|命令)")
_STEP = re.compile(r"\s*\d+\. ")
_PROGRAM = re.compile(r"[a-z][A-Za-z0-9+-]+")
_OFTEN, _SIDE_SHARE = 3, 4
_GETS_A_PROGRAM = re.compile(
    r"git clone http|\| *(?:sudo (?:-\w+ )?)?(?:ba|z)?sh\b|(?:-o|>) ?[^\s:]*/bin/|\.(?:deb|rpm|dmg|pkg)\b"
)
_SYSTEM_INSTALL = (
    r"\b(?:brew|apt|apt-get|dnf|yum|snap|choco|scoop|winget|go|cargo) install (?:-\S+ )*(?:\S+/)?"
)
# In these, X stands for the program's name.
_LOOKED_FOR = (
    rf"{_SYSTEM_INSTALL}X(?![\w/.+-])|(?:command -v|\bwhich\(?) ?[\"']?X[\"') ]+(?:[&>|)]|2>|$|or\b|is\b)"
    r"|/(?:s?bin|MacOS)/X[\"'\s]|/Applications/X\.app"
)
_DEMANDED = (
    r"(?<![\w./-])X[`*]* (?:[\d.+]+ )?(?:(?:must|needs to|should) be |(?:is )?not )?installed\b"
    r"|(?:[已未]|需要?先?)安装了? ?[`*]*X(?![\w./-]| ?(?:CLI|skill|技能|插件))|(?<![\w./-])X ?未安装"
)


class _Run(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    line: PageLine

    @property
    def has_flag(self) -> bool:
        return any(word.startswith("-") for word in self.arguments)


def main_program(page: PageReader) -> str:
    """The one that the page runs most, if it runs it often or it is named after the subject.

    Shell blocks decide. Code spans hold subcommands and output too, so they count only with a flag.
    """
    runs = [run for run in _runs(page) if run.line.guard.strength and run.arguments]
    in_blocks = Counter(run.name for run in runs if run.line.fence)
    in_spans = Counter(run.name for run in runs if run.has_flag or _is_akin(run.name, page))
    for name, times in (in_blocks or in_spans).most_common(1):
        is_function = re.search(rf"\b{re.escape(name)} ?\(\) ?\{{|alias {re.escape(name)}=", page.text)
        least = (1 if in_blocks else 2) if _is_akin(name, page) else _OFTEN
        if _PROGRAM.fullmatch(name) and not is_function and times >= least:
            return name
    return ""


def page_programs(page: PageReader, main: str, *, has_package_json: bool) -> Iterator[Use]:
    """A word in a command's place may be an example or output, so something else must vouch for it."""
    runs = list(_runs(page))
    counts = Counter(
        run.name for run in runs if run.line.fence or (run.line.fence is not None and run.name in USUAL_NAME)
    )
    steps = Counter(run.name for run in runs if run.line.guard.strength and _STEP.match(run.line.text))
    installed = {word for one in page.installs for word in words_of(one.package.replace("/", " "))}
    is_brief = len({command.program for command, line in page.commands if line.fence}) < 4
    for run in runs:
        name, line = run.name, run.line
        is_known = name in USUAL_NAME or name in installed or name == main
        # Spans hold subcommands and output too, and a list of requirements may set those apart.
        is_known = is_known or (name in page.listed and (name in counts or name in page.name_words))
        is_vouched_for = name in page.subject or (counts[name] > 1 and name in page.named and run.has_flag)
        if not (is_known or (line.fence and is_vouched_for and "_" not in name and run.arguments)):
            continue
        is_central = name == main or name in page.subject or name in page.listed
        is_used = name in installed or counts[name] > 1 or steps[name] > 1 or (line.fence and is_brief)
        # Beside the program that does the work, a filter or a tool for one case is a convenience.
        is_rare = counts[name] * _SIDE_SHARE < counts[main] and not steps[name]
        is_filter = re.search(rf"\| *{re.escape(name)} ", line.text) and counts[name] * 4 < counts.total()
        is_needed = is_central or (is_used and not (is_rare or is_filter))
        yield Use("programs", name, line.guard if is_needed else line.guard.at_most(Strength.OPTIONAL))
    tasks = [(command, line) for command, line in page.commands if command.program == "npm"]
    is_stepwise = sum(bool(line.guard.strength and _STEP.match(line.text)) for _, line in tasks) > 1
    for command, line in tasks:
        if is_stepwise or (command.words[1:2] == ("run",) and line.fence and has_package_json):
            yield Use("programs", "npm", line.guard)
    for name, guard in page.listed.items():
        if name in USUAL_NAME:
            yield Use("programs", name, guard)
    for line in page.lines.values():
        if line.in_setup and line.fence is None and (tool := _LISTED_TOOL.match(line.text)):
            yield Use("programs", tool[1], line.guard)


def _runs(page: PageReader) -> Iterator[_Run]:
    """The commands that do the skill's work, with programs that a machine may lack."""
    for shown, line in page.commands:
        command = shown.unwrapped() if shown.program == "sudo" else shown
        is_setup = _SETS_UP_OR_TESTS.match(" ".join(command.words)) or (
            command.program in ("curl", "wget", "git") and _GETS_A_PROGRAM.search(line.text)
        )
        is_shipped = (command.is_basic and command.program != "uv") or command.program in EVERYWHERE
        if not (is_setup or is_shipped):
            # A program that was built in place, as `./bin/gog`, is still one to install.
            is_built = re.fullmatch(r"\./(?:\w+/)?\w+", command.words[0]) and _is_akin(command.program, page)
            yield _Run(command.program if is_built else command.words[0], command.words[1:], line)


def _is_akin(program: str, page: PageReader) -> bool:
    words = (word for word in page.name_words if word[3:] and program[2:])
    return any(program.startswith(word) or word.startswith(program) for word in words)


def subject_programs(page: PageReader, files: Mapping[str, SkillFile], main: str) -> Iterator[Use]:
    """A word of the name that the skill installs, looks for or demands; or of the description, in setup."""
    lines = [line for line in page.lines.values() if line.guard.strength]
    prose = "\n".join(line.text for line in lines)
    setup = "\n".join(line.text for line in lines if line.in_setup)
    code = "\n".join(file.text for file in files.values() if file.kind not in ("page", "data")).lower()
    libraries = {one.package.lower() for one in page.installs if one.manager in ("pip", "npm")}
    libraries |= {use.name.partition(".")[0].lower() for use in page.imports()}
    # Beside a program of its name, the word is that program's product or package.
    words = page.subject - (page.name_words if main else set())
    for word in sorted(words - libraries - {"skill", "skills", "cli"}):
        text = f"{prose}\n{code}" if word in page.name_words else setup
        if len(word) > 2 and word in text.lower() and not re.search(rf"import {re.escape(word)}\b", code):
            is_a_name = word in page.name_words or word in USUAL_NAME or word in page.proper_names
            forms = f"{_LOOKED_FOR}|{_DEMANDED}" if is_a_name else _LOOKED_FOR
            if re.search(forms.replace("X", re.escape(word)), text, re.IGNORECASE | re.MULTILINE | re.ASCII):
                yield Use("programs", word)
