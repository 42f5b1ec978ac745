"""Whether a stored skill will work on this machine, and the commands that would install what it lacks."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict

from ga_memory.i18n import tr
from ga_memory.l3_skills.model import CitedSkill, Needs, Readiness, ReadinessVerdict, SkillNeeds, text_files
from ga_memory.l3_skills.provenance import Record, Settled, load_records
from ga_memory.l3_skills.stored_files import current_files
from ga_memory.migration.rewrite.document import SkillFile
from ga_memory.migration.rewrite.needs import find_needs
from ga_memory.migration.rewrite.needs.catalog import PROGRAMS, Program
from ga_memory.migration.syntax import kind_of
from ga_memory.migration.trial.machine import Machine
from ga_memory.migration.trial.settled import with_settled
from ga_memory.store.home import Home
from ga_memory.text.frontmatter import parse_page
from ga_memory.text.plain import Text, decode_or_none

_SYSTEM_MANAGERS = {"Linux": "apt", "macOS": "brew", "Windows": "winget"}
# A skill chose these names. Only a plain name may enter a command: no option, path, address or shell syntax.
_WORD = r"[A-Za-z0-9](?:[\w.+-]{0,80}[A-Za-z0-9])?"  # To apt, a final hyphen means "remove".
_PLAIN_NAMES = {"npm": rf"(?:@{_WORD}/)?{_WORD}", "brew": rf"(?:{_WORD}/{_WORD}/)?{_WORD}"}
_FILE = re.compile(r"(?i)\.(?:whl|zip|tgz|gz|tar|deb|rb|json)$")


def needs_of(home: Home, record: Record) -> SkillNeeds:
    """A record of format 1 does not tell required from optional, so its stored files are read instead."""
    if isinstance(record.needs, SkillNeeds):
        return record.needs
    stored = text_files(current_files(home, record.slug))
    texts = {name: text.text for name, data in stored.items() if (text := decode_or_none(data))}
    parts = [name for name in texts if re.fullmatch(rf"{record.folder}/part\d+\.md", name)]
    pages = [record.distilled.full if record.distilled else record.sop, *parts]
    if pages[0] not in texts:
        return SkillNeeds(**vars(record.needs))
    title, _head, body, *_ = "\n".join(texts.pop(name) for name in pages).split("\n\n", 2) + [""] * 2
    inner = {name.removeprefix(f"{record.folder}/"): text for name, text in texts.items()}
    files = {path: SkillFile(path, kind_of(path, text), Text(text)) for path, text in inner.items()}
    page = SkillFile("SKILL.md", "page", Text(f"{title}\n\n{body}"))
    is_lone_script = record.module in files and len(files) == 1
    # The variables that took the place of secrets are named nowhere else.
    secrets = " ".join(remark.message for remark in record.remarks if remark.kind == "secret")
    return find_needs(
        files[str(record.module)] if is_lone_script else page,
        files,
        parse_page(inner.get("SKILL.md", "")).fields,
        (record.name, record.description),
        [(name, page.path) for name in record.needs.variables if name in secrets],
    )


class Assessor:
    """Judges skills against one machine and the skills that are stored on it."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.machine = Machine(home)
        self.records = load_records(home)
        self._sops = {
            name: f"memory/{record.sop}"
            for record in self.records
            for name in (record.folder_name, record.name)
        }

    def expect(self, name: str, sop: str) -> None:
        """Count a skill that is about to be stored."""
        self._sops.setdefault(name, f"memory/{sop}")

    def __call__(self, record: Record, settled: Settled | None = None) -> Readiness:
        """`settled` takes the place of what the record has."""
        needs, machine = with_settled(needs_of(self._home, record), settled or record.settled), self.machine
        required = needs + needs.by_system.get(machine.system, Needs())
        optional = needs.optional + needs.optional_by_system.get(machine.system, Needs())
        other_systems = {
            system: needs.by_system.get(system, Needs()) + needs.optional_by_system.get(system, Needs())
            for system in sorted({*needs.by_system, *needs.optional_by_system} - {machine.system})
        }
        missing = machine.missing(required, record.folder)
        verdict: ReadinessVerdict
        if missing.hosts:
            verdict, summary = "other-host", tr("tied to {hosts}", hosts=", ".join(missing.hosts))
            summary += f" ({', '.join(missing.abilities)})" * bool(missing.abilities)
        elif missing.names:
            verdict, summary = "needs", tr("needs {names}", names=", ".join(missing.names))
        else:
            verdict, summary = "ready", tr("ready")
        return Readiness(
            verdict=verdict,
            summary=summary,
            required=required,
            missing=missing,
            optional=machine.missing(optional, record.folder),
            other_systems=other_systems,
            commands=[] if missing.systems else self._commands(missing, needs.installers),
            skills=[CitedSkill(name, self._sops.get(name)) for name in needs.skills],
            is_guess=not (settled or record.distilled),
        )

    def _commands(self, missing: Needs, installers: dict[str, dict[str, str]]) -> list[str]:
        """A program's package is never guessed: it is a well-known one, or the one that the skill names."""
        if not (missing.programs or missing.packages or missing.npm_packages):
            return []
        machine = self.machine
        managers = [_SYSTEM_MANAGERS.get(machine.system, ""), "pip", "npm"]
        if machine.system == "Linux":
            managers = managers[not machine.has_program("apt") :] + ["brew"] * machine.has_program("brew")
        wanted: dict[str, list[str]] = defaultdict(list)
        for program in missing.programs:
            known = PROGRAMS.get(program) or PROGRAMS.get(program.split(" or ")[0], Program())
            named = installers.get(program) or installers.get(program.split(" or ")[0], {})
            offers = {manager: [name] for manager, name in named.items()} | known.packages
            if manager := next((manager for manager in managers if manager in offers), ""):
                wanted[manager] += _plain(manager, offers[manager])
        python = self._quoted(str(machine.python))
        if machine.system == "Windows" and python.startswith("'"):
            python = f"& {python}"
        steps = [
            ("sudo apt install", wanted["apt"]),
            ("brew install", wanted["brew"]),
            *(("winget install --exact --id", [name]) for name in wanted["winget"]),
            (f"{python} -m pip install", wanted["pip"] + _plain("pip", _first_choices(missing.packages))),
            ("npm install --global", wanted["npm"]),
            # Node looks upward from a script, so the home's root serves both memory/ and temp/.
            (
                f"npm install --prefix {self._quoted(str(self._home.root))}",
                _plain("npm", _first_choices(missing.npm_packages)),
            ),
        ]
        return [
            " ".join([start, *map(self._quoted, dict.fromkeys(names))]) for start, names in steps if names
        ]

    def _quoted(self, word: str) -> str:
        if self.machine.system != "Windows":
            return shlex.quote(word)
        is_plain = re.fullmatch(r"[\w.:/\\+-]+", word, re.ASCII)
        return word if is_plain else "'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'"


def is_plain_name(kind: str, name: str) -> bool:
    """Whether it may enter a command as a need of this kind."""
    return bool(_plain("npm" if kind == "npm_packages" else "", [name]))


def _first_choices(needs: list[str]) -> list[str]:
    return [need.split(" or ")[0] for need in needs]


def _plain(manager: str, names: list[str]) -> list[str]:
    pattern = re.compile(_PLAIN_NAMES.get(manager, _WORD), re.ASCII)
    return [name for name in names if pattern.fullmatch(name) and not _FILE.search(name)]
