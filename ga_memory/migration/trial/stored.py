"""Try a migrated skill as it is now, and keep the evidence."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ga_memory.errors import ConflictError
from ga_memory.home_setup import writing
from ga_memory.i18n import english
from ga_memory.l3_skills.model import Needs
from ga_memory.l3_skills.provenance import (
    Record,
    find_record,
    pack_bases,
    plan_record,
    read_bases,
    read_record,
)
from ga_memory.l3_skills.stored_files import current_files
from ga_memory.l3_skills.trials import recorded_trials, standing_trial, with_new_trial
from ga_memory.migration.manage.check import static_check
from ga_memory.migration.rewrite.head import with_trial
from ga_memory.migration.trial.readiness import Assessor
from ga_memory.migration.trial.sandbox import Ran, Trial
from ga_memory.migration.trial.soundness import Flaw
from ga_memory.migration.trial.staging import try_staged
from ga_memory.store.files import digest
from ga_memory.store.home import Home
from ga_memory.store.transaction import Transaction


@dataclass(frozen=True)
class TriedSkill:
    """What `skills try` found. Without a command, and in a dry run, `trial` is None."""

    name: str
    slug: str
    passed: bool
    flaws: list[Flaw]
    missing: Needs
    trial: Ran | None


def try_skill(home: Home, name: str, trial: Trial | None) -> TriedSkill:
    """A command passes only if it succeeds and used the skill. One that used it is kept even if it failed.

    With a command or without, the SOP's head stops telling of a trial that has lapsed.
    """
    record, assess = find_record(home, name), Assessor(home)
    missing = assess(record).missing
    files = current_files(home, record.slug)
    flaws = static_check(home, record, files)
    ran, evidence = None, None
    if trial and not home.dry_run:
        ran, evidence = try_staged(home, assess.machine, trial, record.slug, files, {})
    trials = recorded_trials(record, files)
    trials = with_new_trial(trials, evidence) if evidence else trials
    tried = standing_trial(trials, files)
    if evidence or tried != record.tried:
        with writing(home, "skills try") as tx:
            if read_record(home, record.slug) != record:
                raise ConflictError(f"memory/{record.sop}")
            _plan_stamp(tx, replace(record, trials=trials, tried=tried))
            tx.summary = english("tried {slug}", slug=record.slug)
    passed = ran.counts if ran else all(flaw.key in record.flaws for flaw in flaws)
    return TriedSkill(record.name, record.slug, passed, flaws, missing, ran)


def _plan_stamp(tx: Transaction, record: Record) -> None:
    """The merge base gets the same line as the SOP, so that it does not count as a local edit."""
    bases, files = read_bases(tx.home, record), dict(record.files)
    for name in (record.sop, *([record.distilled.full] if record.distilled else [])):
        if sop := tx.read(tx.home.memory / name):
            tx.write(tx.home.memory / name, with_trial(sop, record.tried))
        if name in bases:
            bases[name] = with_trial(bases[name], record.tried)
            files[name] = digest(bases[name])
    plan_record(tx, replace(record, files=files), pack_bases(bases.values()))
