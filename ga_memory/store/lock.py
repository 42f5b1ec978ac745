"""The lock that lets one ga-memory process at a time write to a home."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ga_memory.store.errors import GaMemoryError
from ga_memory.store.files import PRIVATE
from ga_memory.store.home import Home

PATIENCE_SECONDS = 120
_QUIET_SECONDS = 2


class BusyError(GaMemoryError):
    def __init__(self, home: Home) -> None:
        super().__init__(
            f"Another ga-memory command is writing to {home.root}.", "Try again when it has ended."
        )


@contextmanager
def locked(home: Home, *, wait: bool = True) -> Iterator[None]:
    from filelock import FileLock, Timeout

    home.memory.mkdir(parents=True, exist_ok=True)
    home.state.mkdir(mode=0o700, exist_ok=True)
    lock = FileLock(home.state / "lock", mode=PRIVATE)
    try:
        lock.acquire(timeout=_QUIET_SECONDS if wait else 0)
    except Timeout:
        if not wait:
            raise BusyError(home) from None
        home.listener.notice("Waiting for another ga-memory command to finish writing.")
        try:
            lock.acquire(timeout=PATIENCE_SECONDS)
        except Timeout:
            raise BusyError(home) from None
    try:
        yield
    finally:
        lock.release()
