"""`remember`, and the `note` commands that keep, list and change notes."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ga_memory.api.notes import (
    AUTHORS,
    LEDGER_TITLES,
    MAX_CHARACTERS,
    SCOPES,
    TYPES,
    TooLongError,
    as_json,
    catalog_line,
    overview,
    particulars,
)
from ga_memory.cli import note_sharing
from ga_memory.cli.command import App, command
from ga_memory.cli.help import Group
from ga_memory.cli.options import (
    Moment,
    depth_option,
    filter_options,
    place_options,
    project_option,
    together,
)
from ga_memory.cli.terminal import Styled, labelled
from ga_memory.i18n import english, tr, tr_count
from ga_memory.text.plain import decode

if TYPE_CHECKING:
    from ga_memory.api.notes import Saved

note = Group("note", help="Keep notes: decisions, terms, open todos, lessons and preferences.")

_id = click.argument("name", metavar="ID")
_fields = together(
    click.option("--type", type=click.Choice(TYPES), help="Its kind. A new one's default: note."),
    click.option(
        "--by",
        "--author",
        "author",
        type=click.Choice(AUTHORS),
        help="Whose words these are. Default: user at a terminal, else agent.",
    ),
    click.option("--tag", "tags", multiple=True, help="A domain or trigger word. May be repeated."),
    click.option(
        "--scope",
        type=click.Choice(SCOPES),
        help="Where it holds. A new one's default: global, or as --session or --project imply.",
    ),
    click.option("--title", help="Default: the first line."),
    click.option("--purpose", help="What it is kept for."),
    click.option("--source", help="Where it comes from."),
    click.option(
        "--expires",
        type=Moment(ahead=True, day_end=True),
        help="Its last day, or a span from now such as 7d.",
    ),
    place_options,
)


@command(
    "add",
    example='ga-memory note add "Port 5433, not 5432" --type lesson --tag postgres',
    writes=True,
    group=note,
)
@click.argument("text")
@_fields
@click.option("--pin", is_flag=True, help="Show it in every new session.")
@click.option("--supersedes", metavar="ID", help="The note that this one replaces.")
def add(app: App, text: str, project: Path | None, session: str, **fields: Any) -> object:
    """Save a note. TEXT is Markdown; `-` reads it from standard input."""
    implied = {
        "scope": "session" if session else "project" if project else "global",
        "source": "note add",
    }
    fields = implied | _given(app, fields)
    saved = app.memory(project, session).note.add(_read(text), **fields)
    ledger = tr("the human ledger") if saved.note.author == "user" else tr("the agent's ledger")
    outcome = (
        tr("Already in {ledger}", ledger=ledger) if saved.known else tr("Saved in {ledger}", ledger=ledger)
    )
    return _report(app, saved, outcome)


@command("remember", example='ga-memory remember "I am allergic to peanuts."', writes=True)
@click.argument("text")
@click.option("--replaces", metavar="ID", help="The note that this outdates.")
@click.option("--type", type=click.Choice(TYPES), help="Its kind. Default: preference.")
@click.option(
    "--by",
    "author",
    type=click.Choice(AUTHORS),
    help="Who is typing. Default: user at a terminal, else agent.",
)
@click.option(
    "--scope",
    type=click.Choice(["project", "global"]),
    help="Default: global if it is about the person, else the project where it was said.",
)
@project_option
def remember(app: App, text: str, project: Path | None, **fields: Any) -> object:
    """Keep something that the user said.

    From an agent, TEXT must be whole sentences of a recorded turn. Other words are kept as a proposal.
    """
    saved = app.memory(project).remember(_read(text), **_given(app, fields))
    if saved.note.author == "user":
        return _report(
            app, saved, tr("Remembered everywhere") if saved.note.scope == "global" else tr("Remembered here")
        )
    app.notice(
        tr(
            "The user is not on record as saying this in whole sentences. Quote them exactly, or ask the"
            " user to run `ga-memory note approve {id}`.",
            id=saved.note.id,
        )
    )
    return _report(app, saved, tr("Saved as a proposal"))


@command("list", example="ga-memory note list --type todo --since 7d --depth overview", group=note)
@depth_option("catalog")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="At most N notes.")
@filter_options(TYPES)
@place_options
@click.option("--all", is_flag=True, help="Also inactive notes, and those of other projects and sessions.")
def list_(
    app: App, depth: str, limit: int | None, project: Path | None, session: str, **options: Any
) -> object:
    """List the active notes here: the user's first, newest first."""
    found = app.existing_memory(project, session).note.list(**options)
    shown, lines = found[:limit], list[Styled | str]()
    if app.as_json:
        return {"notes": [as_json(item, depth) for item in shown], "total": len(found)}
    for place, item in enumerate(shown):
        if not place or shown[place - 1].author != item.author:
            lines.append(Styled("\n" * bool(place) + tr(LEDGER_TITLES[item.author]) + "\n", "bold"))
        lines.append(f"{(head := catalog_line(item, tr))}\n")
        if depth == "overview":
            lines += [f"  {line}\n" for line in overview(item.text).lines() if not head.endswith(line)]
        elif depth == "full":
            lines += [
                Styled(f"{item.path}#{item.line}; {particulars(item, tr)}\n", "dim"),
                f"{item.text}\n\n",
            ]
    rest = tr("; --limit left out {count:,}", count=len(found) - len(shown)) * (len(shown) < len(found))
    others = tr("; --all looks at the others too") * (not found and not options["all"])
    app.say(
        *lines, Styled(tr("{notes}{rest}.", notes=tr_count(len(found), "note"), rest=rest + others), "dim")
    )
    return {}


@command("edit", example='ga-memory note edit 3f9a1c2e "Port 5434 since May"', writes=True, group=note)
@_id
@click.argument("text", required=False)
@_fields
@click.option("--no-expiry", is_flag=True, help="Remove its expiry.")
def edit(
    app: App, name: str, text: str | None, no_expiry: bool, project: Path | None, session: str, **fields: Any
) -> object:
    """Change a note's text or fields. Tags given replace the old ones.

    With nothing to change, it marks the note as up to date and gives it front matter.
    """
    changes = _given(app, fields | {"text": text and _read(text)})
    if no_expiry:
        changes["expires"] = None
    return _report(app, app.memory(project, session).note.edit(name, **changes), tr("Updated"))


def _step(verb: str, outcome: str, summary: str) -> None:
    """Declare a command that takes only a note's id, and calls the method of its own name."""

    def run(app: App, name: str, project: Path | None, session: str) -> object:
        return _report(app, getattr(app.memory(project, session).note, verb)(name), tr(outcome))

    run.__doc__ = summary
    command(verb, example=f"ga-memory note {verb} 3f9a1c2e", writes=True, group=note)(_id(place_options(run)))


_step("pin", english("Pinned"), "Show a note in every new session's context.")
_step("unpin", english("Not pinned"), "Stop showing a note in every new session.")
_step("done", english("Closed"), "Close an open todo, or withdraw any other note. It stays searchable.")
_step(
    "keep",
    english("Still holds"),
    "Record that a note still holds, whatever the user has said since.",
)
_step(
    "approve",
    english("In the human ledger"),
    "Make an agent's note the user's own. Only the user decides this.",
)
_step("restore", english("Active"), "Bring back a retired, expired, done or superseded note.")


@command("delete", example="ga-memory note delete 3f9a1c2e", writes=True, group=note)
@_id
@place_options
def delete(app: App, name: str, project: Path | None, session: str) -> object:
    """Remove a note, and its words from the daily logs.

    `undo` brings it back. `forget` also reaches recorded turns, and is for good.
    """
    deleted = app.memory(project, session).note.delete(name)
    app.say(tr("Deleted: {note}", note=catalog_line(deleted, tr)))
    return {"id": deleted.id, "path": deleted.path}


def _read(text: str) -> str:
    if text != "-":
        return text
    limit = 4 * MAX_CHARACTERS
    if len(data := sys.stdin.buffer.read(limit + 1)) > limit:
        raise TooLongError
    return decode(data, tr("Standard input")).text


def _given(app: App, fields: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, and who gave them."""
    typist = {"author": "user" if app.interactive else "agent"}
    return typist | {name: value for name, value in fields.items() if value not in (None, ())}


def _report(app: App, saved: Saved, outcome: str) -> object:
    app.say(labelled(outcome, catalog_line(saved.note, tr)))
    for old in saved.superseded:
        app.say(tr("It supersedes {note}", note=catalog_line(old, tr)))
    return as_json(saved.note) | {"known": saved.known, "superseded": [old.id for old in saved.superseded]}


for _command in note_sharing.COMMANDS:
    note.add_command(_command)
