"""Gather what a skill uses from all its parts, and let each part confirm or waive the others."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ga_memory.migration.rewrite.document import SkillFile
from ga_memory.migration.rewrite.needs.abilities import HOST_PROGRAMS, host_uses
from ga_memory.migration.rewrite.needs.catalog import USUAL_NAME
from ga_memory.migration.rewrite.needs.declared import declared_installers, declared_needs
from ga_memory.migration.rewrite.needs.entry_points import EntryPoints
from ga_memory.migration.rewrite.needs.evidence import CREDENTIAL, KINDS, Guard, Strength, Use
from ga_memory.migration.rewrite.needs.packages import Packages
from ga_memory.migration.rewrite.needs.page import PageReader
from ga_memory.migration.rewrite.needs.programs import main_program, page_programs, subject_programs
from ga_memory.migration.rewrite.needs.scripts import ScriptReader
from ga_memory.migration.rewrite.needs.variables import other_halves, page_variables, sample_settings


class Finder:
    def __init__(
        self,
        entry: SkillFile,
        files: Mapping[str, SkillFile],
        fields: dict[str, Any],
        subject: tuple[str, str],
        paths: Iterable[str],
    ) -> None:
        self._entry, self._files, self._fields, self._description = entry, files, fields, subject[1]
        self.front_matter = declared_needs(fields)
        self._page = page = PageReader(entry, subject[0], f"{subject[1]} {fields.get('compatibility', '')}")
        self._scripts = ScriptReader(files, paths)
        self._entries = EntryPoints(entry, page, files, subject[0])
        self._packages = Packages(page, files, self._entries, self._scripts, self.front_matter.packages)
        self._main = main_program(page)

    def declared(self) -> Iterator[Use]:
        return (Use(kind, name) for kind in KINDS for name in getattr(self.front_matter, kind))

    def found(self) -> Iterator[Use]:
        in_scripts = self._packages.resolved(self._scripts.uses(self._entries.guards))
        on_page = [*page_variables(self._page, self._main), *sample_settings(self._page, self._files)]
        asked = {use.name for use in on_page if use.guard.strength}
        waived = {use.name for use in on_page} - asked
        read = {use.name for use in in_scripts if use.kind == "variables"}
        shown = [
            *self._page_programs(),
            *self._packages.on_page(in_scripts),
            *(use for use in on_page if use.guard.strength == Strength.REQUIRED and use.name not in read),
        ]
        limit = Strength.OPTIONAL if self._is_guide() else Strength.REQUIRED
        uses = [
            *self._entries.runners(),
            *(self._confirmed(use, asked, waived) for use in in_scripts),
            *(use._replace(guard=use.guard.at_most(limit)) for use in shown),
            *self._packages.in_manifests(),
        ]
        uses = [use for use in uses if not (self._is_own(use) or self._packages.is_provided(use))]
        if not any(use.kind == "programs" and use.name in ("bun", "deno") for use in uses):
            uses += [Use("programs", "node", use.guard) for use in uses if use.kind == "npm_packages"]
        programs = [use.name for use in uses if use.kind == "programs" and use.guard == Guard()]
        uses += [
            use
            for use in subject_programs(self._page, self._files, self._main)
            if not (self._entries.is_own_command(use.name) or any(use.name in name for name in programs))
        ]
        uses += other_halves(uses, on_page)
        has_key = any(use.kind == "variables" and use.guard.strength for use in uses)
        for use in host_uses(self._page, self._description, self._fields, self._main):
            # With a key of its own, a skill calls a service for its images.
            if not (use.name == "image generator" and has_key):
                uses.append(use)
        for use in uses:
            is_undeclared = use.kind == "variables" and self.front_matter.variables
            yield use._replace(guard=use.guard.at_most(Strength.OPTIONAL)) if is_undeclared else use

    def installers(self, programs: set[str]) -> dict[str, dict[str, str]]:
        """The packages that the skill itself names for its programs, by package manager."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for program, manager, package in declared_installers(self._fields):
            found[program].setdefault(manager, package)
        for install in self._page.installs:
            names = [install.package.rpartition("/")[2].lower(), install.package.removesuffix("-cli")]
            for program in programs.intersection(names):
                found[program].setdefault(install.manager.replace("pipx", "pip"), install.package)
        return {program: found[program] for program in sorted(programs) if program in found}

    def lifted(self, variables: Iterable[tuple[str, str]]) -> Iterator[Use]:
        """A variable that took a secret's place is required if the workflow reaches the secret's file."""
        reached = {self._entry.path, *self._scripts.reached}
        text = "\n".join([self._entry.text, *(self._files[path].text for path in self._scripts.reached)])
        for name, path in variables:
            is_used = path in reached or posixpath.basename(path) in text
            yield Use("variables", name, Guard(Strength.REQUIRED if is_used else Strength.OPTIONAL))

    def _is_guide(self) -> bool:
        """Whether the page adds libraries to the user's own project, which brings its own tools."""
        run = {self._files[path].kind for path, guard in self._entries.guards.items() if guard == Guard()}
        added = {one.package for one in self._page.installs if one.manager == "npm" and not one.is_tool}
        return run <= {"shell"} and any(use.name in added for use in self._page.imports())

    def _is_own(self, use: Use) -> bool:
        """Whether the skill provides the variable or the command."""
        if use.kind == "variables":
            is_computed = f"{use.name}=$(" in self._page.text and not CREDENTIAL.search(use.name)
            return (is_computed or use.name in self._scripts.defined) and not self._page.exports(use.name)
        return use.kind == "programs" and any(use.name == posixpath.basename(path) for path in self._files)

    def _confirmed(self, use: Use, asked: set[str], waived: set[str]) -> Use:
        """Let the page settle what the code leaves open, and waive what it calls optional."""
        page, name = self._page, use.name.lower()
        listed = page.listed.get(name)
        if use.name in waived or (
            not listed.strength if listed else use.kind == "programs" and name in page.waived
        ):
            strength = Strength.OPTIONAL
        elif use.guard.strength != Strength.LIKELY:
            return use
        elif use.kind == "variables":
            strength = Strength.REQUIRED if use.name in asked else Strength.OPTIONAL
        else:
            spellings = {name, *USUAL_NAME.get(name, name).split(" or ")}
            installed = {one.package.lower() for one in page.installs if one.line.guard.strength}
            is_named = listed or name in installed or (use.kind == "programs" and spellings & page.subject)
            is_named = is_named or (name in USUAL_NAME | HOST_PROGRAMS and spellings & page.named)
            strength = Strength.REQUIRED if is_named else Strength.OPTIONAL
        return use._replace(guard=use.guard._replace(strength=strength))

    def _page_programs(self) -> Iterator[Use]:
        """Where the front matter lists the programs, the page adds only its main one as required."""
        limit = Strength.OPTIONAL if self.front_matter.programs else Strength.REQUIRED
        for use in page_programs(self._page, self._main, has_package_json="package.json" in self._files):
            is_skill = f"`{use.name}` skill" in self._page.text and use.name != self._page.name
            if not (use.name == "bash" or is_skill or self._entries.is_own_command(use.name)):
                is_main = use.name == self._main and use.name in USUAL_NAME
                yield use if is_main else use._replace(guard=use.guard.at_most(limit))
