"""Commands about the home as a whole."""

from __future__ import annotations

import click

from ga_memory import writing
from ga_memory.cli.command import App, command
from ga_memory.cli.terminal import Styled
from ga_memory.store import undo as undoing
from ga_memory.store.config import defaults, load_config, set_setting
from ga_memory.store.formats import schema
from ga_memory.store.text import counted


@command("init", example="ga-memory --home ~/GenericAgent init", writes=True)
def init(app: App) -> object:
    """Set up a home. GenericAgent's own files are never replaced."""
    written = writing.init(app.home)
    for path in written:
        app.say(path)
    app.say(
        f"Set up {counted(len(written), 'file')}." if written else f"{app.home.root} has all that it needs."
    )
    return {"kind": app.home.kind, "written": written}


@command("config", example="ga-memory config\nga-memory config archive_format 7z", writes=True)
@click.argument("name", type=click.Choice(list(defaults())), required=False)
@click.argument("value", required=False)
def config(app: App, name: str | None, value: str | None) -> object:
    """Show the settings, or change one."""
    changed: dict[str, str | int] = {}
    if name and value is not None:
        changed[name] = int(value) if value.isdecimal() else value
        with writing.writing(app.home, "config") as tx:
            set_setting(tx, name, changed[name])
    settings = {key: now for key, now in (load_config(app.home) | changed).items() if name in (None, key)}
    meanings = schema("config")["properties"]
    app.table((key, str(now), Styled(meanings[key]["description"], "dim")) for key, now in settings.items())
    return {"settings": settings}


@command("log", example="ga-memory log --limit 5")
@click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, help="Show this many changes."
)
@click.option("--all", "everything", is_flag=True, help="Include what hosts recorded in the background.")
def log(app: App, limit: int, everything: bool) -> object:
    """List the latest changes, newest first."""
    changes = [change for change in undoing.history(app.home) if everything or not change.background][:limit]
    if not changes:
        app.say(f"No changes are logged in {app.home.root}.")
    app.table(
        (
            Styled(change.id, "cyan"),
            change.time[:16].replace("T", " "),
            change.command,
            counted(change.files, "file"),
            change.summary + (" (undone)" if change.undone else ""),
        )
        for change in changes
    )
    return {"changes": changes}


@command("undo", example="ga-memory undo", writes=True)
@click.argument("change_id", metavar="[ID]", required=False)
def undo(app: App, change_id: str | None) -> object:
    """Take back the latest change, or the one with this ID.

    Repeat it to go further back. It refuses if one of the files was edited since.
    """
    change = undoing.undo(app.home, change_id)
    app.say(f"Undid `{change.command}`: {change.summary} ({counted(change.files, 'file')}).")
    return {"undone": change}
