"""Migrated skills as they are on disk now: list them, look at one, remove some."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ga_memory.insight import update_index
from ga_memory.skills.machine import Machine
from ga_memory.skills.model import Form, Needs, Output, Remark
from ga_memory.skills.provenance import (
    Accepted,
    Record,
    Tried,
    base_path,
    find_record,
    load_records,
    record_path,
)
from ga_memory.skills.reconcile import Changes, plan_changes, text_files
from ga_memory.skills.soundness import Flaw, find_flaws
from ga_memory.store.errors import GaMemoryError
from ga_memory.store.files import digest_file
from ga_memory.store.home import Home
from ga_memory.store.text import shorten
from ga_memory.store.tree import list_tree, tree_file
from ga_memory.writing import writing


@dataclass(frozen=True)
class Listed:
    """`state` is that of the SOP: `as migrated`, `edited` or `missing`."""

    name: str
    slug: str
    description: str
    source: str
    sop: str
    module: str | None
    form: Form
    state: str
    verdict: str
    tried: Tried | None
    updated: str


@dataclass(frozen=True)
class Shown(Listed):
    licence: str
    commit: str
    migrated: str
    needs: Needs
    missing: Needs
    accepted: list[Accepted]
    remarks: list[Remark]
    files: list[str]
    edited: list[str]
    deleted: list[str]
    added: list[str]


@dataclass(frozen=True)
class Removed:
    """`left` are files in the skill's folder that we did not write."""

    name: str
    slug: str
    files: int
    edited: list[str]
    left: list[str]


class EditedError(GaMemoryError):
    def __init__(self, paths: Sequence[str]) -> None:
        super().__init__(
            f"Edited since migration: {shorten(', '.join(paths), 400)}. Nothing was removed.",
            "Keep a copy with `ga-memory skills export`, then add --force.",
        )


def list_skills(home: Home) -> list[Listed]:
    return [_listed(home, record) for record in load_records(home)]


def show_skill(home: Home, name: str) -> Shown:
    record = find_record(home, name)
    edited, deleted = local_edits(home, record)
    return Shown(
        **vars(_listed(home, record)),
        licence=record.licence,
        commit=record.origin.commit,
        migrated=record.migrated,
        needs=record.needs,
        missing=Machine(home).missing(record.needs),
        accepted=record.accepted,
        remarks=record.remarks,
        files=labels(list(record.files)),
        edited=labels(edited),
        deleted=labels(deleted),
        added=labels(_added(home, record)),
    )


def remove_skills(home: Home, names: Sequence[str], *, force: bool = False) -> list[Removed]:
    """Remove the files that we wrote. One that was edited since stops everything, unless `force`."""
    slugs = dict.fromkeys(find_record(home, name).slug for name in names)
    removed, top_level = [], set[str]()
    with writing(home, "skills remove") as tx:
        for record in [find_record(home, slug) for slug in slugs]:
            seen = {name: digest_file(home.memory / name) for name in record.files}
            edited = labels([name for name, now in seen.items() if now not in (None, record.files[name])])
            if edited and not force:
                raise EditedError(edited)
            plan_changes(tx, Changes(dict.fromkeys(seen), seen))
            tx.delete(record_path(home, record.slug))
            tx.delete(base_path(home, record.slug))
            top_level.update(name for name in seen if "/" not in name)
            count = sum(now is not None for now in seen.values())
            removed.append(Removed(record.name, record.slug, count, edited, labels(_added(home, record))))
        update_index(tx, removed=top_level)
        tx.summary = f"removed {', '.join(slugs)}"
    return removed


def local_edits(home: Home, record: Record) -> tuple[list[str], list[str]]:
    """The files that were edited, and those that were deleted, since we wrote them."""
    now = {name: digest_file(home.memory / name) for name in record.files}
    edited = [name for name, digest in now.items() if digest not in (None, record.files[name])]
    return edited, [name for name, digest in now.items() if digest is None]


def current_files(home: Home, slug: str) -> dict[str, Output]:
    return files_of(home.memory / f"{slug}_sop.md")


def files_of(sop: Path) -> dict[str, Output]:
    """An SOP, its module and its whole folder, with what others put there, by path from the SOP's folder."""
    module = sop.with_name(f"{sop.stem.removesuffix('_sop')}.py")
    files = [tree_file(path, path.name) for path in (sop, module) if path.is_file()]
    if (folder := sop.with_suffix("")).is_dir():
        tree = list_tree(folder, skip=lambda inner: inner.name in ("__pycache__", "node_modules", ".venv"))
        files += [replace(file, path=f"{folder.name}/{file.path}") for file in tree if file.link is None]
    return {file.path: Output(file) for file in files}


def static_check(home: Home, record: Record, files: Mapping[str, Output]) -> list[Flaw]:
    """A deleted page is no flaw while nothing links to it, since condensing an SOP drops its parts."""
    lost = [
        name
        for name in record.files
        if name not in files and (name == record.sop or not name.endswith(".md"))
    ]
    lost = [name for name in lost if not os.path.exists(home.memory / name)]
    missing = [Flaw("missing", name, 0, name, "The file is gone.") for name in lost]
    return missing + find_flaws(text_files(files), lambda name: os.path.exists(home.memory / name))


def labels(names: Sequence[str]) -> list[str]:
    return [f"memory/{name}" for name in names]


def _added(home: Home, record: Record) -> list[str]:
    return [name for name in current_files(home, record.slug) if "/" in name and name not in record.files]


def _listed(home: Home, record: Record) -> Listed:
    now = digest_file(home.memory / record.sop)
    return Listed(
        name=record.name,
        slug=record.slug,
        description=record.description,
        source=record.origin.source(home),
        sop=f"memory/{record.sop}",
        module=record.module and f"memory/{record.module}",
        form=record.form,
        state="missing"
        if now is None
        else "as migrated"
        if now == record.files.get(record.sop)
        else "edited",
        verdict=record.verdict,
        tried=record.tried,
        updated=record.updated,
    )
