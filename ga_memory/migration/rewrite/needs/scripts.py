"""What a skill's entry points import, start and read from the environment, followed through its own files."""

from __future__ import annotations

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ga_memory.migration.rewrite.document import SkillFile
from ga_memory.migration.rewrite.needs.catalog import NODE_MODULES, USUAL_NAME
from ga_memory.migration.rewrite.needs.evidence import CREDENTIAL, Guard, Strength, Use, folded
from ga_memory.migration.rewrite.needs.outline import GIVES_UP, Scope, ScriptOutline, outline_of

SCRIPT_NAME = re.compile(r"(?<![\w.-])[\w.-]{1,80}\.(?:py|sh|bash|[mc]?js|m?ts|ps1)\b", re.ASCII)
_MAX_SCRIPT = 300_000  # Larger ones are bundles, which carry their dependencies.
_PROGRAM = r"([a-z][\w.+-]{0,40})"
_VARIABLE = r"([A-Z][A-Z0-9_]{2,60})\b"
_STARTS_PROCESSES = re.compile(r"subprocess|os\.(?:system|popen)|child_process|Bun\.spawn|execa")
_LAUNCH = re.compile(
    r"(?:(?:\b(?:subprocess\.\w+|os\.system|os\.popen|Bun\.spawn\w*)|(?<![\w.])(?:cp\.|child_process\.)?"
    r"(?:spawn|exec)(?:File)?(?:Sync|Async)?)\(\s*\[?"
    r"|\b_?(?:run|sh|call)(?:_?(?:[Cc]md|[Cc]ommand|[Pp]rocess|[Cc]hecked))?\(\s*\["
    r"|(?:cmd|[cC]ommand|CMD)(?:: [\w\[\]]+)? = [\[(]?)"
    rf"""\s*f?["'`](?:/[\w./-]{{1,80}}/)?{_PROGRAM}(?:["'`](?=\s*[,\])])| )"""
)
_PROBE = re.compile(
    rf"""(?:\bwhich\(\s*["']|\b(?:command -v|which|type -[pP]|hash) +["']?){_PROGRAM}"""
    rf"""|["']{_PROGRAM}(?:["'],\s*\[?["']| )--?version"""
)
_FAILED = re.compile(r"\bnot\b|!(?!=)|is None|== *(?:None|null|undefined)|-z ")
_MISSING = re.compile(
    r"""(?:\bnot |!|-z "?\$\{?|(?=\w+ is None))(?:(?:self|this|process\.env)\.)?(\w+)\b(?![.(])"""
)
_READ_VARIABLE = re.compile(
    rf"""(?:environ\[|\.get\((?=["'])|getenv\(|\benv[.\[])\s*["']?{_VARIABLE}"""
    r"""["']?(?:(\]? *=(?!=))|((?:\s*,|[)\]]?\s*(?:or\b|\|\||\?\?))\s*"""
    r"""(?!\s|""|''|None|null)(?=["'`\d]|[A-Z_]{4}))|)"""
)
_THROUGH_HELPER = re.compile(rf"""(?<![\w.])(?!getenv|print)\w+\(["']{_VARIABLE}["']\)""")
_SHELL_VARIABLE = re.compile(rf"\$\{{?{_VARIABLE}(:?\?|:?[-=](?![}}$]))?")
_SHELL_COMMAND = re.compile(
    rf"""(?:(?:\w+=(?:"[^"]*"|[^\s"(]*)|env|exec|nohup|sudo|timeout \S+) +)*{_PROGRAM}(?:\s(?!=)|$)"""
)
_PYTHON_IMPORT = re.compile(r"from (\.*)([\w.]*) import (.*)|import (.*)")
_JS_IMPORT = re.compile(r"""(?:\bfrom|^import|\b(?:require|import)\()\s*["']([@\w.][\w@./:-]*)["']""")
_WHOLE_ENVIRONMENT = re.compile(
    r"""environ\b(?!(?:\.get\(|\[)["'])|getenv\((?!["'])|process\.env\b(?!\.)|\.env["'`]|dotenv"""
)
_SETS_VARIABLE = re.compile(
    rf"""(?m)^[ \t]*(?:os\.environ\[["']|process\.env\.){_VARIABLE}(?:["']\])? *=(?!=)(?!.*\1)"""
    rf"""|(?:environ\.setdefault|putenv)\(["']{_VARIABLE}["'], *["'][^"']"""
)
_DEFINES = re.compile(
    rf"""(?m)^[ \t]*(?:export |const |readonly |local |declare -\w+ )*["']?{_VARIABLE}["']? *[=:](?!=)"""
)
_SAMPLE = re.compile(r"(?i)\.env\b|example|sample|template|test|install|setup")
_ASSIGNED = re.compile(r"(?:const |let |var |self\.|this\.)?(\w+)[^=\n]{0,30}=")
_MODULE_FILE = re.compile(r"([\w-]+)(?:\.[\w-]+)?\.(?:py[cdx]?|so)$")
_WORD = re.compile(r"[A-Za-z_][\w-]*")


@dataclass
class _Unit:
    """A function, or a file's top level: what it uses itself, and the units that it leads to."""

    uses: list[Use] = field(default_factory=list)
    leads_to: list[tuple[str, Guard]] = field(default_factory=list)


class ScriptReader:
    """Functions are told apart by name alone, which is enough to follow guards from caller to callee."""

    def __init__(self, files: Mapping[str, SkillFile], paths: Iterable[str]) -> None:
        """`paths` are those of all the skill's files, compiled modules too."""
        self._files = files
        self._units: dict[str, _Unit] = defaultdict(_Unit)
        self.reached: set[str] = set()
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in files:
            folder, name = posixpath.split(posixpath.splitext(path)[0])
            self._by_stem[posixpath.basename(folder) if name in ("__init__", "index") else name].append(path)
        self._modules = {folded(folder) for path in files for folder in path.split("/")[:-1]}
        self._modules |= {
            folded(found[1]) for path in (*files, *paths) if (found := _MODULE_FILE.search(path))
        }
        self.borrowed: set[str] = set()
        """What is imported after a change to `sys.path`, and so may be a module of the skill's repository."""
        self._functions: dict[str, set[str]] = {}
        self._probed: set[str] = set()
        self._demanded: set[str] = set()

    def uses(self, entries: Mapping[str, Guard]) -> list[Use]:
        """`entries` are the scripts that the page runs, each under the page's own conditions."""
        pending = list(entries.items())
        seen: set[tuple[str, Guard]] = set()
        for path in entries:
            self._read_file(path)
        found = []
        while pending:
            if (step := pending.pop()) in seen:
                continue
            seen.add(step)
            unit, guard = self._units[step[0]], step[1]
            found += [use._replace(guard=use.guard.within(guard)) for use in unit.uses]
            pending += [(name, inner.within(guard)) for name, inner in unit.leads_to if name in self._units]
        # A script that looks for a program and goes on without it has another way.
        spared = self._probed - self._demanded
        return [
            use._replace(guard=use.guard.at_most(Strength.LIKELY)) if use.name in spared else use
            for use in found
        ]

    def _read_file(self, path: str) -> None:
        script = self._files[path]
        if path in self.reached or len(script.text) > _MAX_SCRIPT:
            return
        self.reached.add(path)
        outline = outline_of(script)
        self._functions[path] = outline.functions
        starts_processes = bool(_STARTS_PROCESSES.search(script.text))
        demanded = self._read_checks(script, outline)
        for text, scope in outline.statements:
            unit = self._unit(path, scope)
            guard = scope.guard.at_most(Strength.LIKELY) if scope.caught else scope.guard
            unit.leads_to += [(f"{word}()", guard) for word in set(_WORD.findall(text))]
            if script.kind == "shell":
                unit.uses += _shell_uses(text, guard, script.text, outline, demanded)
                if re.fullmatch(r'(?:source|\.) "?\$\{?\w+\}?"?', text):
                    self._follow_plugins(script, unit, guard)
            else:
                self._read_imports(script, text, scope)
                if starts_processes:
                    unit.uses += [Use("programs", name, guard) for name in _LAUNCH.findall(text)]
                unit.uses += _variables(text, scope.guard, demanded, script.text)
            if "--remote-debugging-port" in text:
                unit.uses.append(Use("programs", "chrome", guard))
            probed = [first or second for first, second in _PROBE.findall(text)]
            if not re.search(r"[\"']: |^(?:print|echo)", text):  # A status report decides nothing.
                self._probed.update(probed)
            if (holder := _ASSIGNED.match(text)) and holder[1] in demanded:
                self._demanded.update(probed)
                unit.uses += [Use("programs", name, guard) for name in probed[:1]]
            if (script.kind == "shell" or starts_processes) and not text.startswith(("echo", "print")):
                for name in SCRIPT_NAME.findall(text):
                    self._follow(script, posixpath.splitext(name)[0], unit, guard, name)

    def _unit(self, path: str, scope: Scope) -> _Unit:
        return self._units[f"{scope.function}()" if scope.function else path]

    def _read_checks(self, script: SkillFile, outline: ScriptOutline) -> set[str]:
        """Note the programs without which the script gives up, and return the words of all such checks."""
        words: set[str] = set()
        for condition, body, scope in outline.checks:
            # An exit inside a further condition does not follow from this one.
            if _FAILED.search(condition) and GIVES_UP.search(re.split(r"(?m)^\s*if\b", body)[0]):
                words.update(_MISSING.findall(condition), re.findall(_VARIABLE, body))
                programs = [first or second for first, second in _PROBE.findall(condition)]
                self._demanded.update(programs, _WORD.findall(body))
                self._unit(script.path, scope).uses += [Use("programs", one, scope.guard) for one in programs]
        return words

    def _read_imports(self, script: SkillFile, text: str, scope: Scope) -> None:
        unit = self._unit(script.path, scope)
        guard = scope.guard.at_most(Strength.OPTIONAL) if scope.caught else scope.guard
        if script.kind == "javascript":
            for source in () if text.startswith("import type") else _JS_IMPORT.findall(text):
                package = "/".join(source.split("/")[: 1 + source.startswith("@")])
                if source.startswith("."):
                    self._follow(script, posixpath.splitext(posixpath.basename(source))[0], unit, guard)
                elif not (":" in source or package in NODE_MODULES or package.startswith("@/")):
                    unit.uses.append(Use("npm_packages", package, guard))
        elif found := _PYTHON_IMPORT.fullmatch(text):
            for module in _imported_modules(found):
                parts = module.split(".")
                if found[1] or self.is_own(parts[0]):
                    for part in parts:
                        self._follow(script, part, unit, guard)
                elif parts[0] not in sys.stdlib_module_names:
                    unit.uses.append(Use("packages", module, guard))
                    if re.search(r"sys\.path\.", script.text.partition(f" {parts[0]}")[0]):
                        self.borrowed.add(parts[0])

    def is_own(self, module: str) -> bool:
        return folded(module) in self._modules

    @cached_property
    def defined(self) -> set[str]:
        """The variables that the skill's own code or settings give a value, and not the environment."""
        names: set[str] = set()
        for path, file in self._files.items():
            if file.kind == "page" or _SAMPLE.search(path) or len(file.text) > _MAX_SCRIPT:
                continue
            names.update(first or second for first, second in _SETS_VARIABLE.findall(file.text))
            if file.kind != "data" or not re.search(r"(?i)\benv|secrets\.", file.text):
                names.update(
                    name
                    for name in _DEFINES.findall(file.text)
                    if not re.search(
                        rf"""(?:\$\{{?|env\.|[(\[]\s*["']){name}\b|[(,]\s*["']{name}["']""", file.text
                    )
                )
        return names

    def _follow_plugins(self, script: SkillFile, unit: _Unit, guard: Guard) -> None:
        """A script that sources a computed path may run any script of the folders that it names."""
        for path in self._files:
            folder, name = posixpath.split(path)
            if folder and f"/{posixpath.basename(folder)}" in script.text:
                self._follow(script, posixpath.splitext(name)[0], unit, guard)
                unit.leads_to += [(f"{function}()", guard) for function in self._functions.get(path, ())]

    def _follow(self, script: SkillFile, stem: str, unit: _Unit, guard: Guard, name: str = "") -> None:
        for path in self._by_stem.get(stem, ()):
            if path.endswith(name) if name else self._files[path].kind == script.kind:
                unit.leads_to.append((path, guard))
                self._read_file(path)


def _imported_modules(statement: re.Match[str]) -> list[str]:
    """`from a import b` gives `a.b`, since `b` may be a module too."""
    listed = (statement[3] or statement[4]).partition(";")[0]
    names = re.findall(r"(?:^|,)[\s(]*([\w.]+)", listed)
    return [f"{statement[2]}.{name}" for name in names or ["*"]] if statement[3] else names


def _variables(text: str, guard: Guard, demanded: set[str], script: str) -> Iterator[Use]:
    """Of `A or B`, the first is the one to set."""
    for name in _THROUGH_HELPER.findall(text):
        if _WHOLE_ENVIRONMENT.search(script):
            yield Use("variables", name, guard.at_most(Strength.LIKELY))
    for number, found in enumerate(_READ_VARIABLE.finditer(text)):
        name, is_written, has_default = found.groups()
        is_from_environment = "env" in text[max(found.start() - 10, 0) : found.start(1)].lower()
        if is_written or not (is_from_environment or _WHOLE_ENVIRONMENT.search(script)):
            continue
        holder = _ASSIGNED.match(text)
        is_demanded = name in demanded or bool(holder and holder[1] in demanded and CREDENTIAL.search(name))
        if has_default or (number and re.search(r"\bor\b|\|\||\?\?", text[: found.start()])):
            yield Use("variables", name, guard.at_most(Strength.OPTIONAL))
        elif is_demanded and CREDENTIAL.search(name):
            # A key is often read in a branch, as the last of several places, and demanded afterwards.
            yield Use("variables", name, guard._replace(strength=Strength(min(guard.strength * 2, 2))))
        elif found[0].startswith("environ[") or (
            holder and CREDENTIAL.search(name) and _is_taken_for_granted(holder[1], text, script)
        ):
            yield Use("variables", name, guard)
        else:
            yield Use("variables", name, guard.at_most(Strength.LIKELY))


def _is_taken_for_granted(holder: str, statement: str, script: str) -> bool:
    """Whether a value has no other source, and is used without ever being tested."""
    tested = rf"(?:\bif\b[^\n]{{0,80}}|\bor |\|\| |!|bool\()\b{holder}\b|\b{holder} (?:\?|&&|\|\||or\b|and\b)"
    has_others = re.search(r"\bor\b|\|\||\?|\{", statement)
    return not (has_others or re.search(tested, script)) and script.count(holder) > 1


def _shell_uses(
    text: str, guard: Guard, script: str, outline: ScriptOutline, demanded: set[str]
) -> Iterator[Use]:
    # A word with an underscore is nearly always a function, from a file that the script sources.
    if (
        (command := _SHELL_COMMAND.match(text))
        and command[1] not in outline.functions
        and "_" not in command[1]
        and (not outline.is_garbled or command[1] in USUAL_NAME or text.startswith("-", command.end()))
    ):
        # Shell scripts do most of their work in branches. One that has another way looks for the program.
        is_plain = guard.strength == Strength.LIKELY and command[1] in USUAL_NAME
        yield Use("programs", command[1], guard._replace(strength=Strength.REQUIRED) if is_plain else guard)
    for name, operator in _SHELL_VARIABLE.findall(text):
        if re.search(
            rf"\b{name}\+?=(?![\"']?\$\{{?{name}\b(?!:?-[^}}$]))|\{{{name}:="
            rf"|\b(?:for|read)\b[^\n$]* {name}\b",
            script,
        ):
            continue
        if operator.endswith("?") or (name in demanded and not operator):
            yield Use("variables", name, guard)
        else:
            yield Use("variables", name, guard.at_most(Strength.OPTIONAL if operator else Strength.LIKELY))
