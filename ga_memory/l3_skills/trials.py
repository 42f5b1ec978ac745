"""Whether a command used a skill, and whether a trial still says something about it."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from ga_memory.l3_skills.model import Output, text_files
from ga_memory.l3_skills.provenance import Record, TrialRecord, Tried
from ga_memory.shell import SimpleCommand, commands_in_page, simple_commands

TRIAL_LINE = re.compile(r"^(Tried here:|本机试运行:)[^\r\n]*", re.MULTILINE)
_KEPT_TRIALS = 10
_IMPORT = re.compile(
    r"(?:^|;)[ \t]*(?:from +(\w+)[\w.]* +import\b|import +([\w., ]+?)[ \t\r]*(?=$|[;#]))"
    r"""|(?:\brequire\(|\bimport[ (]|\bfrom )["']((?:@[\w.-]+/)?\w[\w.-]*)["'/]""",
    re.MULTILINE,
)
_CHECKS_SYNTAX = re.compile(r"\S+ -m (?:py_compile|compileall|ast) |\w*sh -n |node (?:-c|--check) ")
_NODE_MODULES = ("fs", "path", "os", "util", "url", "http", "https", "crypto", "child_process")


def usage(command: str, files: Mapping[str, Output]) -> tuple[list[str], list[str]]:
    """The skill's files that a command uses, and the programs and packages from its pages.

    Only a step whose failure would fail the command counts. Listing or printing a file does not.
    """
    steps = list(_steps(command))
    inline = "\n".join(text for step in steps for text in (*step.words[1:], step.here_document))
    pages = _Pages(files)
    ran, tools = set[str](), set[str]()
    for step in (step for step in steps if step.decisive):
        if step.is_interpreter:
            modules = _imports(inline) | _modules_run(step)
            scripts = [name for name in files if name.endswith((".py", ".js", ".mjs", ".cjs"))]
            ran.update(name for name in scripts if PurePosixPath(name).stem in modules)
            tools.update(modules & pages.tools)
        is_given, named = pages.give(step), set(_files_named(step, files, in_folder="_sop" in command))
        if is_given and not (named and step.is_interpreter):
            tools.add(step.program)
        if is_given or not (step.is_basic or _leaves_its_files_unrun(step)):
            ran |= named
    return sorted(ran), sorted(tools)


def _steps(command: str) -> Iterator[SimpleCommand]:
    """A shell that is handed a command stands for that command's steps. Only its last one decides."""
    for step in map(SimpleCommand.unwrapped, simple_commands(command)):
        if step.program in ("sh", "bash", "zsh") and step.words[2:] and re.fullmatch(r"-\w*c", step.words[1]):
            yield from _steps(f"set +e; {step.words[2]}") if step.decisive else ()
        else:
            yield step


def _leaves_its_files_unrun(step: SimpleCommand) -> bool:
    """An interpreter may only check a file's syntax, or run inline code that never looks at the file."""
    if not step.is_interpreter:
        return False
    if _CHECKS_SYNTAX.match(" ".join((step.program, *step.words[1:]))):
        return True
    is_inline = step.words[1:2] in (("-c",), ("-e",)) and not step.program.endswith("sh")
    return is_inline and len(step.words) > 3 and not re.search(r"(?i)argv|_sop", step.words[2])


def with_dependencies(names: Iterable[str], files: Mapping[str, Output]) -> list[str]:
    """These files, and the scripts and data that they name, which they are taken to load."""
    texts = text_files({name: output for name, output in files.items() if not _is_page(name)})
    found = list(names)
    for name in found:
        words = set(re.findall(r"[\w-]+", texts.get(name, b"").decode("utf-8", "replace")))
        for other in map(PurePosixPath, sorted(texts.keys() - set(found))):
            if (other.parent.name if other.stem in ("__init__", "index") else other.stem) in words:
                found.append(str(other))
    return found


def recorded_trials(record: Record, files: Mapping[str, Output]) -> list[TrialRecord]:
    """Format 1 kept one command that passed, whatever it ran. It is evidence only if it used the skill."""
    if record.trials or not (tried := record.tried):
        return record.trials
    ran, tools = usage(tried.command, files)
    digests = {name: record.files.get(name, "") for name in with_dependencies(ran, files)}
    evidence = TrialRecord(tried.time, tried.command, tried.sandboxed, True, "", "", digests, tools)
    return [evidence] if ran or tools else []


def with_new_trial(trials: Sequence[TrialRecord], new: TrialRecord) -> list[TrialRecord]:
    """A repeat takes its earlier run's place, lesson included, so that it pushes out no other evidence."""
    others = []
    for earlier in reversed(trials):
        repeat = replace(new, learnt=new.learnt or earlier.learnt)
        if replace(earlier, time=new.time, learnt=earlier.learnt or new.learnt) == repeat:
            new = repeat
        else:
            others.append(earlier)
    return [*reversed(others), new][-_KEPT_TRIALS:]


def standing_trial(trials: Sequence[TrialRecord], files: Mapping[str, Output]) -> Tried | None:
    """The latest trial that passed, has not failed since, and has not lapsed."""
    failed = set()
    for trial in reversed(trials):
        if not trial.passed:
            failed.add(trial.command)
        elif trial.command not in failed and not has_lapsed(trial, files):
            return Tried(trial.time, trial.command, trial.sandboxed)
    return None


def has_lapsed(trial: TrialRecord, files: Mapping[str, Output]) -> bool:
    """Whether a file that it ran has changed, or the skill no longer gives a tool that it used."""
    if any(name not in files or files[name].digest != digest for name, digest in trial.files.items()):
        return True
    return bool(trial.tools) and not set(trial.tools) <= _Pages(files).tools


class _Pages:
    """The commands and imports that a skill's pages show."""

    def __init__(self, files: Mapping[str, Output]) -> None:
        pages = text_files({name: output for name, output in files.items() if _is_page(name)})
        # The line about an earlier trial quotes its command, which the skill's author never gave.
        texts = [TRIAL_LINE.sub("", data.decode("utf-8", "replace")) for data in pages.values()]
        self._commands = [step.unwrapped() for text in texts for _, step in commands_in_page(text)]
        self.tools = {step.program for step in self._commands}
        for step in self._commands:
            self.tools |= _modules_run(step) | _imports("\n".join(step.words) * step.is_interpreter)
        self.tools.update(module for text in texts for module in _imports(text.replace("`", "\n")))

    def give(self, step: SimpleCommand) -> bool:
        """A program that any machine has counts only with the page's arguments. A version shows no use."""
        if step.words[1:] in (("--version",), ("-version",), ("-V",), ("version",)):
            return False
        shown = [one for one in self._commands if one.program == step.program and "/" not in one.words[0]]
        if not (step.is_basic or step.is_interpreter):
            return bool(shown)
        return not step.is_inert and any(one.words[1:] and one.words == step.words for one in shown)


def _files_named(step: SimpleCommand, files: Iterable[str], *, in_folder: bool) -> Iterator[str]:
    """After `cd` into the skill's folder, a path is only the end of a stored one."""
    words = [word.rpartition("=")[2].removeprefix("./") for word in step.words]
    for name in files:
        is_sop = "/" not in name and _is_page(name)
        inside = in_folder and any(name.endswith(f"/{word}") for word in words)
        if not is_sop and (inside or any(f"memory/{name}" in word for word in step.words)):
            yield name


def _imports(code: str) -> set[str]:
    names = {
        name.split()[0].partition(".")[0] if found[2] else name
        for found in _IMPORT.finditer(code)
        for name in (found[1] or found[2] or found[3]).split(",")
        if name.strip()
    }
    return names - sys.stdlib_module_names - set(_NODE_MODULES)


def _modules_run(step: SimpleCommand) -> set[str]:
    pairs = zip(step.words, step.words[1:], strict=False) if step.is_interpreter else ()
    names = {name.partition(".")[0] for flag, name in pairs if flag == "-m"}
    return names - sys.stdlib_module_names - {"pip"}


def _is_page(name: str) -> bool:
    return name.lower().endswith(".md")
