"""How migrations, updates and checks read at a terminal: in full for a few skills, in brief for many."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence

from ga_memory.api.migration import Finding, Flaw, Needs, Outcome, Ran, Readiness, Remark, describe
from ga_memory.cli.command import App
from ga_memory.cli.terminal import Styled, aside, labelled, tally
from ga_memory.i18n import tr, tr_count, translated
from ga_memory.text.plain import shorten

IN_FULL_UP_TO = 8
_LISTED = 10
_ROUTINE = ("removed", "encoding", "host-path")
_COLOURS = {"migrated": "green", "updated": "green", "unchanged": "dim", "empty": "yellow"}
_VERDICT_COLOURS = {"ready": "green", "needs": "yellow", "other-host": "red"}


def show_migration(app: App, outcomes: Sequence[Outcome], *, tried: bool) -> None:
    # A template among other skills is no failure.
    judged = [outcome for outcome in outcomes if outcome.status != "empty"] or outcomes
    app.failed = not all(outcome.stored for outcome in judged)
    taken = [outcome for outcome in outcomes if outcome.status != "skipped"]
    if len(taken) <= IN_FULL_UP_TO:
        for outcome in taken:
            _show_in_full(app, outcome)
    else:
        _show_in_brief(app, taken)
    _show_skipped(app, [outcome for outcome in outcomes if outcome.status == "skipped"])
    counts = Counter(outcome.status for outcome in taken)
    if len(taken) > 1:
        line = tr(
            "{skills}: {tally}.", skills=tr_count(len(taken), "skill"), tally=tally(counts.most_common())
        )
        app.say(Styled(line, "bold"))
    if not outcomes:
        app.say(tr("Nothing to do."))
    if app.home.dry_run and tried:
        app.notice(tr("A dry run runs no trial command."))
    elif counts["migrated"] and not (tried or app.home.dry_run):
        slug = next(outcome.slug for outcome in taken if outcome.status == "migrated")
        app.say(Styled(tr('Next, try a small task: ga-memory skills try {slug} "COMMAND"', slug=slug), "dim"))


def show_findings(app: App, findings: Sequence[Finding], limit: int | None = None) -> None:
    """Those that warn or block. Every one that blocks is shown, since each has to be judged."""
    serious = [finding for finding in findings if finding.severity != "low"]
    shown = [f for number, f in enumerate(serious) if _blocks(f) or limit is None or number < limit]
    for finding in shown:
        label = "accepted" if finding.accepted else finding.severity
        place = f" {finding.file}:{finding.line} {finding.rule}: {translated(finding.message)}"
        app.say("  ", Styled(tr(label), "red" if _blocks(finding) else "yellow"), place)
        if _blocks(finding):
            app.say(f"    {finding.evidence}  ", Styled(f"[id {finding.id}]", "dim"))
    _show_rest(app, len(serious) - len(shown))


def show_flaws(app: App, flaws: Sequence[Flaw], label: Styled) -> None:
    for flaw in flaws[:_LISTED]:
        app.say("  ", label, f" {_place(f'memory/{flaw.file}', flaw.line)} {translated(flaw.message)}")
    _show_rest(app, len(flaws) - _LISTED)


def show_remarks(app: App, remarks: Sequence[Remark], limit: int | None = None) -> None:
    """What may need the user to act comes first, and every secret is shown."""
    remarks = sorted(remarks, key=lambda remark: (remark.kind != "may-break", remark.kind in _ROUTINE))
    shown = [r for number, r in enumerate(remarks) if r.kind == "secret" or limit is None or number < limit]
    for remark in shown:
        place = _place(remark.file, remark.line)
        app.say("  ", Styled(tr(remark.kind), "cyan"), f" {place} {translated(remark.message)}")
    _show_rest(app, len(remarks) - len(shown))


def show_missing(app: App, missing: Needs) -> None:
    if lacking := describe(missing):
        app.say("  ", Styled(tr("not found here"), "yellow"), f" {lacking}")


def verdict_of(readiness: Readiness, width: int = 300) -> Styled:
    return Styled(shorten(readiness.summary, width), _VERDICT_COLOURS[readiness.verdict])


def show_readiness(app: App, readiness: Readiness) -> None:
    """What lies behind the verdict, and what to do about it."""
    missing = readiness.missing
    if readiness.commands:
        app.say(tr("  To install what is missing:"))
    for command in readiness.commands:
        app.say(f"    {command}")
    if missing.variables:
        app.say(
            tr("  Set in GenericAgent's environment: {variables}", variables=", ".join(missing.variables))
        )
    if missing.abilities:
        app.say(tr("  GenericAgent does not offer: {abilities}", abilities=", ".join(missing.abilities)))
    if readiness.optional.names:
        app.say(
            Styled(
                tr(
                    "  Optional, and not found here: {names}",
                    names=shorten(", ".join(readiness.optional.names), 300),
                ),
                "dim",
            )
        )
    for system, needs in readiness.other_systems.items():
        app.say(Styled(tr("  Only on {system}: {names}", system=system, names=", ".join(needs.names)), "dim"))
    if present := [skill.name for skill in readiness.skills if skill.sop]:
        app.say(tr("  It cites these migrated skills: {present}", present=", ".join(present)))
    if absent := [skill.name for skill in readiness.skills if not skill.sop]:
        app.say(tr("  It cites these skills, which are not migrated: {absent}", absent=", ".join(absent)))


def show_guessed(app: App, verdicts: Iterable[Readiness]) -> None:
    if any(one.is_guess and one.verdict != "ready" for one in verdicts):
        advice = tr(
            "Until a skill is distilled, its needs are a guess that often lists too much."
            " `ga-memory skills distill NAME` has a model settle them."
        )
        app.say(Styled(advice, "dim"))


def show_trial(app: App, ran: Ran) -> None:
    where = tr("in a sandbox") if ran.sandboxed else tr("not sandboxed")
    if not ran.passed:
        app.say("  ", Styled(tr("trial failed"), "red"), aside(where))
    elif ran.used:
        app.say(
            "  ",
            Styled(tr("trial passed"), "green"),
            tr(" ({where}); it used {used}", where=where, used=shorten(", ".join(ran.used), 200)),
        )
    else:
        app.say("  ", Styled(tr("trial not counted"), "yellow"), aside(where))
    if ran.output:
        app.say(textwrap.indent("\n".join(ran.output.splitlines()[-20:]), "    "))
    if ran.passed and not ran.used:
        app.say(f"  {ran.verdict} {ran.hint}")


def _show_in_full(app: App, outcome: Outcome) -> None:
    target = tr(" and ").join(filter(None, [outcome.sop, outcome.module]))
    where = f" -> {target}" if target else f" ({outcome.source})" * (outcome.source != outcome.name)
    app.say(_status(outcome), f" {outcome.name}{where}")
    if outcome.status != "unchanged":
        show_findings(app, outcome.findings, 3)
        show_remarks(app, outcome.remarks, 5)
        show_flaws(app, outcome.flaws, Styled(tr("check"), "yellow"))
        if outcome.readiness:
            app.say("  ", verdict_of(outcome.readiness))
            if outcome.readiness.commands:
                app.say(
                    Styled(
                        tr("  `ga-memory skills check {slug}` shows how to install it.", slug=outcome.slug),
                        "dim",
                    )
                )
    if outcome.trial:
        show_trial(app, outcome.trial)
    if outcome.kept_edits and outcome.status != "unchanged":
        app.say(
            tr("  Your edits stay in {kept_edits}", kept_edits=shorten(", ".join(outcome.kept_edits), 300))
        )
    for conflict in outcome.conflicts:
        app.say(f"  {_place(conflict.file, conflict.line)}\n{textwrap.indent(conflict.detail, '    ')}")
    for line in filter(None, [outcome.message, outcome.hint]):
        app.say(f"  {translated(line)}")


def _show_in_brief(app: App, outcomes: list[Outcome]) -> None:
    fresh = [outcome for outcome in outcomes if outcome.status in ("migrated", "updated")]
    for label, names in {
        tr("Stored"): [outcome.slug for outcome in fresh],
        tr("With warnings from the scan"): [outcome.slug for outcome in fresh if outcome.verdict == "warn"],
        tr("With secrets taken out"): [o.slug for o in fresh if any(r.kind == "secret" for r in o.remarks)],
        tr("With scripts that may break"): [
            o.slug for o in fresh if any(r.kind == "may-break" for r in o.remarks)
        ],
        tr("With files left out"): [o.slug for o in fresh if any(r.kind == "left-out" for r in o.remarks)],
        tr("With broken links or scripts"): [outcome.slug for outcome in fresh if outcome.flaws],
        tr("Ready to use"): _with_verdict(fresh, "ready"),
        tr("Needing what was not found here"): _with_verdict(fresh, "needs"),
        tr("Tied to another host"): _with_verdict(fresh, "other-host"),
    }.items():
        if names:
            app.say(
                Styled(tr("{label} ({count}): ", label=label, count=len(names)), "bold"),
                shorten(", ".join(map(str, names)), 160),
            )
    refused = [outcome for outcome in outcomes if not outcome.stored]
    if fresh:
        app.say(Styled(tr("`ga-memory skills show NAME` and `skills check NAME` give the details."), "dim"))
    app.table([_status(outcome), shorten(outcome.name, 40), _reason(outcome)] for outcome in refused)
    for hint in dict.fromkeys(map(_next_step, refused)):
        app.say(Styled(hint, "dim"))


def _with_verdict(outcomes: list[Outcome], verdict: str) -> list[str | None]:
    return [one.slug for one in outcomes if one.readiness and one.readiness.verdict == verdict]


def _show_skipped(app: App, skipped: list[Outcome]) -> None:
    for source in dict.fromkeys(outcome.source for outcome in skipped):
        offered = [outcome for outcome in skipped if outcome.source == source]
        names = textwrap.fill(", ".join(outcome.name for outcome in offered), 100, break_on_hyphens=False)
        app.say(f"{offered[0].message}\n{textwrap.indent(names, '  ')}\n{offered[0].hint}")


def _next_step(outcome: Outcome) -> str:
    if outcome.status == "blocked":
        return tr("To read a blocked skill's findings, run this again with --skill NAME in place of --all.")
    if outcome.status == "conflict":
        return tr("`ga-memory skills update NAME` shows a conflict, and how to settle it.")
    return labelled(outcome.source, translated(outcome.hint))


def _reason(outcome: Outcome) -> str:
    worst = next(filter(_blocks, outcome.findings), None)
    return (
        tr("{rule} at {file}:{line}", rule=worst.rule, file=worst.file, line=worst.line)
        if worst
        else shorten(translated(outcome.message), 120)
    )


def _blocks(finding: Finding) -> bool:
    return finding.severity in ("high", "critical") and not finding.accepted


def _status(outcome: Outcome) -> Styled:
    return Styled(tr(outcome.status), _COLOURS.get(outcome.status, "red"))


def _place(file: str, line: int) -> str:
    return f"{file}:{line}" if line else file


def _show_rest(app: App, count: int) -> None:
    if count > 0:
        app.say(Styled(tr("  and {count:,} more; --json has them all", count=count), "dim"))
