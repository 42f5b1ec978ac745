"""What `status` says about the connected hosts."""

from __future__ import annotations

from dataclasses import replace
from datetime import timedelta

from ga_memory.api.status import Attention, Status
from ga_memory.hosts import claude_code, generic_agent
from ga_memory.hosts.connections import connections
from ga_memory.hosts.failures import failure_log, failures
from ga_memory.store.clock import now
from ga_memory.store.errors import GaMemoryError
from ga_memory.store.home import Home
from ga_memory.store.text import counted

_RECENT = timedelta(days=7)


def check_hosts(home: Home, status: Status) -> list[str]:
    """Add what needs attention to the status, and return the hosts that are connected and working."""
    working = []
    try:
        known = connections(home)
    except GaMemoryError as error:
        status.attention.append(Attention("damage", error.message, error.hint))
        known = []
    for connection in known:
        is_ga = connection.host == generic_agent.HOST
        if (
            generic_agent.is_wired(home)
            if is_ga
            else claude_code.is_wired(home, home.locate(connection.file))
        ):
            working.append(connection.host)
        else:
            message = f"{connection.file} no longer calls this ga-memory on this home."
            status.attention.append(Attention("hosts", message, f"`ga-memory connect {connection.host}`"))
    if generic_agent.HOST in working:
        safer = "The scheduler archives through ga-memory, so just never run that script by hand."
        status.attention = [replace(a, hint=safer) if a.topic == "archiver" else a for a in status.attention]
    if recent := [failure for failure in failures(home) if failure.time > (now() - _RECENT).isoformat()]:
        last = recent[-1]
        message = f"{counted(len(recent), 'hook')} failed this week, last {last.event}: {last.message}"
        status.attention.append(
            Attention("hooks", message, f"Read and then delete {home.label(failure_log(home))}.")
        )
    return list(dict.fromkeys(working))
