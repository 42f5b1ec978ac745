"""The scripts that a skill's workflow starts, and the programs that start them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping

from ga_memory.migration.rewrite.document import SkillFile
from ga_memory.migration.rewrite.needs.catalog import USUAL_NAME
from ga_memory.migration.rewrite.needs.declared import declared_commands
from ga_memory.migration.rewrite.needs.evidence import Guard, Strength, Use
from ga_memory.migration.rewrite.needs.page import PageReader
from ga_memory.migration.rewrite.needs.scripts import SCRIPT_NAME

_NO_ENTRY = re.compile(r"(?:^|/)(?:tests?|evals|examples?|templates?|assets)/|(?:^|/)test[_-]|[._]test\.")
_MOST_SCRIPTS = 30
_RUNNERS = ("uv", "uvx", "node", "bun", "deno", "npx", "pwsh", "powershell")


class EntryPoints:
    """`guards` has each script that the workflow starts, with the conditions under which it does."""

    def __init__(self, entry: SkillFile, page: PageReader, files: Mapping[str, SkillFile], name: str) -> None:
        self._entry, self._page, self._files, self._name = entry, page, files, name
        self._names = {posixpath.basename(path) for path in files}
        self._declared = {
            command: script
            for path, file in files.items()
            for command, script in declared_commands(path, file.text).items()
        }
        self.scripts = [
            path
            for path, file in files.items()
            if file.kind not in ("page", "data") and not _NO_ENTRY.search(path)
        ]
        self.guards = self._named() if entry.kind == "page" else {entry.path: Guard()}

    def is_own_command(self, name: str) -> bool:
        """Whether it stands for the skill's own scripts, rather than for a program that they wrap."""
        if name in self._names:
            return True
        if name in USUAL_NAME or any(name in one.package.lower() for one in self._page.installs):
            return False
        stems = {own.rpartition(".")[0] for own in self._names if SCRIPT_NAME.fullmatch(own)}
        is_shipped = name in stems or (self._name.startswith(name) and "install" in stems)
        return name in self._declared or (is_shipped and "-" in name)

    def in_language(self, language: str) -> list[str]:
        return [path for path in self.scripts if self._files[path].kind == language][:_MOST_SCRIPTS]

    def runners(self) -> Iterator[Use]:
        """The program with which the page runs each script, else the one that its language calls for."""
        for path, guard in self.guards.items():
            name, script = posixpath.basename(path), self._files[path]
            shown = [
                command.program
                for command, _ in self._page.commands
                if command.program in _RUNNERS and any(word.endswith(name) for word in command.words)
            ]
            if shown or re.match("#!.*uv run", script.text):
                yield Use("programs", shown[0] if shown else "uv", guard)
            elif "# /// script" in script.text and "uv run" in script.text:
                yield Use("programs", "uv", guard)
            elif script.kind == "javascript":
                text = self._entry.text + script.text
                is_bun = re.search(r"\b[Bb]un\b", text) and not re.search(r"npx (?:-y )?bun", text)
                yield Use("programs", "bun" if is_bun else "node", guard)
            elif script.kind == "shell":
                yield Use("programs", "bash", guard)

    def _named(self) -> dict[str, Guard]:
        """The scripts that the page names. If it names none, those of the pages that it leads to, or all."""
        text, guards = self._entry.text, dict[str, Guard]()
        for line in self._page.lines.values():
            for name in SCRIPT_NAME.findall(line.text):
                guards[name] = max(line.guard, guards.get(name, line.guard), key=_reach)
        scripts = {path: posixpath.basename(path) for path in self.scripts}
        commands = {command.words[0] for command, line in self._page.commands if line.fence}
        own = {self._declared.get(name, name) for name in commands if self.is_own_command(name)}
        for name in scripts.values():
            stem = posixpath.splitext(name)[0]
            is_loaded = re.search(rf"from [\w.]*\b{re.escape(stem)} import|/{re.escape(name)} ", text)
            if name in own or stem in own or is_loaded:
                guards.setdefault(name, Guard())
        if guards.keys().isdisjoint(scripts.values()):
            for path, file in self._files.items():
                name = posixpath.basename(path)
                if file.kind == "page" and name in text and not name.upper().startswith("README"):
                    guards |= dict.fromkeys(SCRIPT_NAME.findall(file.text), Guard())
        named = {path: guards[name] for path, name in scripts.items() if name in guards}
        return named or dict.fromkeys(self.scripts[:_MOST_SCRIPTS], Guard(Strength.LIKELY))


def _reach(guard: Guard) -> tuple[int, int]:
    return guard.strength, len(guard.systems)
