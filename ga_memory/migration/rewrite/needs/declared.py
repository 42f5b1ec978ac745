"""What a skill declares: its front matter in any host's dialect, and its package manifests."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from ga_memory.l3_skills.model import Needs
from ga_memory.text.frontmatter import as_list

_HOSTS = ("openclaw", "clawdbot", "clawdis", "moltbot", "hermes")
_SYSTEMS = {"darwin": "macOS", "macos": "macOS", "linux": "Linux", "win32": "Windows", "windows": "Windows"}
_NAME = re.compile(r"[\w@][\w@./+-]{0,60}", re.ASCII)
_REQUIREMENT = re.compile(r"^([A-Za-z][\w.-]*)(?=[ \t]*(?:[\[<>=!~;#]|\r?$))", re.MULTILINE | re.ASCII)
_TO_FILL_IN = re.compile(
    r"""(?m)^(?:export )?([A-Z][A-Z0-9_]+)=["']?(?:["']?[ \t\r]*(?:#.*)?$|.*(?i:your|xxx|<|\.\.\.|你的).*)"""
)
_MANAGERS = {"brew": "brew", "apt": "apt", "winget": "winget", "node": "npm", "npm": "npm"}
_MANAGERS |= {"uv": "pip", "pip": "pip"}


def declared_needs(fields: dict[str, Any]) -> Needs:
    sections = list(_sections(fields))

    def declared(*keys: str) -> list[str]:
        names = (name for section in sections for key in keys for name in _names(section.get(key)))
        return list(dict.fromkeys(names))

    # One of these is enough, so they count as one need.
    either = [" or ".join(names) for section in sections if (names := _names(section.get("anyBins")))]
    # At the top, `commands` are the skill's own.
    commands = [name for section in sections[1:] for name in _names(section.get("commands"))]
    systems = map(str.lower, declared("os", "platforms"))
    return Needs(
        programs=list(dict.fromkeys(declared("bins") + commands + either)),
        packages=declared("packages", "pip"),
        npm_packages=declared("npm"),
        variables=declared("env", "env_vars", "primaryEnv", "required_environment_variables"),
        systems=list(dict.fromkeys(_SYSTEMS[name] for name in systems if name in _SYSTEMS)),
    )


def declared_installers(fields: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each program, package manager and package in OpenClaw's `install` list."""
    for section in _sections(fields):
        steps = section.get("install")
        for step in steps if isinstance(steps, list) else ():
            if isinstance(step, dict) and (manager := _MANAGERS.get(str(step.get("kind")))):
                package = _names(step.get("formula") or step.get("cask") or step.get("package"))
                yield from ((name, manager, one) for name in _names(step.get("bins")) for one in package[:1])


def settings_to_fill_in(sample: str) -> Iterator[tuple[str, str]]:
    """Each variable that a sample `.env` leaves blank or gives a placeholder, with the comments on it."""
    for passage in re.split(r"\n\s*\n", sample):
        for found in _TO_FILL_IN.finditer(passage):
            yield found[1], " ".join([*re.findall("(?m)^#.*", passage[: found.start()]), found[0]])


def python_requirements(text: str) -> list[str]:
    return _REQUIREMENT.findall(text)


def npm_dependencies(manifest: str) -> list[str]:
    try:
        return _names(list(json.loads(manifest)["dependencies"].keys()))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def declared_commands(path: str, manifest: str) -> dict[str, str]:
    """The commands that the skill's own package installs, each with the stem of the script that it runs."""
    if path.endswith("package.json"):
        listed = "".join(re.findall(r'"bin" *: *\{([^}]*)', manifest))
        return dict(re.findall(r'"([\w-]+)" *: *"(?:[^"]*/)?([\w-]+)', listed))
    if path.endswith(("pyproject.toml", "setup.py", "setup.cfg")):
        return dict(re.findall(r"""([\w-]{1,60}) ?= ?["']?(?:[\w.]*\.)?(\w+):\w""", manifest))
    return {}


def _sections(fields: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The mappings in which one host or another keeps requirements."""
    yield fields
    for key in ("metadata", *_HOSTS, "requires", "prerequisites"):
        if isinstance(fields.get(key), dict):
            yield from _sections(fields[key])


def _names(value: object) -> list[str]:
    if isinstance(value, bool):
        return []
    if isinstance(value, list):
        value = [item.get("name") if isinstance(item, dict) else item for item in value]
    return [name[0] for item in as_list(value) if (name := _NAME.match(item))]
