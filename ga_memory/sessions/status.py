"""What `status` says about L4. No archive is opened."""

from __future__ import annotations

from dataclasses import dataclass

from ga_memory.sessions.choosing import Policy, choose, find_logs
from ga_memory.sessions.reading import archive_paths
from ga_memory.store.files import read_optional
from ga_memory.store.home import Home

_ARCHIVER = "compress_session.py"


@dataclass(frozen=True)
class SessionsStatus:
    """`waiting` counts the raw logs that `sessions compress` would take now."""

    archives: int
    archived_bytes: int
    raw_logs: int
    waiting: int
    waiting_bytes: int
    ga_archiver: bool


def sessions_status(home: Home) -> SessionsStatus:
    archives = [path for path in archive_paths(home) if path.is_file()]
    ready, kept = choose(home, find_logs(home, ()), Policy())
    script = read_optional(home.l4 / _ARCHIVER)
    # Any version of our entry names our command; GenericAgent's does not.
    foreign = script is not None and b"ga-memory" not in script
    archived_bytes, waiting_bytes = (
        sum(path.stat().st_size for path in paths) for paths in (archives, ready)
    )
    return SessionsStatus(
        len(archives), archived_bytes, len(ready) + len(kept), len(ready), waiting_bytes, foreign
    )
