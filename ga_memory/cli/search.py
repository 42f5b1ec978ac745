"""`search`, `get` and `recall`."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import click

from ga_memory.cli.command import App, command
from ga_memory.cli.filters import filter_options
from ga_memory.cli.terminal import Styled
from ga_memory.notes.filters import Filters
from ga_memory.notes.model import DEPTHS, TYPES
from ga_memory.notes.projects import find_project
from ga_memory.search.model import FILE_TYPES

HOSTS = ("ga", "claude-code", "other")


def scope_options(function: Callable[..., object]) -> Callable[..., object]:
    folder = click.Path(exists=True, file_okay=False, path_type=Path)
    project = click.option(
        "--project", type=folder, help="The project whose notes count. Default: the one here."
    )
    session = click.option("--session", default="", metavar="ID", help="The session whose notes count too.")
    return project(session(function))


def host_option(function: Callable[..., object]) -> Callable[..., object]:
    described = "Whom the paths must suit. Default: ga inside GenericAgent's folder, else other."
    return click.option("--host", type=click.Choice(HOSTS), help=described)(function)


def chosen_host(app: App, host: str | None) -> str:
    return host or (
        "ga" if app.home.is_ga and Path.cwd().is_relative_to(app.home.root.resolve()) else "other"
    )


@command(
    "search", example='ga-memory search "connection refused" --since 7d\nga-memory search 发票 --type lesson'
)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--limit", type=click.IntRange(1, 1000), default=10, show_default=True, help="At most this many hits."
)
@filter_options(types=(*TYPES, *FILE_TYPES))
@scope_options
@click.option("--everywhere", is_flag=True, help="Include the notes of other projects and sessions.")
def search(
    app: App,
    query: tuple[str, ...],
    limit: int,
    filters: Filters,
    project: Path | None,
    session: str,
    everywhere: bool,
) -> object:
    """Search every layer, in English or Chinese.

    The query is plain text. Put `--` before one that starts with a dash.
    """
    from ga_memory.search.query import search as find

    here = find_project(app.home, project)
    hits = find(
        app.home, " ".join(query), limit, filters, project=here, session=session, everywhere=everywhere
    )
    for hit in hits:
        marks = [hit.layer, hit.type, f"by {hit.author}" if hit.author else "", (hit.time or "")[:10]]
        marks += [hit.status * (hit.status != "active"), "historical" * hit.historical]
        title = hit.title if not hit.snippet.startswith(hit.title.rstrip("…")) else ""
        app.say(Styled(hit.citation, "cyan"), Styled(f"  [{', '.join(filter(None, marks))}] ", "dim"), title)
        app.say(f"    {hit.snippet}")
    if not hits:
        app.say("Nothing found.")
    return {"results": hits}


def _line_range(ctx: click.Context, param: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    found = re.fullmatch(r"([0-9]{1,9})(?:[-:]([0-9]{1,9}))?", value)
    if not found:
        raise click.BadParameter("give a line or a range, such as 12 or 10-40.")
    return int(found[1]), int(found[2] or found[1])


@command("get", example="ga-memory get latest --depth overview\nga-memory get memory/pdf_sop.md#10-40")
@click.argument("name", metavar="ID")
@click.option(
    "--depth", type=click.Choice(DEPTHS), default="full", show_default=True, help="How much to show."
)
@click.option("--lines", metavar="FIRST-LAST", callback=_line_range, help="Only these lines of the file.")
@scope_options
def get(
    app: App, name: str, depth: str, lines: tuple[int, int] | None, project: Path | None, session: str
) -> object:
    """Read a note, SOP, turn or log, briefly or in full.

    ID is one that search printed, a path with or without #LINE or #FIRST-LAST, an SOP's name, or `latest`.
    """
    from ga_memory.search.reading import get as read

    reading = read(
        app.home, name, depth, lines=lines, project=find_project(app.home, project), session=session
    )
    app.say(reading.text)
    if reading.historical and not app.as_json:
        app.notice("Historical: this may no longer be true.")
    if reading.lines and reading.lines[0] != reading.lines[1] and not app.as_json:
        app.notice(f"Lines {reading.lines[0]}-{reading.lines[1]} of {reading.path}.")
    return reading


@command("recall", example='ga-memory recall "deploy the site with docker"')
@click.argument("text", nargs=-1, required=True)
@host_option
@scope_options
@click.option("--quick", is_flag=True, help="Go by triggers alone and skip the cold layers, as hooks do.")
def recall(
    app: App, text: tuple[str, ...], host: str | None, project: Path | None, session: str, quick: bool
) -> object:
    """Show the few lessons, terms and SOPs that a text triggers."""
    from ga_memory.search import recall as recalling

    here = find_project(app.home, project)
    items = recalling.recall(app.home, " ".join(text), project=here, session=session, quick=quick)
    said = recalling.render(app.home, items, chosen_host(app, host)) or recalling.NOTHING_KNOWN
    app.say(said)
    return {"results": items, "text": said}
