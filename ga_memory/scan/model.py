"""What a scan takes and gives. Rules produce findings; the verdict follows from the worst one."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["info", "low", "medium", "high", "critical"]
Confidence = Literal["low", "medium", "high"]
Verdict = Literal["pass", "warn", "block"]
SEVERITIES: tuple[Severity, ...] = ("info", "low", "medium", "high", "critical")


@dataclass(frozen=True)
class Finding:
    """One observation. `id` is what `--accept` takes: it changes when the file's content does."""

    id: str
    rule: str
    severity: Severity
    confidence: Confidence
    file: str
    line: int
    message: str
    evidence: str
    why: str
    advice: str
    accepted: bool = False


@dataclass(frozen=True)
class Capabilities:
    """What a skill can do, at a glance. `packages` are the third-party modules that its code imports."""

    hosts: list[str] = field(default_factory=list)
    programs: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    """One skill's scan. `findings` are the ones shown by default, worst first; `hidden` are the noise."""

    name: str
    source: str
    verdict: Verdict
    findings: list[Finding]
    capabilities: Capabilities
    hidden: list[Finding] = field(default_factory=list, repr=False)
