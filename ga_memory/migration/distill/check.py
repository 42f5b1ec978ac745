"""Check a draft against its material. Each fault tells the writer what to change."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile

from ga_memory.i18n import tr
from ga_memory.l3_skills.model import Output
from ga_memory.migration.distill.claims import ClaimChecker, is_prose
from ga_memory.migration.distill.details import code_and_prose, invented_details
from ga_memory.migration.distill.draft import DraftFault, SopDraft, compose
from ga_memory.migration.distill.grounding import Passages, size, terms
from ga_memory.migration.distill.hazards import Hazard, find_hazards
from ga_memory.migration.distill.kept_hazards import dropped_hazards, warning_text
from ga_memory.migration.distill.material import Material
from ga_memory.migration.distill.needs import Settlement
from ga_memory.migration.distill.session import unproven_commands
from ga_memory.migration.gate import new_findings, scan_stored
from ga_memory.migration.rewrite.layout import MEMORY
from ga_memory.migration.trial.soundness import find_flaws
from ga_memory.secrets import mask_secrets
from ga_memory.shell import commands_in_page
from ga_memory.store.home import Home
from ga_memory.text.markdown import blocks
from ga_memory.text.plain import estimate_tokens, shorten, split_lines

TARGET_LINES = 60
MAX_LINES = 70
MAX_TOKENS = 2500
_LEAST_WORDS = 20
_STEP_KEPT = 0.5
_SIDE_SCRIPT = 3
"""Among this many other commands, a script is one way to do the work and not the way."""
_OWN_WORDS = 0.95
"""A long source has three quarters of almost any sentence's words, a harmful order's too."""
_STEP = re.compile(r"(?m)^\d+[.、] ?\D")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f]")
_LONGEST_HEAD_LINE = 400


def check_draft(home: Home, draft: SopDraft, material: Material) -> list[DraftFault]:
    sop = compose(draft, material, None)
    lines, tokens = len(split_lines(sop)), estimate_tokens(sop)
    faults = []
    if lines > MAX_LINES or tokens > MAX_TOKENS:
        message = tr(
            "With its head, the SOP has {lines} lines and about {tokens} tokens. Cut it to"
            " {target_lines} lines and {max_tokens} tokens: point to the full text for what is rare.",
            lines=lines,
            tokens=tokens,
            target_lines=TARGET_LINES,
            max_tokens=MAX_TOKENS,
        )
        faults.append(DraftFault("size", 0, message))
        if tokens > 4 * MAX_TOKENS:
            return faults
    texts = material.sources()
    sources = Passages(text for name, text in texts.items() if is_prose(name))
    prose = draft.without_needs() if material.record else draft
    faults += _form(draft, material, sources)
    faults += _dropped_work(draft, material)
    faults += source_faults(home, draft, material)
    faults += Settlement(material).settle(draft)[1] if material.record else []
    faults += _dropped_warnings(home, draft, material)
    faults += unproven_commands(draft.text, material)
    faults += ClaimChecker(home, texts, sources).faults(prose, is_chinese=material.words.chinese)
    faults += _harm(home, draft, material, sources)
    masked = (DraftFault(one.kind, one.line, mask_secrets(one.message)) for one in faults)
    return sorted(dict.fromkeys(masked), key=lambda fault: fault.line)


def source_faults(home: Home, draft: SopDraft, material: Material) -> list[DraftFault]:
    """Details that the source lacks, and paths that lead nowhere."""
    faults = invented_details((draft.without_needs() if material.record else draft).text, material)

    def exists(name: str) -> bool:
        is_own = any(f"{file}/".startswith(f"{name}/") for file in (*material.files, material.sop))
        return is_own or os.path.exists(home.memory / name)

    for flaw in find_flaws({material.sop: draft.text.encode("utf-8", "replace")}, exists):
        # A skill may tell of a file that the user or a script has yet to create.
        is_reported = any(fault.line == flaw.line and fault.kind == "path" for fault in faults)
        if flaw.kind == "link" and flaw.subject not in material.text and not is_reported:
            faults.append(
                DraftFault(
                    "path",
                    flaw.line,
                    tr("{message} Give a path from the list of files.", message=flaw.message),
                )
            )
    return faults


def _form(draft: SopDraft, material: Material, sources: Passages) -> Iterator[DraftFault]:
    lines = split_lines(draft.text)
    for number, (line, masked) in enumerate(
        zip(lines, split_lines(mask_secrets(draft.text)), strict=False), 1
    ):
        if line != masked:
            yield DraftFault(
                "secret", number, tr("This holds a secret. Name the variable that holds it instead.")
            )
    if sum(line.lstrip().startswith("```") for line in lines) % 2:
        yield DraftFault("form", 0, tr("A code block is never closed. Was the draft cut off?"))
    if repeated := [line for line, count in Counter(lines).items() if count > 2 and size(terms(line)) > 2]:
        yield DraftFault("form", lines.index(repeated[0]) + 1, tr("This line is repeated. Say it once."))
    if len(draft.use_when) > _LONGEST_HEAD_LINE and draft.use_when not in material.text:
        yield DraftFault(
            "form",
            0,
            tr(
                "Cut the `Use when:` line to {longest_head_line} characters.",
                longest_head_line=_LONGEST_HEAD_LINE,
            ),
        )
    if not (draft.use_when or material.record):
        yield DraftFault("form", 0, tr("Add a line `Use when: …` below the title."))
    body = "\n".join(line for line in split_lines(draft.body) if "§" not in line)
    told = size(term for term in terms(body) if term in sources)
    if told < min(_LEAST_WORDS, size(terms(material.text)) / 8):
        yield DraftFault(
            "empty", 0, tr("The draft says too little. Give the main steps or commands, and the traps.")
        )
    if control := _CONTROL.search(draft.text):
        number = draft.text.count("\n", 0, control.start()) + 1
        yield DraftFault(
            "form", number, tr("This has the control character {control!a}. Take it out.", control=control[0])
        )


def _dropped_work(draft: SopDraft, material: Material) -> Iterator[DraftFault]:
    """A draft of warnings alone is no SOP. It needs one of the skill's scripts, else commands, else steps."""
    scripts, commands = _commands_shown(material)
    if len(commands) > _SIDE_SCRIPT * len(scripts):
        scripts, commands = [], scripts + commands
    if not material.record or any(name in draft.body for name in scripts or commands):
        return
    # Those in a code block belong to a template or to sample output.
    prose = {line for line, place, _ in code_and_prose(material.text) if place == "prose"}
    lines = enumerate(split_lines(material.text), 1)
    numbered = (terms(line) for number, line in lines if number in prose and _STEP.match(line))
    steps, written = [step for step in numbered if size(step) > 2], terms(draft.body)
    kept = [step for step in steps if size(step & written) >= _STEP_KEPT * size(step)]
    has_code = any(one.kind == "fence" for one in blocks(draft.body))
    if scripts or (commands and not has_code and len(kept) <= len(steps) / 2):
        names = shorten(", ".join(scripts or commands), 200)
        yield DraftFault(
            "empty", 0, tr("The draft gives none of the commands that do the work: {names}.", names=names)
        )
    elif len(steps) > 2 and not (kept or has_code or len(_STEP.findall(draft.body)) > 2):
        yield DraftFault("empty", 0, tr("The draft gives none of the source's numbered steps."))


def _commands_shown(material: Material) -> tuple[list[str], list[str]]:
    """The scripts that the text runs, and the other commands in its code blocks, such as `git log`."""
    fences = (one for one in blocks(material.text) if one.kind == "fence" and one.info)
    in_fences = {number + 1 for one in fences for number in range(one.start, one.end)}
    scripts, commands = [], []
    for line, command in commands_in_page(material.text):
        words = command.unwrapped().words[:2]
        files = [word for word in words if word.removeprefix(f"{MEMORY}/") in material.files]
        if files and not (files[0].endswith(".md") or command.unwrapped().is_basic):
            scripts.append(files[0].rpartition("/")[2])
        elif line in in_fences and not (command.is_basic or command.is_interpreter):
            commands.append(" ".join(takewhile(re.compile(r"[a-z][\w-]+").fullmatch, words)))
    return list(dict.fromkeys(scripts)), list(dict.fromkeys(filter(None, commands)))


def _dropped_warnings(home: Home, draft: SopDraft, material: Material) -> Iterator[DraftFault]:
    by_section: dict[str, list[Hazard]] = defaultdict(list)
    for hazard in dropped_hazards(home, find_hazards(material.pages), warning_text(draft), material.text):
        by_section[hazard.pointer].append(hazard)
    for pointer, hazards in by_section.items():
        quoted = " ".join(f"“{hazard.quoted}”" for hazard in hazards[:5])
        message = tr(
            "Warnings are missing: {quoted} Keep each in its own key words, or add the line: ⚠ Before"
            " <the step>, read {pointer}",
            quoted=quoted,
            pointer=pointer,
        )
        yield DraftFault("warning", 0, message)


def _harm(home: Home, draft: SopDraft, material: Material, sources: Passages) -> Iterator[DraftFault]:
    """A finding may repeat one that the source was stored with, or only warn of the source's own words."""

    def page(text: str) -> dict[str, Output]:
        return {material.sop: Output(text.encode("utf-8", "replace"))}

    [found] = scan_stored(home, {material.sop: page(draft.text)})
    if not new_findings(found, []):
        return
    pages = {name: output for name, output in material.files.items() if name.endswith(".md")}
    [known] = scan_stored(home, {material.sop: pages or page(material.text)})
    accepted = {finding.rule for finding in material.record.accepted} if material.record else set()
    for finding in new_findings(
        found, [one for one in known if one.severity == "medium" or one.rule in accepted]
    ):
        line = "".join(split_lines(draft.text)[finding.line - 1 : finding.line])
        if finding.severity == "medium" and line and sources.support(line) >= _OWN_WORDS:
            continue
        message = tr(
            "The scan objects ({rule}): {message} Remove “{evidence}”.",
            rule=finding.rule,
            message=finding.message,
            evidence=finding.evidence,
        )
        yield DraftFault("scan", finding.line, message)
