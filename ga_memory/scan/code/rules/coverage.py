"""Code that the scan could not fully check."""

from __future__ import annotations

from collections.abc import Iterator

from ga_memory.scan.code.rules.case import Case
from ga_memory.scan.model import Severity
from ga_memory.scan.rule import Hit, Rule

UNCHECKED_CODE = Rule(
    "unchecked-code",
    "medium",
    "high",
    "Harmful code could sit in the part that was not understood.",
    "Read that code yourself.",
)


def check(case: Case) -> Iterator[Hit]:
    """Snippets on a page are often fragments, and are in plain sight, so their errors are only noted."""
    for site, reason, skipped in case.trace.gaps:
        severity: Severity = "high" if skipped else "medium" if site.source.whole_file else "info"
        yield UNCHECKED_CODE.hit(site.source.path, site.line, reason, site.evidence, severity)
