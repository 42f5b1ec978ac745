"""The whole round: hand out a brief, take a draft, or have the user's chat model write until one passes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ga_memory.errors import GaMemoryError
from ga_memory.i18n import tr
from ga_memory.l3_skills.model import Readiness
from ga_memory.l3_skills.provenance import Record, read_record
from ga_memory.migration.distill.brief import fault_list, write_brief
from ga_memory.migration.distill.check import check_draft
from ga_memory.migration.distill.draft import DraftFault, SopDraft, parse_draft
from ga_memory.migration.distill.material import Material, skill_material
from ga_memory.migration.distill.needs import Settlement
from ga_memory.migration.distill.storage import revert, store_draft
from ga_memory.migration.trial.readiness import Assessor
from ga_memory.models.cache import model_status
from ga_memory.models.chat import Chat, ChatMessage, EndpointError, require_chat
from ga_memory.store.home import Home
from ga_memory.text.plain import estimate_tokens, has_cjk, shorten, split_lines

ATTEMPTS = 3
_LONGEST_DRAFT = 200_000
_FAULTS_FED_BACK = 25
_ANSWER_ONLY = "Answer with the SOP's Markdown and nothing else."

DistillStatus = Literal["brief", "distilled", "rejected", "reverted", "unchanged", "pending", "failed"]


@dataclass(frozen=True)
class Distillation:
    """One SOP's result. `lines` is its length now, and `full_lines` that of the text that it is made from.

    `pending` means that nothing was sent for it. `tokens` is about what its brief costs. There is a
    `readiness` if the draft changed what the skill requires.
    """

    slug: str
    status: DistillStatus
    sop: str
    full: str | None = None
    brief: str = ""
    faults: list[DraftFault] = field(default_factory=list)
    lines: int = 0
    full_lines: int = 0
    triggers: list[str] = field(default_factory=list)
    attempts: int = 0
    tokens: int = 0
    message: str = ""
    readiness: Readiness | None = None


def brief_for(home: Home, material: Material) -> Distillation:
    outdated = check_draft(home, parse_draft(material.present), material) if material.is_stale else []
    brief = write_brief(material, outdated, may_translate=model_status(home).state == "ready")
    return replace(_result(material, "brief"), brief=brief, tokens=estimate_tokens(brief))


def submit(home: Home, material: Material, written: str) -> Distillation:
    """Store the draft if it has no fault."""
    if len(written) > _LONGEST_DRAFT:
        fault = DraftFault("size", 0, tr("The draft is far longer than an SOP may be."))
        return replace(_result(material, "rejected"), faults=[fault])
    draft = parse_draft(written)
    if faults := check_draft(home, draft, material):
        return replace(_result(material, "rejected"), faults=faults)
    sop = store_draft(home, draft, material)
    is_bilingual = {has_cjk(trigger) for trigger in draft.triggers} == {True, False}
    return replace(
        _result(material, "distilled"),
        full=f"memory/{material.full}" if material.full else None,
        lines=len(split_lines(sop)),
        triggers=draft.triggers,
        message="" if is_bilingual else "Its `Triggers:` line lacks English or Chinese phrases.",
        readiness=_new_readiness(home, material, draft),
    )


def _new_readiness(home: Home, material: Material, draft: SopDraft) -> Readiness | None:
    if not material.record or (settled := Settlement(material).settle(draft)[0]) == material.record.settled:
        return None
    return Assessor(home)(material.record, settled)


def restore_full_text(home: Home, record: Record) -> Distillation:
    if not record.distilled:
        return Distillation(
            record.slug, "unchanged", f"memory/{record.sop}", message=tr("It is not distilled.")
        )
    return Distillation(
        record.slug, "reverted", f"memory/{record.sop}", lines=len(split_lines(revert(home, record)))
    )


def write_skills(
    home: Home, records: Sequence[Record], confirm: Callable[[str], bool] | None
) -> list[Distillation]:
    """Each SOP is stored as soon as it passes and is skipped from then on, so a second run resumes."""
    chat = require_chat(home)
    done = {
        record.slug: Distillation(
            record.slug, "unchanged", f"memory/{record.sop}", message=tr("Distilled already.")
        )
        for record in records
        if record.distilled and not record.distilled.stale
    }

    def loader(slug: str) -> Callable[[], Material]:
        return lambda: skill_material(home, read_record(home, slug))

    due = {record.slug: loader(record.slug) for record in records if record.slug not in done}
    done |= {result.slug: result for result in write_unattended(home, chat, due, confirm)}
    return [done[slug] for slug in dict.fromkeys(record.slug for record in records)]


def write_unattended(
    home: Home, chat: Chat, due: dict[str, Callable[[], Material]], confirm: Callable[[str], bool] | None
) -> list[Distillation]:
    """Material is loaded afresh for each SOP, since a long run must see the edits made meanwhile."""
    results: dict[str, Distillation] = {}
    for slug, load in due.items():
        try:
            results[slug] = replace(brief_for(home, load()), status="pending", brief="")
        except (GaMemoryError, OSError) as error:
            results[slug] = Distillation(slug, "failed", f"memory/{slug}_sop.md", message=str(error))
    pending = [result for result in results.values() if result.status == "pending"]
    if pending:
        home.listener.notice(
            tr(
                "To be sent to {model} at {url}: the text, file names and trial output of {names}, with"
                " secrets masked. That is about {sum:,} tokens a try, with up to {attempts} tries.",
                model=chat.model,
                url=chat.url,
                names=shorten(", ".join(one.slug for one in pending), 300),
                sum=sum(one.tokens for one in pending),
                attempts=ATTEMPTS,
            )
        )
    if not pending or home.dry_run or (confirm and not confirm(tr("Send it?"))):
        return list(results.values())
    for number, waiting in enumerate(pending, 1):
        try:
            result = replace(_write(home, chat, due[waiting.slug]()), tokens=waiting.tokens)
        except EndpointError as error:
            results[waiting.slug] = replace(waiting, status="failed", message=str(error))
            break
        except (GaMemoryError, OSError) as error:
            result = replace(waiting, status="failed", message=str(error))
        results[waiting.slug] = result
        home.listener.notice(f"[{number}/{len(pending)}] {result.slug}: {result.status}")
    return list(results.values())


def _write(home: Home, chat: Chat, material: Material) -> Distillation:
    """Only the latest draft and its faults are fed back, so a retry costs little more than the first try."""
    task: list[ChatMessage] = [
        {"role": "user", "content": f"{brief_for(home, material).brief}\n{_ANSWER_ONLY}"}
    ]
    feedback: list[ChatMessage] = []
    for attempt in range(1, ATTEMPTS + 1):
        written = chat.complete(task + feedback)
        result = replace(submit(home, material, written), attempts=attempt)
        if result.status != "rejected":
            break
        faults = fault_list(result.faults[:_FAULTS_FED_BACK])
        feedback = [
            {"role": "assistant", "content": written[:12_000] or "(nothing)"},
            {"role": "user", "content": f"The check found:\n{faults}\n\nMend all of it. {_ANSWER_ONLY}"},
        ]
    return result


def _result(material: Material, status: DistillStatus) -> Distillation:
    return Distillation(
        material.slug, status, f"memory/{material.sop}", full_lines=len(split_lines(material.text))
    )
