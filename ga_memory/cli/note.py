"""The `note` commands."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ga_memory.cli.command import App, command
from ga_memory.cli.filters import Moment, filter_options
from ga_memory.cli.terminal import Styled
from ga_memory.notes.depths import catalog_line, overview
from ga_memory.notes.filters import Filters
from ga_memory.notes.model import AUTHORS, DEPTHS, SCOPES, TYPES, Note
from ga_memory.notes.projects import find_project
from ga_memory.store.text import counted, decode

if TYPE_CHECKING:
    from ga_memory.notes.actions import Saved

note = click.Group("note", help="Keep notes: decisions, terms, open loops, lessons and wishes.")

project_option = click.option(
    "--project",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The project's folder. Default: the one that you are in.",
)
_name = click.argument("name", metavar="ID")
_by = click.option(
    "--by", type=click.Choice(AUTHORS), help="Whose words these are. Default: user at a terminal, else agent."
)
_tags = click.option("--tag", "tags", multiple=True, help="A domain or trigger word. May be repeated.")
_title = click.option("--title", help="Default: the first line.")
_purpose = click.option("--purpose", help="What it is kept for.")
_source = click.option("--source", help="Where it comes from.")
_expires = click.option(
    "--expires", type=Moment(ahead=True, day_end=True), help="Its last day, or a span from now such as 7d."
)


@command(
    "add",
    example='ga-memory note add "Port 5433, not 5432" --type lesson --tag postgres',
    writes=True,
    group=note,
)
@click.argument("text")
@click.option("--type", "type", type=click.Choice(TYPES), default="note", show_default=True, help="Its kind.")
@_by
@_tags
@click.option(
    "--scope", type=click.Choice(SCOPES), help="Default: global, or as --session or --project imply."
)
@project_option
@click.option("--session", metavar="ID", help="The session that it comes from.")
@_title
@_purpose
@_source
@_expires
@click.option("--pin", "pinned", is_flag=True, help="Show it in every new session.")
@click.option("--supersedes", metavar="ID", help="The note that this one replaces.")
def add(
    app: App, text: str, by: str | None, project: Path | None, supersedes: str | None, **fields: Any
) -> object:
    """Save a note. TEXT is Markdown; `-` reads it from standard input."""
    from ga_memory.notes.actions import add_note

    scope = fields["scope"] or ("session" if fields["session"] else "project" if project else "global")
    fields |= {"scope": scope, "source": fields["source"] or "note add"}
    draft = Note(
        _read(text),
        author=_author(app, by),
        project=(project or find_project(app.home)) if scope == "project" else None,
        **{name: value for name, value in fields.items() if value},
    )
    saved = add_note(app.home, draft, supersedes=supersedes)
    ledger = "human" if saved.note.author == "user" else "agent's"
    return _report(app, saved, f"{'Already' if saved.known else 'Saved'} in the {ledger} ledger")


@command("list", example="ga-memory note list --type todo --since 7d --depth overview", group=note)
@click.option(
    "--depth", type=click.Choice(DEPTHS), default="catalog", show_default=True, help="How much to show."
)
@filter_options()
@click.option("--session", metavar="ID", default="", help="Only from this session.")
@project_option
@click.option("--all", "everything", is_flag=True, help="Also those out of force, and other projects'.")
@click.option("--limit", type=click.IntRange(1), help="Show at most this many.")
def list_(
    app: App,
    depth: str,
    filters: Filters,
    session: str,
    project: Path | None,
    everything: bool,
    limit: int | None,
) -> object:
    """List the notes in force here: the user's first, newest first."""
    from ga_memory.notes.listing import LEDGER_TITLES, as_json, list_notes, particulars

    here = project or find_project(app.home)
    found = list_notes(app.home, filters, project=here, session=session, everything=everything)
    shown = found[:limit]
    for place, item in enumerate(shown):
        if not place or shown[place - 1].author != item.author:
            app.say(Styled("\n" * bool(place) + LEDGER_TITLES[item.author], "bold"))
        app.say(catalog_line(item))
        if depth == "overview":
            for line in overview(item.text).lines():
                if not catalog_line(item).endswith(line):
                    app.say("  ", line)
        elif depth == "full":
            app.say(Styled(f"{item.path}#{item.line}; {particulars(item)}", "dim"), "\n", item.text, "\n")
    if not found:
        app.say(
            "No notes match." if everything else "No notes in force match; --all looks at the others too."
        )
    elif len(shown) < len(found):
        app.say(f"... and {len(found) - len(shown):,} more.")
    return {"notes": [as_json(item, depth) for item in shown], "total": len(found)}


@command(
    "edit",
    example='ga-memory note edit 3f9a1c2e "Port 5434 since May" --tag postgres',
    writes=True,
    group=note,
)
@_name
@click.argument("text", required=False)
@click.option("--type", "type", type=click.Choice(TYPES), help="Its kind.")
@_by
@_tags
@click.option("--scope", type=click.Choice(SCOPES), help="Where it holds.")
@_title
@_purpose
@_source
@_expires
@click.option("--no-expiry", is_flag=True, help="Remove its expiry.")
def edit(app: App, name: str, text: str | None, by: str | None, no_expiry: bool, **fields: Any) -> object:
    """Change a note's text or fields. Tags given replace the old ones.

    With nothing to change, it marks the note as up to date and gives it front matter.
    """
    from ga_memory.notes.actions import edit_note

    changes = {field: value for field, value in fields.items() if value not in (None, ())}
    changes |= ({} if text is None else {"text": _read(text)}) | ({"expires": None} if no_expiry else {})
    saved = edit_note(app.home, name, changes, by=_author(app, by), here=find_project(app.home))
    return _report(app, saved, "Updated")


@command("pin", example="ga-memory note pin 3f9a1c2e", writes=True, group=note)
@_name
def pin(app: App, name: str) -> object:
    """Show a note in every new session's context."""
    from ga_memory.notes.actions import pin_note

    return _report(app, pin_note(app.home, name, here=find_project(app.home)), "Pinned")


@command("unpin", example="ga-memory note unpin 3f9a1c2e", writes=True, group=note)
@_name
def unpin(app: App, name: str) -> object:
    """Take a note out of the hot set."""
    from ga_memory.notes.actions import pin_note

    return _report(app, pin_note(app.home, name, pinned=False, here=find_project(app.home)), "Not pinned")


@command("done", example="ga-memory note done 3f9a1c2e", writes=True, group=note)
@_name
def done(app: App, name: str) -> object:
    """Close an open loop, or withdraw any other note. It stays searchable."""
    from ga_memory.notes.actions import finish_note

    return _report(app, finish_note(app.home, name, here=find_project(app.home)), "Closed")


@command("approve", example="ga-memory note approve 3f9a1c2e", writes=True, group=note)
@_name
def approve(app: App, name: str) -> object:
    """Make an agent's note the user's own. Agents run this only when the user says so."""
    from ga_memory.notes.actions import approve_note

    return _report(app, approve_note(app.home, name, here=find_project(app.home)), "In the human ledger")


@command("restore", example="ga-memory note restore 3f9a1c2e", writes=True, group=note)
@_name
def restore(app: App, name: str) -> object:
    """Bring back a retired, expired, done or superseded note."""
    from ga_memory.notes.actions import restore_note

    return _report(app, restore_note(app.home, name, here=find_project(app.home)), "In force")


@command("export", example="ga-memory note export my-memory.json", writes=True, group=note)
@click.argument("file", type=click.Path(dir_okay=False), required=False)
def export(app: App, file: str | None) -> object:
    """Hand over every note and recorded turn.

    FILE gets JSON, or Markdown if its name ends in .md. Without FILE they are printed.
    """
    from ga_memory.notes import listing

    target = Path(os.path.abspath(os.path.expanduser(file))) if file else None
    data = listing.export(app.home, find_project(app.home), target)
    if target is None:
        app.say(data.as_markdown().rstrip())
        return data.as_json()
    app.say(
        f"Exported {counted(len(data.notes), 'note')} and {counted(len(data.turns), 'turn')} to {target}."
    )
    return {"file": target, "exported": {"notes": len(data.notes), "turns": len(data.turns)}}


def _read(text: str) -> str:
    return decode(sys.stdin.buffer.read(), "Standard input").text if text == "-" else text


def _author(app: App, by: str | None) -> str:
    return by or ("user" if app.interactive else "agent")


def _report(app: App, saved: Saved, outcome: str) -> object:
    from ga_memory.notes.listing import as_json

    app.say(f"{outcome}: {catalog_line(saved.note)}")
    for old in saved.superseded:
        app.say(f"It supersedes {catalog_line(old)}")
    return as_json(saved.note) | {"known": saved.known, "superseded": [old.id for old in saved.superseded]}
