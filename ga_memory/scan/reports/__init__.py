"""A scan's results as files: SARIF for tools, HTML for people."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from ga_memory.scan.model import Capabilities, Report

VERDICTS = ("block", "warn", "pass")
LIMITS = "A static scan finds known kinds of harm. A pass is no proof that a skill is safe."


def worst_first(reports: Sequence[Report]) -> list[Report]:
    return sorted(reports, key=lambda report: (VERDICTS.index(report.verdict), not report.findings))


def abilities(capabilities: Capabilities) -> dict[str, list[str]]:
    """What a skill can do, under the labels that every report uses."""
    labelled = {
        "Contacts": capabilities.hosts,
        "Runs": capabilities.programs,
        "Files": capabilities.files,
        "Variables": capabilities.variables,
        "Imports": capabilities.packages,
    }
    return {label: values for label, values in labelled.items() if values}


def write_report(
    path: Path,
    reports: Sequence[Report],
    rewrites: Mapping[str, tuple[str, str]] | None = None,
    unscanned: Mapping[str, str] | None = None,
) -> None:
    """Write SARIF if the name ends in `.sarif` or `.sarif.json`, else the HTML page."""
    if path.name.lower().endswith((".sarif", ".sarif.json")):
        from ga_memory.scan.reports.sarif import to_sarif

        text = json.dumps(to_sarif(reports, unscanned), indent=2) + "\n"
    else:
        from ga_memory.scan.reports.html import render

        text = render(reports, rewrites, unscanned)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("utf-8", "backslashreplace"))
