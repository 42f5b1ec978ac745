"""Try a skill with the user's command, on a copy that is laid out as the home would be."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ga_memory.skills import sandbox
from ga_memory.skills.installed import current_files, static_check
from ga_memory.skills.machine import Machine
from ga_memory.skills.model import Needs, Output
from ga_memory.skills.provenance import (
    Record,
    Tried,
    find_record,
    pack_bases,
    plan_record,
    read_bases,
    read_record,
)
from ga_memory.skills.reconcile import bytes_of, mode_of, text_files
from ga_memory.skills.rewrite.head import with_trial
from ga_memory.skills.sandbox import Ran, Trial
from ga_memory.skills.soundness import Flaw
from ga_memory.store.clock import now
from ga_memory.store.errors import ConflictError
from ga_memory.store.files import digest
from ga_memory.store.home import Home
from ga_memory.store.transaction import Transaction
from ga_memory.writing import writing

_CITED_SKILL = re.compile(rb"memory/([^\s/`'\"()]{1,200}?)_sop\b")


@dataclass(frozen=True)
class Attempt:
    """What `skills try` found. Without a command, and in a dry run, `trial` is None."""

    name: str
    slug: str
    passed: bool
    flaws: list[Flaw]
    missing: Needs
    trial: Ran | None


def run_trial(
    home: Home,
    machine: Machine,
    trial: Trial,
    slug: str,
    files: Mapping[str, Output],
    others: Mapping[str, Mapping[str, Output]],
) -> Ran:
    """Stage the skill and the siblings that it cites: those in `others`, by slug, else the installed ones."""
    cited = {os.fsdecode(name) for data in text_files(files).values() for name in _CITED_SKILL.findall(data)}
    staged: dict[str, Output] = {}
    for sibling in sorted(cited - {slug}):
        staged |= others.get(sibling) or current_files(home, sibling)
    with tempfile.TemporaryDirectory(prefix="ga-memory-trial-", ignore_cleanup_errors=True) as folder:
        stage = Path(folder).resolve()
        for name, output in {**staged, **files}.items():
            _stage(stage / "memory" / name, output)
        # GenericAgent's own Python finds modules in memory/, so a trial of one must as well.
        extra = {"PYTHONPATH": str(stage / "memory")} if f"{slug}.py" in files else {}
        hidden = [home.root, home.memory, home.temp]
        ran = sandbox.run(trial, stage, hidden=hidden, python=machine.python, extra=extra)
    if not ran.sandboxed:
        home.listener.notice("The trial was not sandboxed: bubblewrap (bwrap) is missing or cannot run here.")
    return ran


def try_skill(home: Home, name: str, trial: Trial | None) -> Attempt:
    """Try a migrated skill as it is now. A command that passes is noted in its SOP and its record."""
    record, machine = find_record(home, name), Machine(home)
    files = current_files(home, record.slug)
    flaws = static_check(home, record, files)
    ran = run_trial(home, machine, trial, record.slug, files, {}) if trial and not home.dry_run else None
    if ran and ran.passed:
        with writing(home, "skills try") as tx:
            _plan_stamp(tx, record, Tried(now().isoformat(), ran.command, ran.sandboxed))
            tx.summary = f"tried {record.slug}"
    passed = ran.passed if ran else all(flaw.key in record.flaws for flaw in flaws)
    return Attempt(record.name, record.slug, passed, flaws, machine.missing(record.needs), ran)


def stamped(sop: bytes, tried: Tried | None) -> bytes:
    return with_trial(sop.decode("utf-8"), tried.command if tried else None).encode("utf-8", "replace")


def _plan_stamp(tx: Transaction, record: Record, tried: Tried) -> None:
    """The merge base gets the same line as the SOP, so that it does not count as a local edit."""
    path = tx.home.memory / record.sop
    if read_record(tx.home, record.slug) != record:
        raise ConflictError(tx.home.label(path))
    if sop := tx.read_text(path):
        tx.write(path, sop.encode(with_trial(sop.text, tried.command)))
    bases, files = read_bases(tx.home, record, record.files), dict(record.files)
    if record.sop in bases:
        bases[record.sop] = stamped(bases[record.sop], tried)
        files[record.sop] = digest(bases[record.sop])
    plan_record(tx, replace(record, files=files, tried=tried), pack_bases(files, bases))


def _stage(path: Path, output: Output) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes_of(output))
    if mode := mode_of(output):
        path.chmod(mode)
