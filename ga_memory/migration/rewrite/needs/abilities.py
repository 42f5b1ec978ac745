"""What a skill expects of the agent's host, where GenericAgent has nothing of the kind."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ga_memory.migration.rewrite.needs.catalog import USUAL_NAME
from ga_memory.migration.rewrite.needs.evidence import Guard, Strength, Use
from ga_memory.migration.rewrite.needs.page import PageReader

HOST_PROGRAMS = {"claude": "Claude Code", "codex": "Codex"}
HOST_PROGRAMS |= dict.fromkeys(("openclaw", "clawdbot", "moltbot"), "OpenClaw")


class _Host(NamedTuple):
    """Patterns for its `name`, the `state` that a skill about it works on, and `tools` that only it has."""

    name: str
    state: str
    tools: str


_HOSTS = {
    "Claude Code": _Host(
        r"Claude Code",
        r"\.claude/(?:settings|projects|plugins|agents|hooks|history)|\.claude\.json|`/(?:compact|cost|context)\b",
        r"\b(?:SendMessage|TeamCreate|TeamDelete)\b|\bCLAUDE_CODE_\w+(?==)",
    ),
    "OpenClaw": _Host(
        r"(?i:openclaw|clawdbot|moltbot)",
        r"(?:openclaw|clawdbot|moltbot)\.json|\.(?:openclaw|clawdbot)\*?/(?:agents|cron|extensions)",
        r"\bsessions_(?:send|list|history)\b",
    ),
    "Codex": _Host(r"Codex", r"CODEX_HOME|\.codex/(?:config|sessions)", r"(?!)"),
}
_HOOK_EVENT = re.compile(
    r"\b(?:(?:Pre|Post)ToolUse|UserPromptSubmit|SessionStart|SessionEnd|PreCompact|SubagentStop|FileChanged)\b"
)
_ABILITIES = {
    "MCP server": re.compile(
        r"\bmcp__\w|\bmcp add\b|MCP[ -]?(?:server|tool|call|服务|工具)"
        r"|(?:[Uu]s(?:e|ing)|via) (?:the|an) (?:\w+ )?MCP\b"
    ),
    "image generator": re.compile(
        r"(?i)image[ _-]generat\w+[ -](?:tool|skill)|\bimage[_-]?gen(?:erate)?\b"
        r"|(?:生图|图[像片]生成) ?(?:工具|技能|skill)"
    ),
}
_KEY = re.compile(r"_(?:KEY|TOKEN|SECRET)\b|API [Kk]ey")
_BUILDS_SERVERS = re.compile(
    r"(?i)(?:creat|build|develop|writ)\w* (?:[\w-]+,? ){0,3}MCP|(?:开发|构建|创建) ?MCP"
)


def _is_about(host: str, page: PageReader, description: str) -> bool:
    """Whether the description names the host, and the skill is called after it or uses a part of it."""
    name = _HOSTS[host].name
    is_namesake = any(HOST_PROGRAMS.get(word) == host for word in page.name_words)
    part = (
        rf"(?i:through|via|using|uses|通过|使用) ?(?:the )?{name}(?:'s| ?的)? ?"
        r"(?:[\w-]+ )?(?:browser|gateway|cron|浏览器)"
    )
    return bool(re.search(name if is_namesake else part, description))


def host_uses(page: PageReader, description: str, fields: dict[str, Any], main: str) -> Iterator[Use]:
    lines = [line for line in page.lines.values() if line.guard.strength]
    text = "\n".join(line.text for line in lines)
    # Where a host keeps a key is no tie to it.
    without_keys = "\n".join(line.text for line in lines if not _KEY.search(line.text))
    if fields.get("hooks") or (re.search(r"(?i)\bhooks?\b|钩子", description) and _HOOK_EVENT.search(text)):
        yield from (Use("hosts", "Claude Code"), Use("abilities", "hooks"))
    for name, host in _HOSTS.items():
        if tools := sorted(set(re.findall(host.tools, text))):
            yield from (Use("hosts", name), *(Use("abilities", tool) for tool in tools))
        elif _is_about(name, page, description) or len(re.findall(host.state, without_keys)) > (
            1 if re.search(host.name, description) else 3
        ):
            yield Use("hosts", name)
    whole = f"{fields.get('allowed-tools', '')}\n{text}"
    if "image" in description.lower():
        whole = re.sub("(?i)generation skill", "image generation skill", whole)
    for ability, pattern in _ABILITIES.items():
        if mentions := len(pattern.findall(whole)):
            # A program's manual speaks of the servers that the program itself calls or offers.
            is_manual = main not in ("", *USUAL_NAME) and not ("mcp__" in whole or "mcp" in page.name_words)
            is_called = (mentions > 1 or "MCP" in description) and not is_manual
            is_needed = ability != "MCP server" or (is_called and not _BUILDS_SERVERS.search(description))
            yield Use("abilities", ability, Guard(Strength.REQUIRED if is_needed else Strength.OPTIONAL))
