"""Check migrated skills as they are now, after whatever people and agents did to them."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from ga_memory.home_setup import writing
from ga_memory.i18n import english
from ga_memory.l3_skills.model import Needs, Output, Readiness, text_files
from ga_memory.l3_skills.provenance import Record, named_or_all
from ga_memory.l3_skills.stored_files import current_files, labels
from ga_memory.l3_skills.trials import recorded_trials, standing_trial
from ga_memory.migration.gate import scan_stored
from ga_memory.migration.trial.readiness import Assessor
from ga_memory.migration.trial.soundness import Flaw, find_flaws
from ga_memory.scan.acceptance import accept
from ga_memory.scan.engine import verdict_of
from ga_memory.scan.model import Finding, Verdict
from ga_memory.store.home import Home
from ga_memory.text.plain import counted


@dataclass(frozen=True)
class CheckedSkill:
    """`flaws` fail the check. `inherited` are those that the skill came with, and do not.

    With `trial_lapsed`, the SOP tells of a trial that no longer holds.
    """

    name: str
    slug: str
    sop: str
    ok: bool
    verdict: Verdict
    findings: list[Finding]
    flaws: list[Flaw]
    inherited: list[Flaw]
    missing: Needs
    readiness: Readiness
    edited: list[str]
    trial_lapsed: bool


def check_skills(home: Home, names: Sequence[str], accepting: Collection[str] = ()) -> list[CheckedSkill]:
    """Rescan and check these skills, or all. `accepting` are ids of findings to accept for good."""
    records = list({record.slug: record for record in named_or_all(home, names)}.values())
    trees = [current_files(home, record.slug) for record in records]
    found = scan_stored(
        home, {record.sop: files for record, files in zip(records, trees, strict=True)}, accepting
    )
    if chosen := [finding for findings in found for finding in findings if finding.id in accepting]:
        with writing(home, "skills check") as tx:
            accept(tx, chosen)
            tx.summary = english("accepted {findings}", findings=counted(len(chosen), "finding"))
    assess = Assessor(home)
    return [_checked(home, assess, *skill) for skill in zip(records, trees, found, strict=True)]


def static_check(home: Home, record: Record, files: Mapping[str, Output]) -> list[Flaw]:
    """A deleted page is no flaw while nothing links to it, since condensing an SOP drops its parts."""
    lost = [
        name
        for name in record.files
        if name not in files and (name == record.sop or not name.endswith(".md"))
    ]
    lost = [name for name in lost if not os.path.exists(home.memory / name)]
    missing = [Flaw("missing", name, 0, name, english("The file is gone.")) for name in lost]
    return missing + find_flaws(text_files(files), lambda name: os.path.exists(home.memory / name))


def _checked(
    home: Home, assess: Assessor, record: Record, files: Mapping[str, Output], scanned: list[Finding]
) -> CheckedSkill:
    edited = [name for name, output in files.items() if output.digest != record.files.get(name)]
    findings = []
    for finding in scanned:
        name = finding.file.removeprefix("memory/")
        # An id changes with the file, which the rewrite has touched, so an accepted finding goes by its text.
        accepted = finding.accepted or any(
            earlier.rule == finding.rule and (name not in edited or earlier.evidence == finding.evidence)
            for earlier in record.accepted
        )
        findings.append(replace(finding, accepted=accepted))
    found = static_check(home, record, files)
    flaws = [flaw for flaw in found if flaw.key not in record.flaws]
    verdict, readiness = verdict_of(findings), assess(record)
    return CheckedSkill(
        name=record.name,
        slug=record.slug,
        sop=f"memory/{record.sop}",
        ok=not flaws and verdict != "block",
        verdict=verdict,
        findings=findings,
        flaws=flaws,
        inherited=[flaw for flaw in found if flaw.key in record.flaws],
        missing=readiness.missing,
        readiness=readiness,
        edited=labels(edited),
        trial_lapsed=bool(record.tried)
        and standing_trial(recorded_trials(record, files), files) != record.tried,
    )
