"""`skills`: what other hosts have installed, and what to do with a skill once it is migrated."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

from ga_memory.api.skills import HOSTS, Prefer
from ga_memory.cli import skill_choices
from ga_memory.cli.command import App, command
from ga_memory.cli.distill import distill
from ga_memory.cli.help import Group
from ga_memory.cli.migrate import accept_option, not_blank, prefer_option, trial_options
from ga_memory.cli.suggest import suggest
from ga_memory.cli.terminal import Styled, aside
from ga_memory.i18n import english, tr, tr_count
from ga_memory.text.plain import shorten

_NONE_YET = english("No skill is migrated yet. `ga-memory skills discover` shows what other hosts have.")

skills = Group("skills", help="Discover, check, try, distil, update, remove and export skills.")


def _short(text: str) -> str:
    return text.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")


@command("discover", group=skills, example="ga-memory skills discover --host claude-code")
@click.option("--host", type=click.Choice(HOSTS), help="Only this host's skills.")
def discover(app: App, host: str | None) -> object:
    """List the skills that other agent hosts have installed."""
    found = app.memory().skills.discover(host)
    if not found:
        app.say(tr("No installed skills were found for {host}.", host=host or ", ".join(HOSTS)))
        return {"skills": found}
    app.table(
        (
            [
                one.host,
                tr(one.scope),
                one.name,
                one.sop or "-",
                _short(one.source),
                Styled(_short(one.note), "yellow"),
            ]
            for one in found
        ),
        [tr("HOST"), tr("SCOPE"), tr("NAME"), tr("MIGRATED AS"), tr("SOURCE"), tr("NOT IN EFFECT")],
    )
    if waiting := [one for one in found if one.in_effect and not one.migrated]:
        app.say(tr("\nOne of them:       ga-memory migrate installed:{name}", name=waiting[0].name))
        app.say(tr("All one host uses: ga-memory migrate installed:{host} --all", host=waiting[0].host))
    return {"skills": found}


@command("list", group=skills, example="ga-memory skills list")
def list_(app: App) -> object:
    """List the migrated skills, with their topics, uses and near-duplicates."""
    from ga_memory.cli.migration_output import verdict_of

    listed = app.memory().skills.list()
    if listed:
        rows = (
            (
                s.slug,
                s.topic,
                ", ".join([tr(s.state), *[tr("pinned")] * s.pinned, *[tr("disabled")] * s.disabled]),
                tr("yes") if s.tried else tr("lapsed") if s.lapsed else tr("no"),
                str(s.uses),
                verdict_of(s.readiness, 30),
                shorten(s.description, 40),
            )
            for s in listed
        )
        app.table(
            rows, [tr("SKILL"), tr("TOPIC"), "SOP", tr("TRIED"), tr("USES"), tr("HERE"), tr("DESCRIPTION")]
        )
        skill_choices.show_near_duplicates(app, listed)
    else:
        app.say(tr(_NONE_YET))
    return {"skills": listed}


@command("show", group=skills, example="ga-memory skills show pdf")
@click.argument("name")
def show(app: App, name: str) -> object:
    """Show a skill's origin, needs, local edits, and what the rewrite remarked."""
    from ga_memory.api.migration import describe
    from ga_memory.cli.migration_output import show_guessed, show_readiness, show_remarks

    skill = app.memory().skills.show(name)
    untried = tr("lapsed: what the trial ran has changed") if skill.lapsed else tr("not yet")
    facts = {
        tr("Skill"): skill.name,
        tr("Use when"): skill.description,
        "SOP": tr(
            "{sop} ({state}); {files} in all",
            sop=skill.sop,
            state=tr(skill.state),
            files=tr_count(len(skill.files), "file"),
        ),
        tr("Module"): skill.module,
        tr("Source"): f"{skill.source} {skill.commit[:12]}".strip(),
        tr("Licence"): skill.licence or tr("not stated"),
        tr("Stored"): skill.updated,
        tr("Scan"): ", ".join(
            [tr(skill.verdict), *(tr("accepted {rule}", rule=finding.rule) for finding in skill.accepted)]
        ),
        tr("Tried"): f"{skill.tried.time}: {skill.tried.command}" if skill.tried else untried,
        tr("Failed trials"): shorten("; ".join(one.command for one in skill.trials if not one.passed), 400),
        tr("Learnt"): " ".join(one.learnt for one in skill.trials if one.learnt),
        tr("Here"): skill.readiness.summary,
        tr("Needs"): describe(skill.needs),
        tr("Edited"): shorten(", ".join(skill.edited), 400),
        tr("Deleted"): shorten(", ".join(skill.deleted), 400),
        tr("Added"): shorten(", ".join(skill.added), 400),
    }
    app.table([Styled(label, "bold"), value] for label, value in facts.items() if value)
    show_readiness(app, skill.readiness)
    show_guessed(app, [skill.readiness])
    show_remarks(app, skill.remarks, 20)
    if skill.verdict != "pass":
        app.say(
            Styled(tr("`ga-memory skills check {slug}` shows the scan's findings.", slug=skill.slug), "dim")
        )
    return skill


@command("check", group=skills, writes=True, example="ga-memory skills check pdf")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@accept_option
def check(app: App, names: tuple[str, ...], accept: tuple[str, ...]) -> object:
    """Say whether skills will work here, rescan them, and check their size, links and scripts.

    Without a name, all are checked. Nothing is written but what --accept records.
    """
    from ga_memory.cli import migration_output as output

    checked = app.memory().skills.check(*names, accept=accept)
    for skill in checked:
        status = Styled(tr("ok"), "green") if skill.ok else Styled(tr("failed"), "red")
        in_full = not skill.ok or len(checked) <= output.IN_FULL_UP_TO
        if in_full or skill.readiness.verdict != "ready":
            app.say(status, f" {skill.slug}: ", output.verdict_of(skill.readiness))
        if in_full:
            output.show_findings(app, skill.findings)
            output.show_flaws(app, skill.flaws, Styled(tr("broken"), "red"))
            output.show_flaws(app, skill.inherited, Styled(tr("as it came"), "yellow"))
            output.show_readiness(app, skill.readiness)
        if skill.trial_lapsed:
            app.say(
                tr(
                    "  The trial that the SOP of {slug} tells of has lapsed, since what it ran has changed."
                    " Try it again; `ga-memory skills try {slug}` alone corrects the SOP.",
                    slug=skill.slug,
                )
            )
    output.show_guessed(app, (skill.readiness for skill in checked))
    failed = sum(not skill.ok for skill in checked)
    if len(checked) != 1:
        app.say(
            tr("{skills} checked, {failed} failed.", skills=tr_count(len(checked), "skill"), failed=failed)
            if checked
            else tr(_NONE_YET)
        )
    if len(checked) > 1:
        ready, needy, tied = (
            sum(skill.readiness.verdict == verdict for skill in checked)
            for verdict in ("ready", "needs", "other-host")
        )
        app.say(
            tr(
                "Ready: {ready}. Needing something: {needy}. Tied to another host: {tied}.",
                ready=ready,
                needy=needy,
                tied=tied,
            )
        )
        if needy and len(checked) > output.IN_FULL_UP_TO:
            app.say(Styled(tr("`ga-memory skills check NAME` shows how to install what one needs."), "dim"))
    if failed:
        app.say(
            tr(
                "Mend the files, or get the source's back with"
                " `ga-memory skills update NAME --prefer source`."
            )
        )
    if any(skill.verdict == "block" for skill in checked):
        app.say(tr("If you trust what blocks, add --accept ID."))
    app.failed = failed > 0
    return {"ok": not failed, "skills": checked}


@command(
    "try",
    group=skills,
    writes=True,
    example='ga-memory skills try pdf "python ../memory/pdf_sop/scripts/check.py form.pdf"',
)
@click.argument("name")
@click.argument("given", metavar="[COMMAND]", required=False, callback=not_blank)
@click.option(
    "--learnt", metavar="TEXT", default="", help="What the trial taught, kept for `skills distill`."
)
@trial_options
def try_(app: App, name: str, given: str | None, try_: str | None, **options: Any) -> object:
    """Run your command on a staged copy of a skill, and keep the outcome as evidence.

    The command runs in temp/, with the skill in ../memory/. It counts only if it uses one of the skill's
    files, or a program or package that the SOP gives. Without one, only the static checks run.
    """
    from ga_memory.cli import migration_output as output

    if given is not None and try_ is not None:
        raise click.UsageError(tr("Give the command once, in quotes."))
    trial = given or try_
    result = app.memory().skills.try_(name, trial, **options)
    app.say(
        Styled(tr("passed"), "green") if result.passed else Styled(tr("failed"), "red"), f" {result.slug}"
    )
    output.show_flaws(app, result.flaws, Styled(tr("check"), "yellow"))
    output.show_missing(app, result.missing)
    if result.trial is None:
        app.notice(
            tr("A dry run runs no trial command.")
            if trial
            else tr("Static checks only: no command was given.")
        )
    else:
        output.show_trial(app, result.trial)
        if not result.trial.passed:
            app.say(f"  {result.trial.verdict} {result.trial.hint}")
    app.failed = not result.passed
    return result


skills.add_command(distill)


@command(
    "update", group=skills, writes=True, example="ga-memory skills update pdf\nga-memory skills update --all"
)
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Update every migrated skill.")
@click.option("--from", "source", metavar="SOURCE", help="Take it from here, now and in future.")
@prefer_option
@accept_option
@trial_options
def update(
    app: App,
    names: tuple[str, ...],
    everything: bool,
    source: str | None,
    prefer: Prefer | None,
    accept: tuple[str, ...],
    **trial: Any,
) -> object:
    """Fetch and rescan skills, and merge what changed with your edits."""
    from ga_memory.cli.migration_output import show_migration

    if everything == bool(names):
        raise click.UsageError(tr("Name the skills to update, or give --all."))
    if everything and source:
        raise click.UsageError(tr("--from needs the names of the skills that it is for."))
    outcomes = app.memory().skills.update(*names, source=source, prefer=prefer, accept=accept, **trial)
    show_migration(app, outcomes, tried=bool(trial["try_"]))
    return {"skills": outcomes}


@command("remove", group=skills, writes=True, example="ga-memory skills remove pdf")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--force", is_flag=True, help="Remove files that were edited, too.")
def remove(app: App, names: tuple[str, ...], force: bool) -> object:
    """Remove the files that a migration wrote, and their pointers in L1."""
    removed = app.memory().skills.remove(*names, force=force, confirm=app.confirm)
    for skill in removed:
        app.say(Styled(tr("removed"), "green"), f" {skill.slug}", aside(tr_count(skill.files, "file")))
        if skill.edited:
            app.say(tr("  Your edits went with it: {edited}", edited=shorten(", ".join(skill.edited), 400)))
        if skill.left:
            app.say(tr("  Left, as they are not ours: {left}", left=shorten(", ".join(skill.left), 400)))
    return {"skills": removed}


@command("export", group=skills, writes=True, example="ga-memory skills export pdf --to ~/.claude/skills")
@click.argument("name")
@click.option(
    "--to",
    type=click.Path(path_type=Path),
    default=".",
    help="The folder to make the skill's folder in, or a .zip or .skill file. Default: here.",
)
@click.option("--force", is_flag=True, help="Replace files that are there.")
def export(app: App, name: str, to: Path, force: bool) -> object:
    """Write any SOP as an Agent Skill that other hosts can use."""
    exported = app.memory().skills.export(name, to, force=force)
    app.say(
        Styled(tr("exported"), "green"),
        f" {exported.name} -> {exported.path}",
        aside(tr_count(exported.files, "file")),
    )
    if exported.outside:
        app.say(
            tr(
                "  It names files that did not come along: {outside}",
                outside=shorten(", ".join(exported.outside), 400),
            )
        )
    return exported


for _command in (suggest, *skill_choices.COMMANDS):
    skills.add_command(_command)
