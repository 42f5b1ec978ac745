"""Put a file's documents into the index, touching only what differs from what is there."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime
from itertools import chain, islice
from typing import TYPE_CHECKING

from ga_memory.errors import GaMemoryError
from ga_memory.i18n import tr
from ga_memory.search.documents import read_documents
from ga_memory.search.model import Document, Passage
from ga_memory.search.schema import POSITION_BITS, SERIAL_BITS, Tier, id_range, packed
from ga_memory.search.sources import Area
from ga_memory.search.terms import index_text
from ga_memory.search.triggers import store_triggers
from ga_memory.store.home import Home

if TYPE_CHECKING:
    from ga_memory.l3_notes.model import Note

_BATCH = 1000
_DOCUMENT_COLUMNS = Document._fields[: Document._fields.index("tier")]
_PUT_DOCUMENT = (
    f"REPLACE INTO documents (id, path, {', '.join(_DOCUMENT_COLUMNS)}) "
    f"VALUES (?, ?{', ?' * len(_DOCUMENT_COLUMNS)})"
)
_PASSAGE_COLUMNS = ", ".join(Passage._fields)
_PUT_PASSAGE = f"INSERT INTO passages (id, {_PASSAGE_COLUMNS}) VALUES (?{', ?' * len(Passage._fields)})"


def store_file(db: sqlite3.Connection, home: Home, area: Area, label: str) -> None:
    rows = db.execute("SELECT member, id, stamp FROM documents WHERE path = ?", [packed(label)]).fetchall()
    stored = {member: number for member, number, _ in rows}
    stamps = {member: stamp for member, _, stamp in rows}
    seen = set()
    try:
        for document in read_documents(home, area, home.locate(label)):
            if document.member not in seen:
                seen.add(document.member)
                if not document.stamp or document.stamp != stamps.get(document.member):
                    # It stays among those to remove until it is whole, as a log may turn out damaged.
                    number = stored[document.member] = stored.get(document.member) or _new_id(
                        db, document.tier
                    )
                    _store(db, home, number, label, document, stamps.get(document.member))
                del stored[document.member]
    except GaMemoryError as error:
        home.listener.notice(tr("Search passes over a file. {error}", error=error))
    for number in stored.values():
        _remove(db, number)


def remove_file(db: sqlite3.Connection, label: str) -> None:
    for (number,) in db.execute("SELECT id FROM documents WHERE path = ?", [packed(label)]).fetchall():
        _remove(db, number)


def insert_passages(db: sqlite3.Connection, numbered: Iterable[tuple[int, Passage]]) -> None:
    numbered = iter(numbered)
    while added := list(islice(numbered, _BATCH)):
        db.executemany(_PUT_PASSAGE, [(row, *passage) for row, passage in added])
        db.executemany(
            "INSERT INTO terms (rowid, head, text) VALUES (?, ?, ?)",
            [(row, index_text(passage.head), index_text(passage.text)) for row, passage in added],
        )
        db.executemany(
            "INSERT INTO vectors (id) VALUES (?)",
            [(row,) for row, passage in added if passage.windows or passage.aspects],
        )


def _new_id(db: sqlite3.Connection, tier: Tier) -> int:
    floor = tier << SERIAL_BITS
    (last,) = db.execute("SELECT max(id) FROM documents WHERE id < ?", [floor + 2**SERIAL_BITS]).fetchone()
    return max(floor, int(last or 0)) + 1


def _store(
    db: sqlite3.Connection, home: Home, number: int, label: str, document: Document, old_stamp: str | None
) -> None:
    """`old_stamp` is None for a new document."""
    values = [getattr(document, name) for name in _DOCUMENT_COLUMNS]
    db.execute(_PUT_DOCUMENT, [number, packed(label), *values])
    if document.entries is not None:
        from ga_memory.search.logs import store_log

        store_log(db, number, home.locate(label), document, old_stamp)
        return
    if note := document.whole_note:
        db.execute("REPLACE INTO notes VALUES (?, ?, ?)", [number, note.written, _as_record(home, note)])
    passages: Iterator[Passage] = islice(document.passages, 1 << POSITION_BITS)
    kept = 0
    if old_stamp is not None:
        kept, passages = _after_common_start(db, number, passages)
        _remove_passages(db, number, kept)
    insert_passages(db, enumerate(passages, id_range(number)[0] + kept))
    if document.triggers or old_stamp is not None:
        store_triggers(db, number, [(phrase, label) for phrase in document.triggers])


def _as_record(home: Home, note: Note) -> bytes:
    """What `notes.indexed_notes` reads back."""
    fields = vars(note) | {"project": note.project and home.label(note.project)}
    return packed(json.dumps(fields, ensure_ascii=False, default=datetime.isoformat))


def _after_common_start(
    db: sqlite3.Connection, number: int, passages: Iterator[Passage]
) -> tuple[int, Iterator[Passage]]:
    """How many passages are as they were, and the rest. A file that has only grown keeps all its old ones."""
    query, kept = f"SELECT {_PASSAGE_COLUMNS} FROM passages WHERE id BETWEEN ? AND ?", 0
    with closing(db.execute(query, id_range(number))) as rows:
        for row, passage in zip(rows, passages, strict=False):
            if Passage(*row)._replace(act=passage.act) != passage:  # The model may have revised the act.
                return kept, chain([passage], passages)
            kept += 1
    return kept, passages


def _remove(db: sqlite3.Connection, number: int) -> None:
    _remove_passages(db, number, 0)
    store_triggers(db, number, [])
    db.execute("DELETE FROM documents WHERE id = ?", [number])
    db.execute("DELETE FROM notes WHERE id = ?", [number])
    db.execute("DELETE FROM blocks WHERE document = ?", [number])


def _remove_passages(db: sqlite3.Connection, number: int, kept: int) -> None:
    first, last = id_range(number)
    span = first + kept, last
    rows = db.execute("SELECT id, head, text FROM passages WHERE id BETWEEN ? AND ?", span)
    # A table without content of its own must be told the terms that it is to drop.
    db.executemany(
        "INSERT INTO terms (terms, rowid, head, text) VALUES ('delete', ?, ?, ?)",
        ((row, index_text(head), index_text(text)) for row, head, text in rows),
    )
    db.execute("DELETE FROM passages WHERE id BETWEEN ? AND ?", span)
    db.execute("DELETE FROM vectors WHERE id BETWEEN ? AND ?", span)
