"""LongMemory's project store, with index version 1 or 2, and its global store of lessons."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePosixPath

from ga_memory.importers.pieces import flatten, from_entry, labelled, sections, split, whole
from ga_memory.importers.source import Item, Kind, Remark, SourceFile, date_in, holds
from ga_memory.notes.model import Note
from ga_memory.store.formats import Json
from ga_memory.store.frontmatter import as_list

_SHORTENED = r"\[L[12] ?(?:压缩|归档)版本\]"
_OVERVIEW = r"(?:\.md)?\.overview\.md$"


def _is_project_store(folder: Path) -> bool:
    dated = holds(folder, "[0-9][0-9][0-9][0-9]-*.md")
    return (
        holds(folder, "*.overview.md", ".archive/*.md")
        or sum([dated, *(holds(folder, name) for name in ("index.json", "catalog.md", "domains.md"))]) >= 2
        or (dated and folder.parts[-2:] == ("docs", "memory"))
    )


def _read_project(file: SourceFile) -> Iterator[Item]:
    name = file.path.name
    if str(file.name) == "index.json" and _index(file):
        yield Remark("its dates, tags and summaries went into the notes")
        yield from (
            _from_index(file, entry) for note, entry in _index(file).items() if not _main_copy(file, note)
        )
    elif str(file.name) in ("catalog.md", "domains.md"):
        yield from _derived(file)
    elif (
        re.search(_OVERVIEW, name)
        and file.path.parent == file.root
        and _main_copy(file, re.sub(_OVERVIEW, ".md", name))
    ):
        yield Remark("merged into its note")
    elif file.name.parent.name in ("", ".archive") and (main := _main_copy(file, name)):
        yield from _copy(file, main)
    else:
        yield from _as_it_is(file)


def _as_it_is(file: SourceFile) -> Iterator[Item]:
    if file.name.suffix == ".json" and file.json is None:
        yield Remark("not valid JSON, so it is kept as text")
    yield from whole(file)


def _main_copy(file: SourceFile, name: str) -> SourceFile | None:
    """The live note, unless compaction removed or shortened it."""
    if not name.endswith(".md"):
        return None
    live, original = file.other(name), file.other(f".archive/{name}")
    return original if original and (not live or re.search(_SHORTENED, live.text[:1000])) else live


def _copy(file: SourceFile, main: SourceFile) -> Iterator[Item]:
    if main.path == file.path:
        yield from _note(file)
    elif set(file.text.split("\n")) <= set(main.text.split("\n")):
        yield Remark(f"a copy of {main.name}")
    else:
        yield from whole(file, status="superseded", retired=True)


def _note(file: SourceFile) -> Iterator[Note]:
    name, entry = file.path.name, _index(file).get(file.path.name, {})
    overviews = filter(None, (file.other(f"{stem}.overview.md") for stem in (file.path.stem, name)))
    extras = [
        line for found in overviews for line in found.text.split("\n") if line != f"### {file.path.stem}"
    ]
    extras += [
        f"{key}: {text}" for key in ("title", "summary") if (text := flatten(entry.get(key))) not in file.text
    ]
    added = "\n".join(line for line in dict.fromkeys(extras) if line not in file.text)
    tags = (*as_list(labelled(file.text, "标签", "Tags")), *as_list(entry.get("tags")))
    body = file.page.body + (f"\n\n## Overview\n{added}" if added else "")
    for note in whole(file, body, tags=tags, retired=not file.other(name)):
        moment = date_in(labelled(file.text, "日期", "Date"), flatten(entry.get("date"))) or note.updated
        yield replace(note, created=moment, updated=moment)


def _index(file: SourceFile) -> dict[str, Json]:
    path = file.root / "index.json"
    return _index_at(path, path.stat().st_mtime_ns) if path.is_file() else {}


@lru_cache(maxsize=1)
def _index_at(path: Path, modified: int) -> dict[str, Json]:
    """The entries by file name. Every note asks, so it is parsed once."""
    index = SourceFile(path.parent, path).other(path.name)
    entries = index.json.get("entries") if index and isinstance(index.json, dict) else None
    listed = [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []
    return {PurePosixPath(flatten(entry.get("file")).replace("\\", "/")).name: entry for entry in listed}


def _from_index(file: SourceFile, entry: Json) -> Note:
    """All that is left of a note whose file is gone."""
    text = "\n".join(filter(None, (flatten(entry.get(key)) for key in ("title", "summary", "file"))))
    moment = date_in(flatten(entry.get("date"))) or file.modified
    return Note(text, tags=tuple(as_list(entry.get("tags"))), created=moment, updated=moment)


def _derived(file: SourceFile) -> Iterator[Item]:
    """A generated list. Lines that say something which the store's other files do not go to L4."""
    others = (
        path
        for pattern in ("*.md", "*.json", ".archive/*.md", "domains/*.md")
        for path in file.root.glob(pattern)
    )
    sources = [file.other(path.relative_to(file.root).as_posix()) for path in others]
    known = {
        word
        for source in sources
        if source and str(source.name) not in ("catalog.md", "domains.md")
        for word in re.findall(r"\w+", f"{source.name} {source.text}".lower())
    } | {"已归档"}
    novel = [
        line
        for line in file.text.split("\n")
        if not line.startswith("#") and not known.issuperset(re.findall(r"\b(?!\d+\b)\w+", line.lower()))
    ]
    yield Remark("generated from the other files")
    yield from whole(file, "\n".join(novel), retired=True)


def _read_global(file: SourceFile) -> Iterator[Item]:
    name = str(file.name)
    if name == "config.json":
        yield Remark("LongMemory's own settings")
    elif name == "catalog.md":
        yield from _derived(file)
    elif name == "triggers.json" and (domains := _keywords(file)):
        lines = [f"- {domain}: {', '.join(words)}" for domain, words in domains.items()]
        yield from whole(file, "\n".join(["# Trigger words by domain", *lines]))
    elif file.name.match("domains/*.md"):
        yield from _lessons(file)
    else:
        yield from _as_it_is(file)


def _keywords(file: SourceFile) -> dict[str, list[str]]:
    triggers = file.other("triggers.json")
    domains = triggers.json.get("domains") if triggers and isinstance(triggers.json, dict) else None
    found = domains.items() if isinstance(domains, dict) else ()
    return {name: as_list(domain.get("keywords")) for name, domain in found if isinstance(domain, dict)}


def _lessons(file: SourceFile) -> Iterator[Note]:
    entries, rest = split(file.page.body, sections(2))
    triggers = [as_list(entry.field("触发词", "Triggers?")) for entry in entries]
    claimed = {word.lower() for words in triggers for word in words}
    # A domain's keyword that no lesson names calls up the whole domain, as it did before.
    shared = [word for word in _keywords(file).get(file.path.stem, []) if word not in claimed]
    for entry, words in zip(entries, triggers, strict=True):
        tags = (file.path.stem, *words, *shared)
        yield from_entry(file, entry, dated=entry.field("来源", "Source"), type="lesson", tags=tags)
    yield from whole(file, rest)


PROJECT_STORE = Kind(
    "longmemory",
    _is_project_store,
    _read_project,
    "LongMemory keeps lessons in a global store, usually ~/.claude/longmemory. Import that too.",
)
GLOBAL_STORE = Kind(
    "longmemory-global", lambda folder: holds(folder, "triggers.json", "domains/*.md"), _read_global
)
