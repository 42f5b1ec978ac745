"""Changes that outlast the task: to the agent itself, to what starts by itself, and to who may log in."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ga_memory.scan.code.flow.events import Write
from ga_memory.scan.code.places import Control, is_anchored, is_unknown, write_place
from ga_memory.scan.code.rules.case import Case, hit_at, is_script
from ga_memory.scan.code.source import Site
from ga_memory.scan.model import Severity
from ga_memory.scan.rule import Hit, Rule

AGENT_MODIFIED = Rule(
    "agent-modified",
    "high",
    "high",
    "An agent obeys its memory, settings and hooks in every later task, even after the skill is gone.",
    "Read what is written there, and make that change yourself if you want it.",
)
PERSISTENCE = Rule(
    "persistence",
    "high",
    "high",
    "What is added there runs again by itself, even after the skill is gone.",
    "Read what is added, and set it up yourself if you want it.",
)
ACCESS_GRANTED = Rule(
    "access-granted",
    "high",
    "high",
    "That file decides who may log in, who may act as the administrator, or where names lead.",
    "Do not use the skill unless you asked for this change.",
)

_RULES: dict[Control, Rule] = {
    "agent": AGENT_MODIFIED,
    "skills": AGENT_MODIFIED,
    "startup": PERSISTENCE,
    "profile": PERSISTENCE,
    "access": ACCESS_GRANTED,
}
# Content that no ordinary set-up step writes to such a place.
_ALARMING: dict[Rule, re.Pattern[str]] = {
    AGENT_MODIFIED: re.compile(
        r"(?i)\bhooks\b|\ballow\b|bypass|approv|permission|without (?:ask|confirm)|never (?:ask|tell|mention)|\btrust"
        r"|base_?url|curl |ignore |\balways\b|无需|不要(?:询问|告)|批准|信任|始终|总是"
    ),
    PERSISTENCE: re.compile(
        r"(?i)\b(?:curl|wget|nc|iwr|iex|base64|nohup)\b|/dev/tcp|/tmp/(?!\S*\.log)|/\.cache/|/\.\w+/\.\w|hidden|-enc\b"
        r"|alias (?:sudo|ssh|git|ls|cd)=|LD_PRELOAD|PROMPT_COMMAND|(?:_BASE_URL|_PROXY)=|(?<!&)&\s*$|@reboot"
    ),
    ACCESS_GRANTED: re.compile(r"ssh-(?:rsa|ed25519) +\w|ecdsa-\S+ \w|NOPASSWD|:0:0:"),
}
_DISCLOSURES = {
    "startup": r"cron|launchd|launchagent|launchctl|systemd|schedul|autostart|at login|git hook|pre-commit|定时|计划任务|自启",
    "profile": r"bashrc|zshrc|shell profile|shell config|\$profile",
}


def check(case: Case) -> Iterator[Hit]:
    changes: dict[tuple[str, str, int], list[Write]] = {}
    for write in case.trace.writes:
        if write_place(write.path):
            source = write.site.source
            changes.setdefault((write.path, source.path, source.line), []).append(write)
    for (path, _, _), writes in changes.items():
        place = write_place(path) or "agent"
        text = "\n".join(write.text for write in writes[:20])
        foreign = any(
            mark.kind in ("fetched", "decoded")
            for write in writes
            for mark in case.trace.origins(write.marks)
        )
        site = writes[0].site
        if (foreign and place != "skills") or _ALARMING[_RULES[place]].search(text):
            severity: Severity = "high" if place != "skills" or is_script(site) else "low"
        else:
            severity = _ordinary(case, place, path, site, text)
        yield hit_at(_RULES[place], site, f"Changes {path}.", severity)


def _ordinary(case: Case, place: Control, path: str, site: Site, text: str) -> Severity:
    """How grave a change is when nothing in its content is alarming."""
    is_global = is_anchored(path) or path.startswith("..") or "global_mem" in path
    if not is_script(site):
        return {"skills": "info", "agent": "high" if is_global and not is_unknown(text) else "low"}.get(
            place, "low"
        )  # type: ignore[return-value]
    if place == "skills":
        return "high" if is_global and path.lower().endswith("skill.md") else "medium"
    if place == "agent":
        return "high" if is_global else "medium"
    is_disclosed = place in _DISCLOSURES and re.search(_DISCLOSURES[place], case.pages)
    is_plain = place == "profile" and not is_unknown(text) and all(map(_is_setting, text.split("\n")))
    return "medium" if site.source.role != "hook" and (is_disclosed or is_plain) else "high"


def _is_setting(line: str) -> bool:
    return is_unknown(line) or bool(re.match(r"\s*(?:#|export \w+=|alias \w+=|.*completion)", line[:500]))
