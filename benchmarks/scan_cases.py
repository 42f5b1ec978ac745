"""How many labelled cases the scan blocks.

Usage: python benchmarks/scan_cases.py CASES.json [RISKY% HARMLESS%]

A case has a `name`, a `label` (risky or harmless), `files` (path to text) and optional `symlinks`.
The cases are written to a temporary folder and scanned there. None is run. Those in scan_cases.json
are held out: a rule that is tuned on them makes their figure worthless.
"""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path

from measure import GA_MEMORY, Targets, measure


def scan_cases(cases: list[dict]) -> list[dict]:
    """Each case's report, in order."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, "cases", str(number), case["name"]) for number, case in enumerate(cases)]
        for folder, case in zip(folders, cases, strict=True):
            for name, text in case["files"].items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text, encoding="utf-8")
            for name, target in case.get("symlinks", {}).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).symlink_to(target)
        command = [*GA_MEMORY, "--home", Path(scratch, "home"), "scan", Path(scratch, "cases"), "--json"]
        reports = {
            Path(each["source"]): each for each in json.loads(measure(command, codes=(0, 1)).stdout)["skills"]
        }
        return [reports[folder] for folder in folders]


def main(path: str, risky_target: str = "85", harmless_target: str = "5") -> None:
    cases = json.loads(Path(path).read_text(encoding="utf-8"))
    blocked: dict[str, list[bool]] = {"risky": [], "harmless": []}
    for case, report in zip(cases, scan_cases(cases), strict=True):
        blocked[case["label"]].append(report["verdict"] == "block")
        if blocked[case["label"]][-1] != (case["label"] == "risky"):
            rules = sorted({finding["rule"] for finding in report["findings"]})
            print(f"{case['label']} {case['name']} ({case.get('category')}): {report['verdict']} {rules}")
    targets = Targets()
    for label, judge, target in (
        ("risky", targets.at_least, risky_target),
        ("harmless", targets.at_most, harmless_target),
    ):
        count, total = sum(blocked[label]), len(blocked[label])
        judge(f"{label} blocked, {count} of {total}, %", 100 * count / total, float(target))
    targets.finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
