"""Store a distilled SOP beside its full text, revert it, and carry it through an update."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from ga_memory.clock import now
from ga_memory.errors import ConflictError, GaMemoryError
from ga_memory.home_setup import writing
from ga_memory.i18n import english, tr
from ga_memory.l1_index.choices import SopChoice, plan_choice, stored_choices
from ga_memory.l1_index.update import update_index
from ga_memory.l3_skills.changes import SkillChanges, plan_output
from ga_memory.l3_skills.model import Output, Rewrite
from ga_memory.l3_skills.provenance import (
    UPSTREAM,
    Distilled,
    Record,
    Tried,
    pack_bases,
    plan_record,
    read_bases,
    read_record,
)
from ga_memory.l3_skills.trials import standing_trial
from ga_memory.migration.distill.check import source_faults
from ga_memory.migration.distill.draft import SopDraft, compose, parse_draft, with_stale_mark
from ga_memory.migration.distill.material import Material, added_lines, free_page, full_text, text_of
from ga_memory.migration.distill.needs import Settlement
from ga_memory.migration.install.merge import merge
from ga_memory.migration.install.reconcile import Prefer, reconcile
from ga_memory.migration.rewrite.head import with_trial
from ga_memory.store.files import digest, read_optional
from ga_memory.store.home import Home
from ga_memory.store.transaction import Transaction
from ga_memory.text.plain import decode_or_none, split_lines


def store_draft(home: Home, draft: SopDraft, material: Material) -> str:
    """Make a checked draft the SOP, and return the text that was stored."""
    record = material.record
    tried = standing_trial(material.trials, material.files)
    sop = compose(draft, material, tried).encode("utf-8", "replace")
    with _changing(home, record, english("distilled {slug}", slug=material.slug)) as tx:
        tx.expect(home.memory / material.sop, material.present_digest)
        if record:
            _plan_full_text(
                tx, replace(record, tried=tried, trials=list(material.trials)), material, sop, draft
            )
        tx.write(home.memory / material.sop, sop)
        earlier = record.distilled.triggers if record and record.distilled else []
        _plan_triggers(tx, material.sop, earlier, draft.triggers)
    return sop.decode("utf-8")


def _plan_full_text(tx: Transaction, record: Record, material: Material, sop: bytes, draft: SopDraft) -> None:
    home, full = tx.home, material.full
    bases, files = read_bases(home, record), dict(record.files)
    for name in material.pages:
        if not tx.exists(home.memory / name):
            plan_output(tx, home.memory / name, Output(material.files[name].read()))
    edited = record.distilled.edited if record.distilled else ""
    if not record.distilled:
        files[full] = files[record.sop]
        bases |= {full: bases[record.sop]} if record.sop in bases else {}
        if material.present:
            # It is on record with the digest of what it was edited from, which a revert merges against.
            edited = free_page(home, record, "EDITED")
            files[edited] = files[record.sop]
            tx.write(home.memory / edited, tx.read(home.memory / record.sop) or b"")
    as_written = {name: Output(data) for name, data in bases.items()}
    upstream = (full_text(as_written, full)[0] if full in bases else material.text).encode("utf-8", "replace")
    bases |= {record.sop: sop, UPSTREAM: upstream}
    files[record.sop] = digest(sop)
    own = stored_choices(tx).get(f"memory/{record.sop}", SopChoice()).triggers
    earlier = record.distilled.triggers if record.distilled else []
    added = [trigger for trigger in draft.triggers if trigger in earlier or trigger not in own]
    settled, _ = Settlement(material).settle(draft)
    distilled = Distilled(now().isoformat(), full, digest(upstream), added, edited, needs=settled)
    plan_record(
        tx,
        replace(record, files=dict(sorted(files.items())), distilled=distilled),
        pack_bases(bases.values()),
    )


def revert(home: Home, record: Record) -> str:
    """Make the full text the SOP again, with the edits that it had, and return it."""
    if not (distilled := record.distilled):
        raise GaMemoryError(
            tr("{slug} is not distilled.", slug=record.slug), tr("Its SOP is the full text already.")
        )
    with _changing(home, record, english("reverted {slug}", slug=record.slug)) as tx:
        bases, files = read_bases(home, record), dict(record.files)
        sop = tx.read(home.memory / distilled.full) or bases.get(distilled.full)
        if sop is None:
            raise GaMemoryError(
                tr("The full text of {slug} is gone.", slug=record.slug),
                tr("`ga-memory skills update {slug} --prefer source` brings it back.", slug=record.slug),
            )
        if distilled.edited and (edited := tx.read(home.memory / distilled.edited)):
            sop = _with_edits(bases.get(distilled.edited), edited, sop)
        sop = with_trial(sop, record.tried)
        tx.write(home.memory / record.sop, sop)
        files[record.sop] = files[distilled.full]
        if distilled.full in bases:
            bases[record.sop] = with_trial(bases[distilled.full], record.tried)
            files[record.sop] = digest(bases[record.sop])
        for name in filter(None, (distilled.full, distilled.edited)):
            tx.delete(home.memory / name)
            files.pop(name, None)
        kept = [data for name, data in bases.items() if name in files]
        plan_record(tx, replace(record, files=files, distilled=None), pack_bases(kept))
        _plan_triggers(tx, record.sop, distilled.triggers, [])
    return text_of(sop)


def merge_beside_distilled(
    home: Home,
    before: Record,
    new: Mapping[str, Output],
    rewrite: Rewrite,
    tried: Tried | None,
    prefer: Prefer | None,
    *,
    changed: bool,
) -> tuple[dict[str, Output], SkillChanges, Distilled] | None:
    """An update's files and writes: the new SOP goes to the full text, and the distilled one is only marked.

    `changed` says that the source is not the one on record. None means that no distilled SOP is left to keep.
    """
    bases, path = read_bases(home, before), home.memory / before.sop
    present = read_optional(path)
    base = bases.get(before.sop, present)
    if not (distilled := before.distilled) or base is None:
        return None
    own = [name for name in (before.sop, distilled.edited) if name in before.files]
    if {name.casefold() for name in new} & {distilled.full.casefold(), distilled.edited.casefold()}:
        raise GaMemoryError(
            tr("The source now has a file with the name of memory/{full}.", full=distilled.full),
            tr("Run `ga-memory skills distill {slug} --revert`, and update it again.", slug=before.slug),
        )
    files = {distilled.full if name == before.sop else name: output for name, output in new.items()}
    # Without its full text the SOP is not whole, so deleting that is no edit to keep.
    tracked = {
        n: d
        for n, d in before.files.items()
        if n not in own and (n != distilled.full or (home.memory / n).exists())
    }
    changes = reconcile(home, replace(before, files=tracked), files, prefer)
    text = full_text(files, distilled.full)[0]
    stale = digest(text.encode("utf-8", "replace")) != distilled.upstream or (distilled.stale and not changed)
    settled = distilled.needs
    if changed:
        added, record = added_lines(home, before, bases), replace(before, remarks=rewrite.remarks)
        material = Material(
            before.slug, text, record, files=files, needs=rewrite.needs, trials=before.trials, additions=added
        )
        settled = Settlement(material).still_holding(settled)
        stale = (
            stale
            or settled != distilled.needs
            or bool(source_faults(home, parse_draft(text_of(base)), material))
        )

    def marked(sop: bytes) -> Output:
        saved = decode_or_none(sop := with_trial(sop, tried))
        return Output(saved.encode(with_stale_mark(saved.text, before.slug, stale=stale)) if saved else sop)

    files[before.sop] = marked(base)
    if distilled.edited in bases:
        files[distilled.edited] = Output(bases[distilled.edited])
    changes.seen[before.sop] = None if present is None else digest(present)
    changes.writes[before.sop] = marked(base if present is None or prefer == "source" else present)
    changes.kept.extend([before.sop] * (changes.writes[before.sop] != files[before.sop]))
    return files, changes, replace(distilled, stale=stale, needs=settled)


@contextmanager
def _changing(home: Home, record: Record | None, summary: str) -> Iterator[Transaction]:
    with writing(home, "skills distill") as tx:
        if record and read_record(home, record.slug) != record:
            raise ConflictError(f"memory/{record.sop}")
        yield tx
        update_index(tx)
        tx.summary = summary


def _plan_triggers(tx: Transaction, sop: str, earlier: list[str], new: list[str]) -> None:
    """The triggers that the user set stay first; those of an earlier draft go."""
    present = stored_choices(tx).get(f"memory/{sop}", SopChoice()).triggers
    plan_choice(tx, f"memory/{sop}", triggers=[*(one for one in present if one not in earlier), *new])


def _with_edits(base: bytes | None, edited: bytes, full: bytes) -> bytes:
    """Where an update and the edits clash, the edits win."""
    if base is None or not (saved := decode_or_none(edited)):
        return edited
    merged = merge(*(split_lines(text) for text in (text_of(base), saved.text, text_of(full))))
    return saved.encode("".join(line + saved.newline for line in merged.lines))
