"""Plan a change to an archive: write a new one aside, read all of it back, and only then hand it in."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ga_memory.sessions.origin import Origin
from ga_memory.store import files
from ga_memory.store.archives import (
    ArchiveError,
    Chunks,
    Member,
    digest_chunks,
    file_chunks,
    list_members,
    read_members,
    write_archive,
)
from ga_memory.store.archives.model import CHUNK
from ga_memory.store.errors import GaMemoryError
from ga_memory.store.transaction import Transaction


def scratch_file(tx: Transaction, suffix: str = "") -> Path:
    return tx.scratch / f"{os.urandom(6).hex()}{suffix}"


def spool(tx: Transaction, chunks: Chunks) -> Path:
    path = scratch_file(tx)
    with open(path, "wb") as target:
        target.writelines(chunks)
    return path


def start_alike(one: Path, other: Path) -> bool:
    """Whether the shorter file is the beginning of the longer. An empty one begins only another empty one."""
    left = min(sizes := (one.stat().st_size, other.stat().st_size))
    if not left:
        return not any(sizes)
    with open(one, "rb") as ours, open(other, "rb") as theirs:
        steps = (min(CHUNK, left - done) for done in range(0, left, CHUNK))
        return all(ours.read(step) == theirs.read(step) for step in steps)


def plan_archive(
    tx: Transaction,
    path: Path,
    added: Sequence[tuple[Member, str]],
    contents: Iterable[Chunks],
    *,
    dropped: Collection[str] = (),
) -> int:
    """Plan an archive with more members, each given with its digest, and without `dropped`. Returns its size."""
    before = files.digest_file(path)
    tx.expect(path, before)
    kept = [member for member in list_members(path) if member.name not in dropped] if before else []
    members, fresh = [member for member, _ in added], scratch_file(tx, path.suffix)
    if dropped:
        earlier = (chunks for member, chunks in read_members(path) if member.name not in dropped)
        write_archive(fresh, [*kept, *members], itertools.chain(earlier, contents))
    else:
        write_archive(fresh, members, contents, after=path if before else None)
    try:
        sound = _holds(fresh, [*((member, None) for member in kept), *added])
    except ArchiveError:
        sound = False
    if not sound:
        if before:
            _holds(path, [])  # If the damage was copied from there, this names it.
        raise GaMemoryError(
            f"The new {path.name} did not read back as written.", "Check the disk and run the command again."
        )
    tx.copy(path, fresh)
    return fresh.stat().st_size


def _holds(path: Path, expected: Sequence[tuple[Member, str | None]]) -> bool:
    """Read a whole archive. A member that comes without a digest is left to the format's checksum."""
    found = []
    for index, (member, chunks) in enumerate(read_members(path)):
        if index < len(expected) and expected[index][1]:
            found.append((member.name, member.size, member.comment, digest_chunks(chunks)))
        else:
            found.append((member.name, sum(map(len, chunks)), member.comment, ""))
    return found == [(member.name, member.size, member.comment, digest or "") for member, digest in expected]


def plan_rewrite(tx: Transaction, archive: Path, change: Callable[[bytes], bytes]) -> list[str]:
    """Pass each member's bytes, and its title in UTF-8, through `change`. Returns the members that changed.

    Call it once for an archive in one transaction. A damaged archive raises ArchiveError.
    """
    added: list[tuple[Member, str]] = []
    spooled: list[Path] = []
    for member, chunks in read_members(archive):
        old = b"".join(chunks)
        new, comment = change(old), member.comment
        if origin := Origin.from_comment(comment, member.name):
            title = change(origin.title.encode("utf-8", "replace")).decode("utf-8", "replace")
            if new != old or title != origin.title:
                comment = replace(origin, title=title, sha256=files.digest(new)).as_comment()
        if (new, comment) != (old, member.comment):
            added.append((replace(member, size=len(new), comment=comment), files.digest(new)))
            spooled.append(spool(tx, [new]))
    names = [member.name for member, _ in added]
    if added:
        plan_archive(tx, archive, added, map(file_chunks, spooled), dropped=names)
    return names
