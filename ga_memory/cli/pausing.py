"""Stop and restart the reading and writing of memory."""

from __future__ import annotations

import click

from ga_memory.cli.command import App, command
from ga_memory.store.pause import set_pause

_reading = click.option("--reading", "--read", is_flag=True, help="Only search, get, recall and context.")
_writing = click.option("--writing", "--write", is_flag=True, help="Only the saving of notes and turns.")


@command("pause", example="ga-memory pause --writing", writes=True)
@_reading
@_writing
def pause(app: App, reading: bool, writing: bool) -> object:
    """Stop memory from being read or written, until `resume`.

    `forget` and `note export` keep working.
    """
    return _switch(app, reading, writing, stop=True)


@command("resume", example="ga-memory resume", writes=True)
@_reading
@_writing
def resume(app: App, reading: bool, writing: bool) -> object:
    """End a pause."""
    return _switch(app, reading, writing, stop=False)


def _switch(app: App, reading: bool, writing: bool, *, stop: bool) -> object:
    both = reading == writing
    state = set_pause(
        app.home, reading=stop if both or reading else None, writing=stop if both or writing else None
    )
    app.say(state.describe())
    return {"paused": state}
