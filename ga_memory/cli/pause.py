"""`pause` and `resume`."""

from __future__ import annotations

import click

from ga_memory.cli.command import App, command
from ga_memory.cli.options import together

_directions = together(
    click.option("--reading", is_flag=True, help="Only reading: search, recall, lists and so on."),
    click.option("--writing", is_flag=True, help="Only the saving of notes, facts and turns."),
)


@command("pause", example="ga-memory pause --writing", writes=True)
@_directions
def pause(app: App, reading: bool, writing: bool) -> object:
    """Stop memory from being read or written, until `resume`.

    `forget`, `note export` and `backup` keep working.
    """
    state = app.memory().pause(reading=reading, writing=writing)
    app.say(state.describe())
    return {"paused": state}


@command("resume", example="ga-memory resume", writes=True)
@_directions
def resume(app: App, reading: bool, writing: bool) -> object:
    """End a pause."""
    state = app.memory().resume(reading=reading, writing=writing)
    app.say(state.describe())
    return {"paused": state}
