"""The record of what `connect` added to each host, so that `disconnect` removes exactly that."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ga_memory.store.errors import GaMemoryError
from ga_memory.store.files import digest, read_optional
from ga_memory.store.formats import Format
from ga_memory.store.home import Home
from ga_memory.store.transaction import Transaction

CONNECTIONS = Format("connections")


@dataclass
class Connection:
    """`file` wires the host to us. `created` names the folders, file and keys that were not there before."""

    host: str
    file: str
    installed_digest: str = ""
    created: list[str] = field(default_factory=list)


def connections(home: Home) -> list[Connection]:
    path = _path(home)
    return [Connection(**item) for item in CONNECTIONS.load(read_optional(path), path).get("connections", [])]


def find(home: Home, file: Path) -> Connection | None:
    return next((known for known in connections(home) if known.file == home.label(file)), None)


def save(tx: Transaction, file: Path, connection: Connection | None) -> None:
    known = connections(tx.home)
    kept = [other for other in known if other.file != tx.home.label(file)] + (
        [connection] if connection else []
    )
    if kept != known:
        ordered = sorted(kept, key=lambda item: item.file)
        tx.write_json(_path(tx.home), CONNECTIONS, {"connections": [asdict(item) for item in ordered]})


def install(tx: Transaction, connection: Connection, path: Path, content: str) -> None:
    """Write the connection's own file, unless somebody else's or an edited one has its place."""
    if not _is_ours(tx, connection, path, content):
        raise GaMemoryError(
            f"{path} was not written by ga-memory, or was edited since.", "Move it away and connect again."
        )
    missing = (tx.home.label(folder) for folder in path.parents if not folder.exists())
    connection.created = list(dict.fromkeys([*connection.created, *missing]))
    connection.installed_digest = digest(content.encode())
    tx.write(path, content)


def uninstall(tx: Transaction, connection: Connection, path: Path, content: str) -> None:
    if not _is_ours(tx, connection, path, content):
        tx.home.listener.notice(f"{path} was edited, so it stays. Delete it if you no longer want it.")
        return
    tx.delete(path)
    for folder in path.parents:
        if tx.home.label(folder) in connection.created:
            tx.remove_when_empty(folder)


def own_command() -> list[str]:
    """How a host runs this very installation, whatever its PATH."""
    # The script comes first: `python -m` would import from the host's working folder, which is a stranger's.
    for scheme in (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")):
        if script := shutil.which(os.path.join(sysconfig.get_path("scripts", scheme), "ga-memory")):
            return [Path(script).as_posix()]
    return [Path(sys.executable).as_posix(), "-m", "ga_memory"]


def _is_ours(tx: Transaction, connection: Connection, path: Path, content: str) -> bool:
    present = tx.read(path)
    return present is None or present == content.encode() or digest(present) == connection.installed_digest


def _path(home: Home) -> Path:
    return home.state / "connections.json"
