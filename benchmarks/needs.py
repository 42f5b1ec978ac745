"""Compare the required needs that were found with the labels in needs_labels.json.

    python benchmarks/needs.py SET FOLDER [--home HOME]

FOLDER holds the repositories that the set names, each as OWNER+NAME. Each skill is migrated, which gives
the rules' guess. With --home, the set's skills that were distilled there are judged as they stand.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path

from measure import Targets

from ga_memory import Memory
from ga_memory.l3_skills.model import Needs
from ga_memory.migration.rewrite.needs.abilities import HOST_PROGRAMS
from ga_memory.migration.rewrite.needs.catalog import USUAL_NAME
from ga_memory.migration.trial.readiness import Assessor
from ga_memory.store.home import Home

SAME = {"ability:mcp server": "ability:mcp", "ability:image generator": "ability:image"}
SAME |= {f"program:{name}": f"program:{usual.split()[0]}" for name, usual in USUAL_NAME.items()}
SAME |= {f"program:{command}": f"host:{host.lower()}" for command, host in HOST_PROGRAMS.items()}


def choices(label: str) -> frozenset[str]:
    """`program:a|b` is met by either."""
    kind, _, names = label.lower().replace("_", "-").partition(":")
    return frozenset(SAME.get(one := f"{kind}:{name}", one) for name in names.split("|"))


def compare(needs: Needs, labelled: str) -> tuple[list[str], list[str], list[str]]:
    """The labels that were found, the needs that are extra, and the labels that were missed."""
    kinds = {
        "program": needs.programs,
        "package": needs.packages,
        "npm": needs.npm_packages,
        "variable": needs.variables,
        "host": needs.hosts,  # A host stands for its hooks and tools.
        "ability": [name for name in needs.abilities if f"ability:{name.lower()}" in SAME],
    }
    labels = (f"{kind}:{name.replace(' or ', '|')}" for kind, names in kinds.items() for name in names)
    found = {choices(label): label for label in labels}
    wanted = {choices(label): label for label in labelled.split(", ") if label}
    right = [label for names, label in wanted.items() if any(names & one for one in found)]
    extra = [label for names, label in found.items() if not any(names & one for one in wanted)]
    return right, extra, [label for label in wanted.values() if label not in right]


def required_by(skill: Path) -> Needs:
    with tempfile.TemporaryDirectory() as folder:
        memory = Memory(folder)
        memory.init()
        [outcome] = memory.migrate(str(skill / "SKILL.md"))
        if outcome.status == "blocked":  # Nothing is run, and the home is thrown away.
            [outcome] = memory.migrate(str(skill / "SKILL.md"), accept=[one.id for one in outcome.findings])
        return outcome.readiness.required if outcome.readiness else Needs()


def settled_in(home: Path) -> dict[Path, Needs]:
    assess = Assessor(Home(home, dry_run=True))
    return {Path(one.origin.location): assess(one).required for one in assess.records if one.distilled}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--home", type=Path)
    given = parser.parse_args()
    labels = json.loads(Path(__file__).with_name("needs_labels.json").read_text("utf-8"))["sets"][given.set]
    folders = {(given.folder / skill).resolve(): skill for skill in labels if (given.folder / skill).is_dir()}
    found = settled_in(given.home) if given.home else {path: required_by(path) for path in folders}
    judged = {skill: compare(found[path], labels[skill]) for path, skill in folders.items() if path in found}
    if not judged:
        parser.error("None of the set's skills is there.")
    for skill, (_, extra, missed) in judged.items():
        if extra or missed:
            print(f"{skill}: extra {extra}, missed {missed}")
    right, extra, missed = (sum(map(len, lists)) for lists in zip(*judged.values(), strict=True))
    print(f"{len(judged)} of {len(labels)} skills: {right} needs found, {extra} extra, {missed} missed")
    targets = Targets()
    targets.at_least("Precision", right / (right + extra), 0.85)
    targets.at_least("Recall", right / (right + missed), 0.85)
    targets.finish()


if __name__ == "__main__":
    main()
