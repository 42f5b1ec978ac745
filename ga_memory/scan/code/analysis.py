"""Take a skill's files through discovery, flow analysis, the rules and bandit."""

from __future__ import annotations

from collections.abc import Sequence

from ga_memory.scan.code import bandit_checks, rules
from ga_memory.scan.code.capabilities import summarize
from ga_memory.scan.code.discovery import sources_in
from ga_memory.scan.code.flow.skill import trace_of
from ga_memory.scan.code.rules.case import Case
from ga_memory.scan.model import Capabilities
from ga_memory.scan.rule import Hit, ScannedFile


def check(files: Sequence[ScannedFile]) -> tuple[list[Hit], Capabilities]:
    sources = [source for file in files for source in sources_in(file)]
    hits: list[Hit] = []
    trace = trace_of(sources, on_parsed=lambda source: hits.extend(bandit_checks.check(source)))
    return hits + rules.judge(Case(trace, files)), summarize(trace)
