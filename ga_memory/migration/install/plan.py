"""From a rewritten skill to its writes: merge with local edits, try it, check it. Nothing is written."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace

from ga_memory.clock import now
from ga_memory.i18n import tr, tr_count
from ga_memory.l3_skills.changes import SkillChanges
from ga_memory.l3_skills.model import Output, text_files
from ga_memory.l3_skills.originals import originals_path, pack_originals
from ga_memory.l3_skills.provenance import (
    UPSTREAM,
    Accepted,
    Record,
    TrialRecord,
    Tried,
    pack_bases,
    read_bases,
)
from ga_memory.l3_skills.stored_files import current_files, labels
from ga_memory.l3_skills.trials import recorded_trials, standing_trial, with_new_trial
from ga_memory.migration.batch import Batch, Job, OvertakenError, SkillWrites
from ga_memory.migration.distill.storage import merge_beside_distilled
from ga_memory.migration.install.place import as_slug
from ga_memory.migration.install.reconcile import Prefer, reconcile
from ga_memory.migration.outcome import Status
from ga_memory.migration.rewrite.comparison import compare
from ga_memory.migration.rewrite.head import with_trial
from ga_memory.migration.rewrite.secrets import without_secrets
from ga_memory.migration.trial.soundness import Flaw, find_flaws
from ga_memory.migration.trial.staging import try_staged
from ga_memory.text.plain import shorten


def merge_edits(batch: Batch, job: Job) -> None:
    """A clash with the user's edits stops the skill."""
    _, job.changes = _merged(batch, job, job.before.tried if job.before else None, batch.options.prefer)
    if conflicts := job.changes.conflicts:
        if job.before is None:
            raise OvertakenError(job.slug)
        job.settle(
            "conflict",
            conflicts=[replace(conflict, file=f"memory/{conflict.file}") for conflict in conflicts],
            message=tr(
                "{conflicts} with local edits; nothing was changed.",
                conflicts=tr_count(len(conflicts), "conflict"),
            ),
            hint=tr("Add --prefer local to keep your lines there, or --prefer source to drop your edits."),
        )


def run_trial(batch: Batch, job: Job) -> None:
    """Run the user's command, if there is one. A failure stops the skill."""
    if batch.options.trial is None or batch.home.dry_run:
        return
    job.ran, job.evidence = try_staged(
        batch.home, batch.machine, batch.options.trial, job.slug, _files_after(batch, job), batch.rewritten
    )
    if not job.ran.passed:
        job.settle(
            "failed", message=tr("{verdict} Nothing was stored.", verdict=job.ran.verdict), hint=job.ran.hint
        )


def plan(batch: Batch, job: Job) -> None:
    """Run the static checks, and settle what is written."""
    home, before = batch.home, job.before
    trials = recorded_trials(before, current_files(home, job.slug)) if before and before.was_tried else []
    trials = with_new_trial(trials, job.evidence) if job.evidence else trials
    tried = standing_trial(trials, _files_after(batch, job)) if trials else None
    # Only the line about the trial can differ from the first merge, and it is no reason for a conflict.
    files, job.changes = _merged(batch, job, tried, batch.options.prefer or "local")
    texts = text_files(files)
    flaws = find_flaws(texts, lambda name: name in files or batch.will_exist(name))
    record = _record(job, files, flaws, tried, trials)
    status = _status(before, record, job.changes)
    details = {"flaws": flaws, "kept_edits": labels(job.changes.kept), **_advice(batch, job, status)}
    if batch.options.compare:
        result, stored = job.rewrite, text_files(_files_after(batch, job))
        if job.distilled:
            stored[result.sop] = stored.get(job.distilled.full, b"")
        details["compared"] = compare(result.originals, stored, result.parts, result.remarks)
    job.settle_stored(status, record, batch.assess, **details)
    if status != "unchanged" or not originals_path(home, job.slug).exists():
        upstream = read_bases(home, before, [UPSTREAM]) if before and job.distilled else {}
        bases = pack_bases([*texts.values(), *upstream.values()])
        job.writes = SkillWrites(record, job.changes, bases, pack_originals(job.rewrite.originals))


def _merged(
    batch: Batch, job: Job, tried: Tried | None, prefer: Prefer | None
) -> tuple[dict[str, Output], SkillChanges]:
    """The skill's files as its source now has them, and the writes that merge them with the local ones."""
    result, before, memory = job.rewrite, job.before, batch.home.memory
    files = dict(result.files)
    if tried:
        files[result.sop] = Output(with_trial(files[result.sop].read(), tried))
    if before and before.distilled:
        changed = before.fingerprint != job.incoming.fingerprint
        if merged := merge_beside_distilled(
            batch.home, before, files, result, tried, prefer, changed=changed
        ):
            files, changes, job.distilled = merged
            return files, changes
    if before and not os.path.exists(memory / before.sop):
        # Once the SOP itself is gone, what else is gone was not deleted as an edit, and comes back too.
        before = replace(before, files={n: d for n, d in before.files.items() if os.path.exists(memory / n)})
    return files, reconcile(batch.home, before, files, prefer)


def _files_after(batch: Batch, job: Job) -> dict[str, Output]:
    merged = {**current_files(batch.home, job.slug), **job.changes.writes}
    return {name: output for name, output in merged.items() if output}


def _advice(batch: Batch, job: Job, status: Status) -> dict[str, object]:
    advice: dict[str, object] = {}
    wanted = as_slug(job.incoming.skill.name)
    if status == "migrated" and not batch.options.name and job.slug != wanted:
        advice["message"] = tr("The name {wanted} was not free; --name sets another.", wanted=wanted)
    if status == "migrated" and (waiting := " ".join(s for s in job.awaited_by if s not in batch.rewritten)):
        advice["hint"] = tr(
            "Stored skills link to this one. `ga-memory skills update {waiting}` mends their links.",
            waiting=waiting,
        )
    if job.distilled and job.distilled.stale:
        advice["message"] = tr("The full text is up to date, and the distilled SOP is stale.")
        advice["hint"] = tr("`ga-memory skills distill {slug}` shows the change to fold in.", slug=job.slug)
    return advice


def _record(
    job: Job, files: Mapping[str, Output], flaws: list[Flaw], tried: Tried | None, trials: list[TrialRecord]
) -> Record:
    incoming, skill, result, moment = job.incoming, job.incoming.skill, job.rewrite, now().isoformat()
    return Record(
        slug=job.slug,
        name=without_secrets(skill.name, result.secrets),
        folder_name=without_secrets(incoming.folder_name, result.secrets),
        description=shorten(without_secrets(skill.description, result.secrets), 1024),
        licence=without_secrets(skill.licence, result.secrets),
        origin=incoming.origin,
        fingerprint=incoming.fingerprint,
        form=job.form,
        sop=result.sop,
        module=result.module,
        files={name: output.digest for name, output in sorted(files.items())},
        needs=result.needs,
        remarks=result.remarks,
        flaws=sorted({flaw.key for flaw in flaws}),
        verdict=job.report.verdict,
        accepted=[Accepted(f.id, f.rule, f.evidence) for f in job.report.findings if f.accepted],
        tried=tried,
        migrated=job.before.migrated if job.before else moment,
        updated=moment,
        trials=trials,
        distilled=job.distilled,
    )


def _status(before: Record | None, record: Record, changes: SkillChanges) -> Status:
    if before is None:
        return "migrated"
    # A commit that leaves this skill alone is no news.
    as_before = replace(
        record, updated=before.updated, origin=replace(record.origin, commit=before.origin.commit)
    )
    writes = any((output and output.digest) != changes.seen[name] for name, output in changes.writes.items())
    return "updated" if writes or as_before != before else "unchanged"
