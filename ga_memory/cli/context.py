"""`context`."""

from __future__ import annotations

from pathlib import Path

from ga_memory.cli.command import App, command
from ga_memory.cli.search import chosen_host, host_option, scope_options
from ga_memory.notes.projects import find_project


@command("context", example="ga-memory context --host claude-code")
@host_option
@scope_options
def context(app: App, host: str | None, project: Path | None, session: str) -> object:
    """Print what a new session needs to know, within 80 lines."""
    from ga_memory.upkeep.context import session_context

    here = find_project(app.home, project)
    found = session_context(app.home, chosen_host(app, host), project=here, session=session)
    app.say(found.text or "The memory holds nothing for this session yet.")
    return found
