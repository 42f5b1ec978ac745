"""`skills distill`."""

from __future__ import annotations

import shlex
from collections import Counter
from typing import TYPE_CHECKING, BinaryIO

import click

from ga_memory.cli.command import App, command
from ga_memory.cli.terminal import Styled, tally
from ga_memory.i18n import tr, translated
from ga_memory.text.plain import decode

if TYPE_CHECKING:
    from ga_memory.api.distill import Distillation

_LONGEST_DRAFT = 1 << 20
_FAULTS_IN_A_BATCH = 3
_COLOURS = {"distilled": "green", "reverted": "green", "unchanged": "dim", "pending": "yellow"}


@command(
    "distill",
    writes=True,
    example="ga-memory skills distill pdf\nga-memory skills distill pdf --from draft.md\n"
    "ga-memory skills distill --all\nga-memory skills distill --session 0412_0930-0412_1015 --name deploy",
)
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--from", "file", type=click.File("rb"), help="Check this draft (- for stdin) and store it.")
@click.option("--all", "everything", is_flag=True, help="Every skill that is not distilled, or is stale.")
@click.option("--auto", is_flag=True, help="Have your chat model write, as for several skills.")
@click.option("--revert", is_flag=True, help="Make the full text the SOP again.")
@click.option("--session", metavar="ID", help="Make a new SOP of what worked in this session.")
@click.option("--name", metavar="NAME", help="The name of the SOP that --session makes.")
def distill(
    app: App,
    names: tuple[str, ...],
    file: BinaryIO | None,
    everything: bool,
    auto: bool,
    revert: bool,
    session: str | None,
    name: str | None,
) -> object:
    """Condense a skill or a session into a short SOP. A model writes; this checks and stores.

    With one NAME, it prints the brief for whoever writes. With several, or --all, the chat model that
    `config` names writes them.
    """
    if bool(session) != bool(name):
        raise click.UsageError(tr("--session and --name go together."))
    if [bool(names), everything, bool(session)].count(True) != 1:
        raise click.UsageError(tr("Name the skills, or give --all, or give --session."))
    results = app.memory().skills.distill(
        *names,
        draft=decode(file.read(_LONGEST_DRAFT), tr("The draft")).text if file else None,
        all=everything,
        auto=auto,
        revert=revert,
        session=session,
        name=name,
        confirm=app.confirm if app.interactive else None,
    )
    subject = ["--session", session, "--name", name] if session and name else []
    context = click.get_current_context()
    home = ["--home", str(app.home.root)] * any(
        one.params.get("home") for one in (context, context.find_root())
    )
    for result in results:
        if result.status == "brief":
            app.say(result.brief)
            app.say(
                tr(
                    "Hand it in with: ga-memory skills distill {subject} --from FILE",
                    subject=shlex.join([*(subject or [result.slug]), *home])
                    if subject or home
                    else result.slug,
                )
            )
        elif result.status != "unchanged" or names:
            _show(app, result, _FAULTS_IN_A_BATCH if len(results) > 1 else None)
    counts = Counter(result.status for result in results)
    if everything or len(results) > 1:
        app.say(tally(counts.items()) or tr("Nothing to do."))
    if counts["pending"] and not app.home.dry_run:
        app.say(tr("Run the command again to go on with those that are pending."))
    app.failed = bool(counts["rejected"] or counts["failed"])
    return {"skills": results}


def _show(app: App, result: Distillation, limit: int | None) -> None:
    status = Styled(tr(result.status), _COLOURS.get(result.status, "red"))
    if result.status == "distilled":
        app.say(
            status,
            tr(
                " {slug} -> {sop} ({lines} lines, from {full_lines})",
                slug=result.slug,
                sop=result.sop,
                lines=result.lines,
                full_lines=result.full_lines,
            ),
        )
    elif result.status == "rejected":
        app.say(status, tr(" {slug}: nothing was stored, since the draft has faults.", slug=result.slug))
    else:
        app.say(status, f" {result.slug}")
    for fault in result.faults[:limit]:
        app.say(
            "  ",
            Styled(fault.kind, "yellow"),
            tr(" line {line}: ", line=fault.line) if fault.line else ": ",
            fault.message,
        )
    if result.full:
        app.say(tr("  The full text is in {full}; --revert makes it the SOP again.", full=result.full))
    if result.readiness:
        from ga_memory.cli.migration_output import show_readiness, verdict_of

        app.say(tr("  With the draft's needs, its verdict is: "), verdict_of(result.readiness))
        if limit is None:
            show_readiness(app, result.readiness)
    if result.message:
        app.say(f"  {translated(result.message)}")
