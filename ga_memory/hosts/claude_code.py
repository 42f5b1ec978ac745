"""Wire ga-memory into Claude Code: hooks in its settings, and one skill."""

from __future__ import annotations

import json
import os
import re
import shlex
from pathlib import Path

from ga_memory.hosts import connections, json_edit
from ga_memory.hosts.connections import Connection
from ga_memory.store.errors import GaMemoryError
from ga_memory.store.formats import Json
from ga_memory.store.home import Home
from ga_memory.store.text import Text
from ga_memory.store.transaction import Transaction, transaction
from ga_memory.writing import writing

HOST = "claude-code"
_MATCHERS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PostToolUse": "Edit|Write|MultiEdit",
    "Stop": None,
    "PreCompact": None,
}
_TIMEOUT_SECONDS = 10
_OUR_COMMAND = re.compile(r".*ga[-_]memory(\.exe)?'? --home .* hook \w+", re.IGNORECASE)
_EMPTY = Text("{}\n")


def settings_path(scope: str, project: Path) -> Path:
    """`user`, `project` (shared through git) or `local` (this project, for this user alone)."""
    if scope == "user":
        folder = os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"
        return Path(os.path.abspath(os.path.expanduser(folder)), "settings.json")
    return project / ".claude" / ("settings.local.json" if scope == "local" else "settings.json")


def connect(home: Home, settings: Path) -> list[Path]:
    """Returns the files that hold the connection."""
    with writing(home, "connect") as tx:
        connection = connections.find(home, settings) or Connection(HOST, home.label(settings))
        source = _read(tx, settings)
        text = _without_hooks(source.text, connection.created)
        created = [] if tx.exists(settings) else ["file"]
        for event, matcher in _MATCHERS.items():
            for route, key, empty in (([], "hooks", {}), (["hooks"], event, [])):
                if key not in (json.loads(text)["hooks"] if route else json.loads(text)):
                    text = json_edit.append(text, route, empty, key)
                    created.append(key)
            handler = {
                "type": "command",
                "command": f"{_command(home)} hook {event}",
                "timeout": _TIMEOUT_SECONDS,
            }
            text = json_edit.append(
                text, ["hooks", event], ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}
            )
        connection.created = list(dict.fromkeys([*connection.created, *created]))
        connections.install(tx, connection, _skill_path(settings), _skill(home))
        tx.write(settings, source.encode(text))
        connections.save(tx, settings, connection)
        tx.summary = HOST
    return [settings, _skill_path(settings)]


def disconnect(home: Home, settings: Path) -> list[Path]:
    """Returns the files that were changed or removed."""
    with transaction(home, "disconnect") as tx:
        unrecorded = Connection(HOST, home.label(settings), created=["hooks", *_MATCHERS])
        connection = connections.find(home, settings) or unrecorded
        source = _read(tx, settings)
        text = _without_hooks(source.text, connection.created)
        if "file" in connection.created and not json.loads(text):
            tx.delete(settings)
        elif text != source.text:
            tx.write(settings, source.encode(text))
        # A project's shared and local settings have one skill between them.
        neighbours = [home.locate(other.file) for other in connections.connections(home)]
        if not any(other.parent == settings.parent and other != settings for other in neighbours):
            connections.uninstall(tx, connection, _skill_path(settings), _skill(home))
        changed = list(tx.changes)
        connections.save(tx, settings, None)
        tx.summary = HOST
    return changed


def is_wired(home: Home, settings: Path) -> bool:
    """Whether the settings call this installation on this home. After a move they do not."""
    data = Transaction(home, "status").read_text(settings)
    return data is not None and json.dumps(_command(home), ensure_ascii=False)[:-1] in data.text


def _read(tx: Transaction, settings: Path) -> Text:
    source = tx.read_text(settings)
    if source is None or not source.text.strip():
        return _EMPTY
    hint = "Nothing was changed. Correct the file and try again."
    try:
        document = json.loads(source.text)
    except (ValueError, RecursionError) as error:
        raise GaMemoryError(f"{settings} is not valid JSON: {error}.", hint) from None
    hooks = document.get("hooks", {}) if isinstance(document, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in _MATCHERS):
        raise GaMemoryError(f"{settings} does not have the shape of Claude Code's settings.", hint)
    return source


def _without_hooks(text: str, created: list[str]) -> str:
    """Take out our handlers, and those of the containers made for them that hold nothing else."""
    for event in _MATCHERS:
        groups = json.loads(text).get("hooks", {}).get(event)
        for number, group in reversed(list(enumerate(groups or []))):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            ours = [index for index, handler in enumerate(handlers or []) if _is_ours(handler)]
            if ours and len(ours) == len(handlers or []):
                text = json_edit.remove(text, ["hooks", event, number])
                continue
            for index in reversed(ours):
                text = json_edit.remove(text, ["hooks", event, number, "hooks", index])
        if event in created and json.loads(text).get("hooks", {}).get(event) == []:
            text = json_edit.remove(text, ["hooks", event])
    if "hooks" in created and json.loads(text).get("hooks") == {}:
        text = json_edit.remove(text, ["hooks"])
    return text


def _is_ours(handler: Json | object) -> bool:
    return isinstance(handler, dict) and _OUR_COMMAND.fullmatch(str(handler.get("command"))) is not None


def _command(home: Home) -> str:
    # Claude Code runs hooks through a POSIX shell, which on Windows is Git Bash.
    return shlex.join([*connections.own_command(), "--home", home.root.as_posix()])


def _skill_path(settings: Path) -> Path:
    return settings.parent / "skills" / "ga-memory" / "SKILL.md"


def _skill(home: Home) -> str:
    return (
        Path(__file__)
        .with_name("claude_code_skill.md")
        .read_text("utf-8")
        .replace("{command}", _command(home))
    )
