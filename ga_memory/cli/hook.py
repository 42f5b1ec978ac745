"""`hook`. A host reads exit code 2 as "block this turn", so even wrong usage ends with 0."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress

import click

from ga_memory.cli.command import Command
from ga_memory.cli.terminal import print_json
from ga_memory.hosts.failures import note_failure
from ga_memory.hosts.hooks import MAX_PAYLOAD_BYTES, answer
from ga_memory.store.home import Home, find_root

_DEADLINE_SECONDS = 8


class _Forgiving(Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            error.show()
            raise click.exceptions.Exit(0) from None


@click.command(
    "hook",
    cls=_Forgiving,
    epilog="""echo '{"session_id": "s1"}' | ga-memory hook SessionStart""",
    context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
)
@click.argument("event", default="")
@click.option("--dry-run", is_flag=True, help="Answer, but record nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print {} rather than nothing when there is no answer.")
@click.option("--home", "root", hidden=True)
@click.pass_context
def hook(ctx: click.Context, event: str, dry_run: bool, as_json: bool, root: str | None) -> None:
    """Answer a host's event, given as JSON on standard input.

    `connect` sets these calls up. The exit code is always 0; `status` shows failures.
    """
    with suppress(Exception):  # What `answer` cannot note, such as a closed stream, must not break the turn.
        home = Home(find_root(root or ctx.find_root().params["home"]), dry_run=dry_run, background=True)
        deadline = threading.Timer(_DEADLINE_SECONDS, _give_up, [home, event])
        deadline.start()
        try:
            payload = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
            output = answer(home, event, payload)
        finally:
            deadline.cancel()
        if output or as_json:
            print_json(output)


def _give_up(home: Home, event: str) -> None:
    # As safe as any other crash: the journal takes care of a write that was under way.
    note_failure(home, event, f"Gave up after {_DEADLINE_SECONDS} seconds.")
    os._exit(0)
