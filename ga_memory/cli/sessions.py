"""`sessions`: archive, read and restore conversations (L4)."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from ga_memory.api.sessions import FORMATS
from ga_memory.cli.command import App, Group, command
from ga_memory.cli.importing import import_sessions
from ga_memory.cli.terminal import Styled, in_units
from ga_memory.cli.turns import add
from ga_memory.store.text import counted, decode, shorten, split_lines

if TYPE_CHECKING:
    from ga_memory.sessions.compress import Compressed
    from ga_memory.sessions.conversation import Entry

sessions = Group("sessions", help="Archive, read and restore conversations (L4).")

_PATH = click.Path(path_type=Path)
_FORMAT = click.Choice(FORMATS, case_sensitive=False)
_SPEAKERS = {"user": Styled("User", "green"), "assistant": Styled("Agent", "cyan")}


def _report_errors(app: App, errors: Iterable[str]) -> None:
    for error in dict.fromkeys(errors):
        app.notice(f"Error: {error}")
        app.failed = True


@command("compress", group=sessions, example="ga-memory sessions compress --keep 5 --format 7z", writes=True)
@click.argument("sources", metavar="[LOG_OR_FOLDER]...", nargs=-1, type=_PATH)
@click.option("--format", "kind", type=_FORMAT, help="Default: the month's own format, else the config's.")
@click.option(
    "--keep",
    type=click.IntRange(0),
    default=10,
    show_default=True,
    metavar="N",
    help="Spare the N newest logs.",
)
@click.option(
    "--idle",
    type=click.FloatRange(0),
    default=2,
    show_default=True,
    metavar="HOURS",
    help="Spare logs written since.",
)
@click.option(
    "--min-size",
    type=click.IntRange(0),
    default=4500,
    show_default=True,
    metavar="BYTES",
    help="Spare smaller logs.",
)
@click.option("--to", "folder", type=_PATH, metavar="DIR", help="Put archives and history here, not into L4.")
@click.option(
    "--logs-from",
    type=click.File("rb"),
    metavar="FILE",
    help="Read the logs' paths from a file, one a line; - is stdin.",
)
def compress(
    app: App,
    sources: tuple[Path, ...],
    kind: str | None,
    keep: int,
    idle: float,
    min_size: int,
    folder: Path | None,
    logs_from: BinaryIO | None,
) -> object:
    """Move finished logs into monthly archives, losslessly.

    A log is deleted only after its archived copy was read back and matched. The default source is
    temp/model_responses. A live session's log always stays.
    """
    if logs_from:
        lines = split_lines(decode(logs_from.read(), "The list of logs").text)
        sources += tuple(Path(line.strip()) for line in lines if line.strip())
        if not sources:
            raise click.UsageError("The list of logs is empty.")
    result = app.memory().sessions.compress(
        *sources, format=kind, keep=keep, idle=idle, min_size=min_size, to=folder
    )
    _show_compressed(app, result)
    verb, size = "Would archive" if app.home.dry_run else "Archived", sum(one.size for one in result.archived)
    if result.archived or result.kept:
        logs = counted(len(result.archived), "log")
        app.say(f"{verb} {logs} ({in_units(size)}); {len(result.kept):,} left in place.")
    else:
        app.say(f"There are no logs in {', '.join(map(str, sources or [app.home.raw_logs]))}.")
    _report_errors(app, (one.reason for one in result.failed))
    return result


def _show_compressed(app: App, result: Compressed) -> None:
    """A line for each archive, and one for each reason to stay. `--json` has every log."""
    archives, reasons = defaultdict(list), defaultdict(list)
    for one in result.archived:
        archives[Path(one.archive).name].append(one.session)
    for kept in result.kept:
        reasons["of the error below" if kept.code == "failed" else kept.reason].append(Path(kept.log).name)
    app.table(
        (Styled(name, "cyan"), counted(len(logs), "log"), _some(logs)) for name, logs in archives.items()
    )
    for reason, logs in reasons.items():
        app.say(f"Left in place because {reason}:\n", Styled(f"  {_some(logs, 10)}", "dim"))


def _some(names: list[str], shown: int = 3) -> str:
    return ", ".join(names[:shown]) + f" and {len(names) - shown:,} more" * (len(names) > shown)


@command("restore", group=sessions, example="ga-memory sessions restore 0403_2013-0403_2018", writes=True)
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Restore every archived log.")
@click.option("--to", "folder", type=_PATH, metavar="DIR", help="Default: temp/model_responses.")
def restore(app: App, names: tuple[str, ...], everything: bool, folder: Path | None) -> object:
    """Bring logs back byte for byte, so that /continue finds them.

    NAME is a session's name, its title, its log's name or number, or an id that search printed.
    The archive keeps its copy, and no file is overwritten.
    """
    if bool(names) == everything:
        raise click.UsageError("Give the sessions' names, or --all.")
    result = app.memory().sessions.restore(*names, all=everything, to=folder)
    remarks = {"restored": "", "renamed": "(another log has its name)", "present": "(was there already)"}
    app.table(
        (Styled(one.session, "cyan"), one.path, one.title, remarks[one.status]) for one in result.restored
    )
    brought = sum(one.status != "present" for one in result.restored)
    app.say(f"{'Would restore' if app.home.dry_run else 'Restored'} {counted(brought, 'log')}.")
    _report_errors(app, result.errors)
    return result


@command("list", group=sessions, example="ga-memory sessions list --month 2026-04")
@click.option(
    "--kind", type=click.Choice(["archived", "raw", "recorded"]), help="Only sessions of this kind."
)
@click.option(
    "--month",
    type=click.DateTime(["%Y-%m"]),
    metavar="YYYY-MM",
    help="Only that month's archive, and others last written then.",
)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the N latest.")
def list_(app: App, kind: str | None, month: datetime | None, limit: int | None) -> object:
    """List archived, raw and recorded sessions, oldest first."""
    result = app.memory().sessions.list()
    found = [
        one
        for one in result.sessions
        if kind in (None, one.kind) and (not month or one.month == f"{month:%Y-%m}")
    ]
    found = found[-limit:] if limit else found
    if found:
        rows = (
            (
                Styled(one.name, "cyan"),
                f"{one.time:%Y-%m-%d %H:%M}",
                Path(one.path).name if one.kind == "archived" else one.kind,
                in_units(one.size),
                shorten(f"[{one.title}] {one.first_prompt}" if one.title else one.first_prompt, 60),
            )
            for one in found
        )
        app.table(rows, header=("Session", "Last written", "Where", "Size", "About"))
    else:
        app.say("No session matches." if result.sessions else f"There are no sessions in {app.home.root}.")
    _report_errors(app, result.errors)
    return {"sessions": found, "errors": result.errors}


@command("show", group=sessions, example="ga-memory sessions show 0403_2013 --full")
@click.argument("name")
@click.option("--full", is_flag=True, help="Add the thinking, and whole tool calls and results.")
@click.option("--line", type=click.IntRange(1), default=1, metavar="N", help="Start at this line of the log.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Stop after N entries.")
def show(app: App, name: str, full: bool, line: int, limit: int | None) -> object:
    """Print a session as a conversation, with secrets masked.

    NAME is a session's name, its title, its log's name, number or path, or an id that search printed.
    """
    session, entries = app.memory().sessions.show(name)
    wanted = (entry for entry in entries if entry.line >= line and (full or entry.role != "thinking"))
    app.say(Styled(f"{session.name} {session.title}".strip(), "bold"), Styled(f"  {session.path}", "dim"))
    shown = []
    for entry in itertools.islice(wanted, limit):
        brief = (
            entry
            if full or entry.role not in ("call", "tool")
            else replace(entry, text=shorten(entry.text, 160))
        )
        if app.as_json:
            shown.append(brief)
        else:
            _print_entry(app, brief)
    return {"session": session, "entries": shown}


def _print_entry(app: App, entry: Entry) -> None:
    if speaker := _SPEAKERS.get(entry.role):
        when = f"{entry.time:%Y-%m-%d %H:%M:%S}, " if entry.time else ""
        app.say("\n", speaker, Styled(f"  {when}line {entry.line}", "dim"))
        # Indented, so that quoted text cannot pass for a speaker.
        app.say("  " + entry.text.replace("\n", "\n  "))
    else:
        app.say(Styled(f"  {entry.role}: " + entry.text.replace("\n", "\n    "), "dim"))


@command("verify", group=sessions, example="ga-memory sessions verify 2026-04")
@click.argument("months", metavar="[MONTH]...", nargs=-1)
def verify(app: App, months: tuple[str, ...]) -> object:
    """Read the archives, and check every log in them."""
    result = app.memory().sessions.verify(*months)
    for check in result.archives:
        state = Styled("damaged", "red") if check.problems else Styled("ok", "green")
        weaker = f" ({check.without_digest:,} by checksum only)" if check.without_digest else ""
        app.say(f"{Path(check.archive).name}: ", state, f", {counted(check.sound, 'sound log')}{weaker}")
        for problem in check.problems:
            app.say(f"  {problem}")
    if not result.archives:
        app.say(f"There are no archives in {app.home.l4}.")
    if result.history_only:
        app.say(f"In the history but in no archive: {', '.join(result.history_only)}")
    if not result.ok:
        _report_errors(
            app,
            ["Put back a good copy, or save the sound logs: `ga-memory sessions restore --all --to DIR`."],
        )
    return result


@command("repack", group=sessions, example="ga-memory sessions repack --format 7z", writes=True)
@click.argument("months", metavar="[MONTH]...", nargs=-1)
@click.option("--format", "kind", type=_FORMAT, help="Default: archive_format in the config.")
def repack(app: App, months: tuple[str, ...], kind: str | None) -> object:
    """Convert archives between zip and 7z."""
    result = app.memory().sessions.repack(*months, format=kind)
    app.table(
        (
            Path(one.source).name,
            in_units(one.size_before),
            "->",
            Path(one.archive).name,
            in_units(one.size_after),
        )
        for one in result.repacked
    )
    if not result.repacked and not result.errors:
        app.say(f"There is no archive to convert to {result.format}; --format chooses the format.")
    _report_errors(app, result.errors)
    return result


sessions.add_command(add)
sessions.add_command(import_sessions)
