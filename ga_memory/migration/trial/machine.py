"""What this machine has of the things that skills need. None of them is run to find out."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

from ga_memory.i18n import tr
from ga_memory.l3_skills.model import Needs
from ga_memory.migration.rewrite.needs.catalog import PROGRAMS, USUAL_NAME, Program
from ga_memory.migration.rewrite.needs.evidence import folded
from ga_memory.store.home import Home

_SYSTEM = {"darwin": "macOS", "win32": "Windows", "linux": "Linux"}.get(sys.platform, sys.platform)
_OWN_INTERPRETERS = ("{}/bin/python", "{}/Scripts/python.exe")
# The working folder, which may be a skill's, is taken off the path before anything is imported from it.
_QUESTION = (
    "import sys; paths = sys.path[:] = list(filter(None, sys.path)); "
    "import json; print(json.dumps([sys.executable] + paths))"
)


class Machine:
    """Each answer is looked up once, however many skills ask."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.system = _SYSTEM
        self._which = cache(shutil.which)

    @property
    def python(self) -> Path:
        """The interpreter itself, rather than a version manager's stand-in for it."""
        return Path(self._interpreter[0])

    def _find_python(self) -> Path:
        """GenericAgent's interpreter, as far as it can be told: ours may be in an environment of its own."""
        own = (
            self._home.root / form.format(name) for name in (".venv", "venv") for form in _OWN_INTERPRETERS
        )
        named = (self._which(name) for name in ("python", "python3"))
        # Windows puts a stub on the path that only opens its store.
        usable = (
            path
            for path in (*own, *named)
            if path and os.path.isfile(path) and "WindowsApps" not in str(path)
        )
        return Path(os.path.abspath(next(usable, sys.executable)))

    def has_program(self, name: str) -> bool:
        known = PROGRAMS.get(USUAL_NAME.get(name, name), Program())
        if any(self._which(os.path.expandvars(path)) for path in known.installed_as):
            return True
        # Windows has a `convert` of its own, for file systems.
        return bool(self._which(name)) and (name, self.system) != ("convert", "Windows")

    def has_package(self, name: str) -> bool:
        return folded(name) in self._packages

    def missing(self, needs: Needs, folder: str) -> Needs:
        """`folder` is the skill's, in `memory/`. GenericAgent has none of the abilities that are listed."""

        def lacking(names: list[str], has: Callable[[str], object]) -> list[str]:
            return [need for need in names if not any(map(has, need.split(" or ")))]

        return Needs(
            programs=lacking(needs.programs, self.has_program),
            packages=lacking(needs.packages, self.has_package),
            variables=lacking(needs.variables, os.environ.get),
            systems=[] if self.system in needs.systems else needs.systems,
            npm_packages=lacking(needs.npm_packages, lambda name: self._has_npm_package(name, folder)),
            abilities=needs.abilities,
            hosts=needs.hosts,
        )

    def _has_npm_package(self, name: str, folder: str) -> bool:
        """Node finds a globally installed package only through NODE_PATH."""
        own = self._home.memory / folder
        roots = (own / "scripts", own, self._home.memory, self._home.temp, self._home.root)
        folders = [str(root / "node_modules") for root in (*roots, *self._home.root.parents)]
        folders += filter(None, os.environ.get("NODE_PATH", "").split(os.pathsep))
        return any(os.path.isdir(os.path.join(folder, name)) for folder in folders)

    @cached_property
    def _packages(self) -> set[str]:
        """The names of Python's modules and distributions."""
        folders = filter(os.path.isdir, self._interpreter[1:])
        names = [name for folder in folders for name in os.listdir(folder)]
        return {folded(re.split(ending, name)[0]) for name in names for ending in ("[.-]", r"-\d|\.egg")}

    @cached_property
    def _interpreter(self) -> list[str]:
        """Its executable, and then its import path."""
        python = self._find_python()
        try:
            answer = subprocess.run([python, "-c", _QUESTION], capture_output=True, timeout=20)
            return list(json.loads(answer.stdout))
        except (OSError, ValueError, subprocess.TimeoutExpired):
            self._home.listener.notice(
                tr("{python} does not run, so packages count as missing.", python=python)
            )
            return [str(python)]


def describe(needs: Needs) -> str:
    kinds = {
        tr("programs"): needs.programs,
        tr("packages"): needs.packages,
        tr("npm packages"): needs.npm_packages,
        tr("variables"): needs.variables,
        tr("OS"): needs.systems,
        tr("abilities"): needs.abilities,
        tr("host"): needs.hosts,
    }
    return "; ".join(f"{kind} {', '.join(names)}" for kind, names in kinds.items() if names)
