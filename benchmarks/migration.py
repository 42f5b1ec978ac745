"""Migrate collections of skills through the command line; check that they arrive whole, and at what cost.

Usage: python benchmarks/migration.py FOLDER...
"""

from __future__ import annotations

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import GA_MEMORY, Targets, measure
from migration_checks import Stored, faults, read

SCALING_SKILLS = 20


def run(home: Path, *arguments: object) -> tuple[float, list[dict[str, Any]]]:
    cost = measure([*GA_MEMORY, "--home", home, *arguments, "--json"], codes=(0, 1))
    return cost.cpu, json.loads(cost.stdout)["skills"]


def migrated(home: Path, outcome: dict[str, Any]) -> Stored:
    secrets = [remark for remark in outcome["remarks"] if remark["kind"] == "secret"]
    masked = {remark["line"] for remark in secrets if remark["file"].lower() == "skill.md"}
    sop = home / outcome["sop"]
    return Stored(Path(outcome["source"]), sop, sop.with_suffix(""), masked)


def plain_copy(skill: Stored, memory: Path) -> Stored:
    """What a user gets without this tool. The checks must find much of it broken."""
    copy = Stored(skill.source, memory / skill.sop.name, memory / skill.tree.name)
    shutil.copytree(skill.source, copy.tree, symlinks=True)
    shutil.copyfile(skill.entry, copy.sop)
    return copy


def scaling(skills: list[Stored], scratch: Path) -> float:
    """The CPU for ten renamed copies of an even sample of the skills, over that for one."""
    sample = skills[:: max(len(skills) // SCALING_SKILLS, 1)]
    costs = []
    for copies in (1, 10):
        for number in range(copies * len(sample)):
            skill, name = sample[number % len(sample)], f"copy-{number}"
            folder = shutil.copytree(skill.source, scratch / f"x{copies}" / name, symlinks=True)
            text = re.sub(r"(?m)^name:.*", f"name: {name}", read(skill.entry), count=1)
            (folder / skill.entry.name).write_text(text, encoding="utf-8")
        costs.append(run(scratch / f"home-x{copies}", "migrate", scratch / f"x{copies}", "--all")[0])
    return costs[1] / costs[0]


def main(folders: list[Path], scratch: Path) -> None:
    scan_cpu = migrate_cpu = 0.0
    skills: list[Stored] = []
    blocked = failed = 0
    for number, folder in enumerate(folders):
        home = scratch / f"home-{number}"
        scan_cpu += run(scratch / "scanning", "scan", folder)[0]
        cpu, outcomes = run(home, "migrate", folder, "--all")
        migrate_cpu += cpu
        skills += [migrated(home, outcome) for outcome in outcomes if outcome["status"] == "migrated"]
        blocked += sum(outcome["status"] == "blocked" for outcome in outcomes)
        for outcome in outcomes:
            if outcome["status"] not in ("migrated", "blocked"):
                failed += 1
                print(f"{outcome['source']}: {outcome['status']}")
    whole = copied_whole = 0
    for number, skill in enumerate(skills):
        found = faults(skill)
        whole += not found
        copied_whole += not faults(plain_copy(skill, scratch / "copies" / str(number)))
        if found:
            print(f"{skill.source}: {'; '.join(found[:3])}")
    print(f"{len(skills)} migrated, {blocked} blocked, {failed} failed; {whole} whole")
    print(f"CPU: scan {scan_cpu:.1f} s, migrate {migrate_cpu:.1f} s")
    targets = Targets()
    targets.at_least("unblocked skills whole, %", 100 * whole / (len(skills) + failed), 99)
    targets.at_most("plain copies whole, %", 100 * copied_whole / len(skills), 90)
    targets.at_most("CPU of migrate over scan", migrate_cpu / scan_cpu, 2)
    targets.at_most("CPU of ten times the skills", scaling(skills, scratch), 12)
    targets.finish()


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        main([Path(argument).resolve() for argument in sys.argv[1:]], Path(temporary))
