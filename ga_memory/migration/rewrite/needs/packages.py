"""The Python and npm packages that a skill needs, by the names under which they are installed."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

from ga_memory.migration.rewrite.document import SkillFile
from ga_memory.migration.rewrite.needs.catalog import DISTRIBUTIONS
from ga_memory.migration.rewrite.needs.declared import npm_dependencies, python_requirements
from ga_memory.migration.rewrite.needs.entry_points import EntryPoints
from ga_memory.migration.rewrite.needs.evidence import Guard, Kind, Strength, Use, folded
from ga_memory.migration.rewrite.needs.page import PageReader
from ga_memory.migration.rewrite.needs.scripts import ScriptReader


class Packages:
    def __init__(
        self,
        page: PageReader,
        files: Mapping[str, SkillFile],
        entries: EntryPoints,
        scripts: ScriptReader,
        declared: list[str],
    ) -> None:
        self._page, self._files, self._entries, self._scripts = page, files, entries, scripts
        self._requirements = self._manifests("requirements.txt", python_requirements)
        self._declared = declared

    def resolved(self, uses: Iterable[Use]) -> list[Use]:
        """Each import under its package's name, less those of the skill's own modules. Other uses pass."""
        return [
            use._replace(name=self._package(use.name)) if use.kind == "packages" else use
            for use in uses
            if use.kind != "packages" or not self._is_own(use.name.partition(".")[0])
        ]

    def is_provided(self, use: Use) -> bool:
        """Whether Python has it, or uv fetches it by itself."""
        fetched, has_metadata = self._fetched_by_uv
        if use.kind == "packages" and (has_metadata or use.name in sys.stdlib_module_names):
            return True
        return use.kind in ("packages", "programs") and folded(use.name) in fetched

    def on_page(self, in_scripts: list[Use]) -> Iterator[Use]:
        """What the page installs, and what its examples keep importing."""
        page, imports = self._page, self.resolved(self._page.imports())
        blocks = Counter(folded(use.name) for use in imports)
        in_code = {folded(use.name) for use in in_scripts}
        commands = {command.program for command, _ in page.commands}
        first: dict[str, object] = {}
        for install in page.installs:
            name, line = install.package, install.line
            if install.manager not in ("pip", "npm") or folded(name) in in_code:
                continue
            is_imported = folded(name) in blocks or (install.manager == "npm" and self._is_in_js(name))
            if (install.is_tool or {name, name.removesuffix("-cli")} & commands) and not is_imported:
                continue
            # Later commands tend to be extras and alternatives, unless they are the items of one list.
            is_main = first.setdefault(install.manager, line) is line or (
                line.in_setup and line.fence is None
            )
            is_needed = (is_main and (line.in_setup or is_imported)) or name.lower() in page.subject
            kind: Kind = "packages" if install.manager == "pip" else "npm_packages"
            yield Use(kind, name, line.guard.at_most(Strength.REQUIRED if is_needed else Strength.OPTIONAL))
        for use in imports:
            name = use.name.lower()
            is_taught = name in page.in_headings or (blocks[folded(name)] > 1 and name in page.named)
            is_used = not first and use.kind == "packages" and is_taught
            if is_used or (name in page.subject and use.kind == "packages") or name in page.listed:
                yield use

    def in_manifests(self) -> Iterator[Use]:
        """A manifest speaks for code that the page does not lead to. Otherwise it adds what is optional."""
        guards = self._entries.guards
        followed = {self._files[path].kind for path, one in guards.items() if one.strength != Strength.LIKELY}
        manifests: list[tuple[Kind, str, list[str]]] = [
            ("packages", "python", self._requirements),
            ("npm_packages", "javascript", self._manifests("package.json", npm_dependencies)),
        ]
        for kind, language, names in manifests:
            scripts, needed = self._entries.in_language(language), set[str]()
            # Skills in any language ship a package.json, for a registry's sake.
            if names and language not in followed and (scripts or kind == "packages"):
                imports = self.resolved(self._scripts.uses(dict.fromkeys(scripts, Guard())))
                needed = {use.name for use in imports if use.kind == kind} or set(names)
            elif kind == "npm_packages":
                # A script may find a package by its name, with no import to see.
                code = "\n".join(self._files[path].text for path, one in guards.items() if one == Guard())
                needed = {one for one in names if re.search(rf"""[\[,]\s*["']{re.escape(one)}["']""", code)}
            for name in names:
                yield Use(kind, name, Guard(Strength.REQUIRED if name in needed else Strength.OPTIONAL))

    def _package(self, module: str) -> str:
        """A well-known name, or the likest that the skill gives."""
        parts = module.split(".")
        if known := DISTRIBUTIONS.get(".".join(parts[:2])) or DISTRIBUTIONS.get(parts[0]):
            parts = [known]
        top = folded(parts[0])
        exact = [name for name in self._given if folded(name) in (top, folded("_".join(parts[:2])))]
        within = rf"(?:^|_|py){re.escape(top)}(?:_|py|$)"
        return next(iter(exact + [name for name in self._given if re.search(within, folded(name))]), parts[0])

    def _is_own(self, module: str) -> bool:
        """Whether the skill or its repository provides it."""
        if self._scripts.is_own(module):
            return True
        if module in DISTRIBUTIONS or any(folded(module) in folded(name) for name in self._given):
            return False
        if re.search(rf"install [^\n]{{0,80}}{module.replace('_', '[-_]')}", self._all_text):
            return False
        is_namesake = folded(module) in (folded(self._page.name), "skills")
        return (
            bool(re.search(rf"(?<![\w-]){module}\.py\b", self._all_text))
            or ("_" in module and module in self._scripts.borrowed)
            or (is_namesake and ("_" in module or module == "skills" or "__init__.py" in self._files))
        )

    def _is_in_js(self, package: str) -> bool:
        statement = re.compile(rf"""(?:require\(|from )["']{re.escape(package)}["']""")
        return any(statement.search(file.text) for file in self._files.values())

    def _manifests(self, name: str, read: Callable[[str], list[str]]) -> list[str]:
        texts = (self._files[path].text for path in (name, f"scripts/{name}") if path in self._files)
        return [package for text in texts for package in read(text)]

    @cached_property
    def _all_text(self) -> str:
        return "\n".join(file.text for file in self._files.values() if file.kind != "data")

    @cached_property
    def _given(self) -> list[str]:
        installed = [one.package for one in self._page.installs if one.manager == "pip"]
        installed += re.findall(r"""pip3?["', ]+install["', ]+([A-Za-z][\w.-]*\w)""", self._all_text)
        return self._requirements + installed + self._declared

    @cached_property
    def _fetched_by_uv(self) -> tuple[set[str], bool]:
        """What its commands ask for, and whether the scripts' own metadata covers the rest."""
        scripts = [self._files[path].text for path in self._entries.guards]
        if not any(re.search(r"\buv(?: run|x)\b", text) for text in (self._page.text, *scripts)):
            return set(), False
        asked = re.findall(r"--with[ =][\"']?([\w.-]+)", self._page.text)
        return set(map(folded, asked)), any("# /// script" in text for text in scripts)
