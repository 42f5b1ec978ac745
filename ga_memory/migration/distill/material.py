"""What a draft is written from, and checked against."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ga_memory.errors import GaMemoryError
from ga_memory.i18n import tr
from ga_memory.l3_skills.model import Output, SkillNeeds, text_files
from ga_memory.l3_skills.provenance import UPSTREAM, Record, TrialRecord, read_bases
from ga_memory.l3_skills.stored_files import current_files
from ga_memory.l3_skills.trials import TRIAL_LINE, recorded_trials
from ga_memory.migration.manage.relative import rejoined
from ga_memory.migration.rewrite.phrases import Phrases, said, wording_for
from ga_memory.migration.trial.readiness import needs_of
from ga_memory.store.files import read_optional
from ga_memory.store.home import Home
from ga_memory.text.filenames import first_free
from ga_memory.text.plain import decode_or_none, split_lines

_CREDENTIAL = re.compile(r"\b(?!YOUR_|MY_)[A-Z][A-Z0-9_]+_(?:KEY|TOKEN|SECRET|PASSWORD)\b", re.ASCII)
_MOST_CREDENTIALS = 6


@dataclass(frozen=True)
class CommandRun:
    """A command that a session ran. `language` is `shell` or `python`."""

    language: str
    code: str
    succeeded: bool
    output: str


@dataclass(frozen=True)
class Material:
    """Paths are below `memory/`. There is a `record` for a skill, and a `session` otherwise.

    `text` is the full text, and `pages` are the files that hold it, starting with `full`. `files` are all
    the skill's files as they will be beside the distilled SOP. `present` is the SOP as it is now, unless it
    is the full text, and `additions` are the lines that people and agents wrote into it. `upstream` is the
    text that an earlier draft was made from. `needs` are the rules' guess.
    """

    slug: str
    text: str
    record: Record | None = None
    session: str = ""
    full: str = ""
    pages: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, Output] = field(default_factory=dict)
    needs: SkillNeeds = field(default_factory=SkillNeeds)
    trials: Sequence[TrialRecord] = ()
    steps: Sequence[CommandRun] = ()
    present: str = ""
    additions: str = ""
    present_digest: str | None = None
    upstream: str = ""

    @property
    def sop(self) -> str:
        return f"{self.slug}_sop.md"

    @property
    def words(self) -> Phrases:
        """A session's language is that of its messages, whatever its tools printed."""
        messages = re.findall(r"(?m)^\[(?:user|assistant)\] (.*)", self.text) if self.session else []
        return wording_for("", "\n".join(messages) or self.text)

    @property
    def is_stale(self) -> bool:
        return bool(self.record and self.record.distilled and self.record.distilled.stale)

    @property
    def other_keys(self) -> list[str]:
        """A key that the text names is worth its few tokens, even if it is optional or kept in a file."""
        named = Counter(_CREDENTIAL.findall(self.text if self.record else "")).most_common(_MOST_CREDENTIALS)
        return [name for name, _ in named if name not in self.needs.variables]

    def sources(self) -> dict[str, str]:
        """Every text that a draft may take its facts from."""
        trials = "\n\n".join(f"{one.command}\n{one.output}\n{one.learnt}" for one in self.trials)
        texts = {name: text_of(data) for name, data in text_files(self.files).items()}
        return texts | {"(text)": self.text, "(trials)": trials, "(additions)": self.additions}


def skill_material(home: Home, record: Record) -> Material:
    """The full text is the source's own, since local edits to the SOP may have cut it."""
    files, bases = current_files(home, record.slug), read_bases(home, record)
    trials, sop = recorded_trials(record, files), files.pop(record.sop, None)
    full = record.distilled.full if record.distilled else free_page(home, record, "FULL")
    first = bases.get(full if record.distilled else record.sop)
    if full not in files:
        if first is None and (sop is None or record.distilled):
            raise GaMemoryError(
                tr("The full text of {slug} is gone.", slug=record.slug),
                tr("`ga-memory skills update {slug} --prefer source` brings it back.", slug=record.slug),
            )
        files[full] = Output(first) if first is not None else sop or Output(b"")
    # Condensing by hand deletes the parts, which the full text needs again.
    parts = {name: Output(data) for name, data in bases.items() if name.startswith(f"{record.folder}/part")}
    edited = record.distilled.edited if record.distilled else None
    files = parts | {name: output for name, output in files.items() if name != edited}
    text, pages = full_text(files, full)
    is_changed = sop is not None and (bool(record.distilled) or sop.digest != files[full].digest)
    return Material(
        slug=record.slug,
        text=text,
        record=record,
        full=full,
        pages=pages,
        files=files,
        needs=needs_of(home, record),
        trials=trials,
        present=text_of(sop.read()) if sop and is_changed else "",
        additions=added_lines(home, record, bases),
        present_digest=sop.digest if sop else None,
        upstream=text_of(bases.get(UPSTREAM, b"")),
    )


def added_lines(home: Home, record: Record, bases: Mapping[str, bytes]) -> str:
    """What was written into the SOP here, before it was distilled or since."""
    added = []
    for name in filter(None, (record.sop, record.distilled.edited if record.distilled else "")):
        original = set(split_lines(text_of(bases.get(name, b""))))
        lines = split_lines(text_of(read_optional(home.memory / name) or b""))
        added += [line for line in lines if line not in original and name in bases]
    return "\n".join(added)


def full_text(files: Mapping[str, Output], full: str) -> tuple[str, dict[str, str]]:
    """The SOP's parts as one text, without the lines that are not the source's; and each part by its path."""
    folder = full.partition("/")[0]
    pages = {full: text_of(files[full].read())}

    def read(part: str) -> str | None:
        if (name := f"{folder}/{part}") in files:
            pages[name] = text_of(files[name].read())
        return pages.get(name)

    lines, _ = rejoined(split_lines(pages[full]), folder, read)
    kept = (line for line in lines if not (TRIAL_LINE.match(line) or said("source").fullmatch(line)))
    return "\n".join(kept) + "\n", pages


def free_page(home: Home, record: Record, stem: str) -> str:
    """A name in the skill's folder that is free even where case does not count."""
    present = (f"{record.folder}/{path.name}" for path in (home.memory / record.folder).glob("*"))
    taken = {name.casefold() for name in (*record.files, *present)}
    return first_free(f"{record.folder}/{stem}", lambda path: f"{path}.md".casefold() in taken) + ".md"


def text_of(data: bytes) -> str:
    decoded = decode_or_none(data)
    return decoded.text.replace("\r\n", "\n") if decoded else ""
