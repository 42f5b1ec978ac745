"""Work out what a skill needs, from what it declares, what its page says and what its entry points do."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from typing import Any

from ga_memory.l3_skills.model import Needs, SkillNeeds
from ga_memory.migration.rewrite.document import SkillFile
from ga_memory.migration.rewrite.needs.abilities import HOST_PROGRAMS
from ga_memory.migration.rewrite.needs.catalog import EVERYWHERE, SHIPPED_WITH, USUAL_NAME
from ga_memory.migration.rewrite.needs.declared import declared_needs
from ga_memory.migration.rewrite.needs.evidence import CREDENTIAL, SYSTEMS, Guard, Kind, Strength, Use, folded
from ga_memory.migration.rewrite.needs.finder import Finder
from ga_memory.shell import SimpleCommand

__all__ = ["declared_needs", "find_needs"]

_MOST = 200
_NAME = re.compile(r"[A-Za-z@][\w@./+ -]{0,100}", re.ASCII)
_SET_ALREADY = re.compile(
    r"(?:XDG|LC|CLAUDE|CODEX|OPENCLAW|HERMES|BASH)_\w+|(?:LOCAL)?APPDATA|HOME|PATH|PWD|SHELL|SKILL_DIR|TE?MP(?:DIR)?"
    r"|USER(?:NAME|PROFILE)?|WINDIR|PROGRAMFILES|E?UID|PPID|OSTYPE|(?:YOUR|MY)_\w+"
)
_SKILL = r"[a-z][a-z0-9]{0,30}(?:-[a-z0-9]{1,30}){0,8}"
_CITED = re.compile(
    rf"[`*](?:{_SKILL}:)?({_SKILL})[`*]+ ?(?:skill\b|技能)|SKILL:?\W{{0,4}}(?:Use )?{_SKILL}:({_SKILL})"
)
_MARKED = re.compile(rf"[`*/$:]({_SKILL})(?![\w/-]|\.\w)")


def find_needs(
    entry: SkillFile,
    files: Mapping[str, SkillFile],
    fields: dict[str, Any],
    subject: tuple[str, str],
    variables: Iterable[tuple[str, str]] = (),
    siblings: Container[str] = (),
    paths: Iterable[str] = (),
) -> SkillNeeds:
    """`subject` is the skill's name and description, and `paths` add the files that are no text.

    `variables` took the place of secrets, each in the file that is given with it.
    """
    finder = Finder(entry, files, fields, subject, paths)
    found = list(finder.found())
    uses = [*finder.declared(), *finder.lifted(variables), *found]
    needs = _sorted_out(uses)
    _offer_choice_of_providers(needs.variables)
    body = entry.body if entry.kind == "page" else ""
    cited = [first or second for first, second in _CITED.findall(body)]
    cited += [name for name in _MARKED.findall(body) if "-" in name and name in siblings]
    programs = {name for required in (needs, *needs.by_system.values()) for name in required.programs}
    systems = finder.front_matter.systems or _only_system(uses)
    return replace(
        needs,
        systems=systems,
        by_system={name: one for name, one in needs.by_system.items() if name in (systems or SYSTEMS)},
        installers=finder.installers(programs),
        skills=[name for name in dict.fromkeys(cited) if name != subject[0]][:_MOST],
    )


def _sorted_out(uses: Iterable[Use]) -> SkillNeeds:
    """Each thing once, under its first spelling and the strongest of its sightings."""
    spelled: dict[tuple[Kind, str], str] = {}
    guards: dict[tuple[Kind, str], list[Guard]] = defaultdict(list)
    for kind, name, guard in filter(None, map(_as_need, uses)):
        choices = (known for (of, _), known in spelled.items() if of == kind and name in known.split(" or "))
        name = next(choices, name)
        if (key := (kind, folded(name))) in spelled or len(spelled) < _MOST:
            spelled.setdefault(key, name)
            guards[key].append(guard)
    needs = SkillNeeds()
    for key, name in spelled.items():
        required = [guard for guard in guards[key] if guard.strength == Strength.REQUIRED]
        systems = {system for guard in required or guards[key] for system in guard.systems}
        anywhere, apart = (needs, needs.by_system) if required else (needs.optional, needs.optional_by_system)
        places = (
            [anywhere] if systems == SYSTEMS else [apart.setdefault(one, Needs()) for one in sorted(systems)]
        )
        for place in places:
            getattr(place, key[0]).append(name)
    return needs


def _as_need(use: Use) -> Use | None:
    """The use under its usual name, unless it is of something that is always there."""
    kind, name, guard = use
    is_required = guard.strength == Strength.REQUIRED
    if kind == "programs":
        name = name.removesuffix(".exe")
        if name in HOST_PROGRAMS and is_required:
            return Use("hosts", HOST_PROGRAMS[name], guard)
        if name == "bash":  # Only Windows lacks it.
            return Use(kind, name, guard.within(Guard(systems=frozenset({"Windows"}))))
        if name not in USUAL_NAME and any(map(_is_everywhere, name.split(" or "))):
            return None
        name = USUAL_NAME.get(name, name)
    elif kind == "variables" and (
        _SET_ALREADY.fullmatch(name) or not (is_required or CREDENTIAL.search(name))
    ):
        return None
    return Use(kind, name, guard) if _NAME.fullmatch(name) else None


def _only_system(uses: Iterable[Use]) -> list[str]:
    """The system whose own programs the skill always runs, if there is just one."""
    always = {use.name for use in uses if use.kind == "programs" and use.guard == Guard()}
    systems = {SHIPPED_WITH[name] for name in always & SHIPPED_WITH.keys()}
    return list(systems) if len(systems) == 1 else []


def _offer_choice_of_providers(variables: list[str]) -> None:
    """A skill that takes the API keys of three or more services lets the user pick one."""
    keys = [name for name in variables if name.endswith("_API_KEY")]
    if len({key.partition("_")[0] for key in keys}) > 2:
        variables[:] = [" or ".join(keys), *(name for name in variables if name not in keys)]


def _is_everywhere(program: str) -> bool:
    """Whether a system that can run it has it already. A path or a file's name is no program to install."""
    is_shipped = program in EVERYWHERE or program in SHIPPED_WITH or SimpleCommand((program,)).is_basic
    return is_shipped or bool(re.search(r"^python\d*$|[./]", program))
