"""`note share`, `trust`, `adopt` and `export`: notes that go to, or come from, somewhere else."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ga_memory.api.part import as_path
from ga_memory.cli.command import App, command
from ga_memory.cli.options import place_options, project_option
from ga_memory.cli.terminal import Styled, labelled
from ga_memory.i18n import tr, tr_count
from ga_memory.text.plain import split_lines

if TYPE_CHECKING:
    from ga_memory.api.notes import ReviewedNote


@command("share", example="ga-memory note share 3f9a1c2e", writes=True)
@click.argument("name", metavar="ID")
@place_options
def share(app: App, name: str, project: Path | None, session: str) -> object:
    """Copy a note into the checkout, for whoever clones it."""
    path = app.memory(project, session).note.share(name)
    app.say(tr("Shared as {path}. Commit that file; others use it after `ga-memory note trust`.", path=path))
    return {"path": path}


@command("trust", example="ga-memory note trust --dry-run\nga-memory note trust", writes=True)
@click.option("--yes", "-y", is_flag=True, help="Do not ask at a terminal.")
@click.option("--accept", multiple=True, metavar="ID", help="Overlook this finding. May be repeated.")
@project_option
def trust(app: App, yes: bool, accept: tuple[str, ...], project: Path | None) -> object:
    """Show and scan the notes that came with this repository, and use them.

    Only the user decides this. Trust is by content, so a note that changes needs it again.
    """

    def confirm(reviewed: list[ReviewedNote]) -> bool:
        for one in reviewed:
            _show_reviewed(app, one)
        needs_answer = app.interactive and not yes and not app.home.dry_run
        passed = any(one.verdict != "block" for one in reviewed)
        return not (needs_answer and passed) or app.confirm(tr("Trust the notes that are not blocked?"))

    reviewed = app.memory(project).note.trust(accept=accept, confirm=confirm)
    trusted, blocked = sum(one.trusted for one in reviewed), sum(one.verdict == "block" for one in reviewed)
    app.say(
        tr("Trusted: {trusted}. Blocked: {blocked}.", trusted=trusted, blocked=blocked)
        if reviewed
        else tr("No note here is waiting for trust.")
    )
    if any(one.verdict == "block" and one.findings for one in reviewed):
        app.notice(tr("If a finding is harmless, run this again with --accept and its id."))
    app.failed = bool(blocked)
    return {"notes": [_reviewed_json(one) for one in reviewed], "trusted": trusted, "blocked": blocked}


def _show_reviewed(app: App, one: ReviewedNote) -> None:
    app.say(Styled(labelled(str(one.path), tr(one.verdict)), "red" if one.verdict == "block" else "bold"))
    # In a pipe the reader may be an agent, which must not get a blocked note.
    if one.note and (one.verdict != "block" or app.interactive):
        titled = [] if one.note.title.rstrip("…") in one.note.text else [one.note.title]
        app.say(*(f"  | {line}\n" for line in [*titled, *split_lines(one.note.text)]))
    for finding in one.findings:
        app.say(
            tr(
                "  {severity} {rule}, line {line} (id {id}): {why}",
                severity=tr(finding.severity),
                rule=finding.rule,
                line=finding.line,
                id=finding.id,
                why=tr(finding.why),
            )
        )
    if one.problem:
        app.say(f"  {one.problem}")


def _reviewed_json(one: ReviewedNote) -> dict[str, object]:
    shown = one.note if one.verdict != "block" else None
    fields = ("id", "rule", "severity", "line", "why", "accepted")
    return {
        "path": one.path,
        "verdict": one.verdict,
        "trusted": one.trusted,
        "id": shown and shown.id,
        "text": shown and shown.text,
        "findings": [{name: getattr(finding, name) for name in fields} for finding in one.findings],
        "problem": one.problem,
    }


@command("adopt", example="ga-memory note adopt /old/disk/garden", writes=True)
@click.argument("folder", type=click.Path(path_type=Path))
@project_option
def adopt(app: App, folder: Path, project: Path | None) -> object:
    """Give this project the memory of the one that was, or is, in FOLDER.

    Use it after restoring a backup on another machine, or to let two clones share their notes.
    """
    count = app.memory(project).note.adopt(folder)
    app.say(
        tr(
            "This project now also has the memory of {folder}: {notes}.",
            folder=folder,
            notes=tr_count(count, "note"),
        )
    )
    return {"notes": count}


@command("export", example="ga-memory note export my-memory.json", writes=True)
@click.argument("file", type=click.Path(dir_okay=False), required=False)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@project_option
def export(app: App, file: str | None, force: bool, project: Path | None) -> object:
    """Hand over every note and recorded turn.

    FILE gets JSON, or Markdown if its name ends in .md. Without FILE they are printed.
    """
    data = app.existing_memory(project).note.export(file, force=force)
    if not file:
        app.say(data.as_markdown().rstrip())
        return data.as_json()
    app.say(
        tr(
            "Exported {notes} and {turns} to {file}.",
            notes=tr_count(len(data.notes), "note"),
            turns=tr_count(len(data.turns), "turn"),
            file=file,
        )
    )
    return {"path": as_path(file), "exported": {"notes": len(data.notes), "turns": len(data.turns)}}


COMMANDS = (share, trust, adopt, export)
