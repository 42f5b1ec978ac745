"""Wire ga-memory into GenericAgent, with one plugin file and no edit to any of its own."""

from __future__ import annotations

from pathlib import Path

from ga_memory.hosts import connections
from ga_memory.hosts.connections import Connection
from ga_memory.store.errors import GaMemoryError
from ga_memory.store.files import read_optional
from ga_memory.store.home import Home
from ga_memory.store.transaction import transaction
from ga_memory.writing import writing

HOST = "ga"


def plugin_path(home: Home) -> Path:
    return home.root / "plugins" / "ga_memory_bridge.py"


def connect(home: Home) -> list[Path]:
    if not home.is_ga:
        raise GaMemoryError(
            f"{home.root} is not a GenericAgent folder.", "Give --home the folder with agentmain.py."
        )
    plugin = plugin_path(home)
    if not plugin.with_name("hooks.py").is_file():
        raise GaMemoryError("This GenericAgent is too old to load plugins.", "Update it, then connect again.")
    with writing(home, "connect") as tx:
        connection = connections.find(home, plugin) or Connection(HOST, home.label(plugin))
        connections.install(tx, connection, plugin, _plugin())
        connections.save(tx, plugin, connection)
        tx.summary = HOST
    return [plugin]


def disconnect(home: Home) -> list[Path]:
    plugin = plugin_path(home)
    with transaction(home, "disconnect") as tx:
        connection = connections.find(home, plugin) or Connection(HOST, home.label(plugin))
        connections.uninstall(tx, connection, plugin, _plugin())
        changed = list(tx.changes)
        connections.save(tx, plugin, None)
        tx.summary = HOST
    return changed


def is_wired(home: Home) -> bool:
    """Whether the plugin is there and calls this installation."""
    return _command_line().encode() in (read_optional(plugin_path(home)) or b"")


def _command_line() -> str:
    return f"COMMAND = {connections.own_command()!r}"


def _plugin() -> str:
    source = Path(__file__).with_name("ga_plugin.py").read_text("utf-8")
    return source.replace('COMMAND = ["ga-memory"]', _command_line())
