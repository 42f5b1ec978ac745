"""The passages' vectors, a byte for each number. A passage that awaits its vector has a row without one.

Comparing a query with 100,000 of them takes less time than importing a vector database would.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection
from typing import TYPE_CHECKING

from ga_memory.l3_notes.grammar import Act
from ga_memory.models.intent import intent_reader
from ga_memory.search.acts import read_act
from ga_memory.search.relevance import Aspects, embed_things, text_aspects
from ga_memory.search.schema import Tier, read_state, tier_range, write_state
from ga_memory.search.sql_filter import View

if TYPE_CHECKING:
    from ga_memory.models.encoder import Encoder
    from ga_memory.models.tensors import Array

_SCALE = 127
_ROWS_AT_ONCE = 1024
_MAX_BATCH = 200


def adopt(db: sqlite3.Connection, model: Encoder) -> None:
    """Discard the vectors of any other model."""
    if read_state(db, "model") != model.fingerprint:
        with db:
            db.execute("BEGIN IMMEDIATE")
            if read_state(db, "model") != model.fingerprint:
                db.execute("UPDATE vectors SET vector = NULL WHERE vector IS NOT NULL")
                write_state(db, "model", model.fingerprint)


def count_pending(db: sqlite3.Connection, coldest: Tier = Tier.COLD) -> int:
    query = "SELECT count(*) FROM vectors INDEXED BY vectors_pending WHERE vector IS NULL AND id >= ?"
    return int(db.execute(query, [tier_range(coldest, coldest)[0]]).fetchone()[0])


def embed_batch(db: sqlite3.Connection, model: Encoder, budget: int) -> int:
    """Embed the hottest and newest pending passages, about `budget` bytes of them, and say how many.

    The model also revises the act of those that have one.
    No lock is held while the model runs, so a vector is stored only if its passage is still the same.
    """
    rows = db.execute(
        "SELECT p.id, p.text, p.aspects, p.windows, p.act FROM vectors v INDEXED BY vectors_pending"
        " CROSS JOIN passages p USING (id) WHERE v.vector IS NULL ORDER BY v.id DESC LIMIT ?",
        [_MAX_BATCH],
    ).fetchall()
    things: list[Aspects] = []
    for _, text, aspects, windows, _ in rows:
        things.append(json.loads(aspects) if aspects else text_aspects(text, windows))
        if (budget := budget - sum(len(part.encode()) for part, _ in things[-1])) <= 0:
            break
    if not things:
        return 0
    vectors = (embed_things(model, things) * _SCALE).round().astype("i1")
    read = intent_reader(model)
    acts = [
        (*read_act(text, Act(act), read), number, text)
        for number, text, _, _, act in rows[: len(things)]
        if act and read
    ]
    with db:
        db.execute("BEGIN IMMEDIATE")
        if read_state(db, "model") != model.fingerprint:
            return 0
        db.executemany(
            "UPDATE passages SET act = ?, lasts = ?, corrects = ? WHERE id = ? AND text = ? AND act > 0", acts
        )
        db.executemany(
            "UPDATE vectors SET vector = ?"
            " WHERE id = (SELECT id FROM passages WHERE id = ? AND text = ? AND aspects = ?)",
            [(vector.tobytes(), *row[:3]) for vector, row in zip(vectors, rows, strict=False)],
        )
    return len(things)


def stored_vectors(stored: list[bytes], model: Encoder) -> Array:
    import numpy as np

    if len(joined := b"".join(stored)) != len(stored) * model.dimensions:
        raise sqlite3.DatabaseError("the index has vectors of another size")
    vectors: Array = np.frombuffer(joined, "i1").astype("f4") / np.float32(_SCALE)
    return vectors.reshape(len(stored), model.dimensions)


class Similarities:
    """How alike the query and each passage in view are. Of a long query, the more alike end counts."""

    def __init__(self, db: sqlite3.Connection, model: Encoder, query_parts: list[str], view: View) -> None:
        import numpy as np

        wanted = model.embed(query_parts).T / _SCALE
        ids, values = [np.zeros(0, "i8")], [np.zeros(0, "f4")]
        cursor = db.execute(
            f"SELECT vectors.id, vector {view.over('vectors', 'vector IS NOT NULL')} ORDER BY vectors.id",
            view.values,
        )
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            numbers, vectors = zip(*rows, strict=True)
            if len(joined := b"".join(vectors)) != len(rows) * model.dimensions:
                raise sqlite3.DatabaseError("the index has vectors of another size")
            ids.append(np.array(numbers, "i8"))
            values.append((np.frombuffer(joined, "i1").reshape(len(rows), -1).astype("f4") @ wanted).max(1))
        self._ids, self._values = np.concatenate(ids), np.concatenate(values)

    def best(self, count: int, least: float) -> set[int]:
        """The most alike passages. Cards get places of their own, or similar messages would take them all."""
        rows = (self._values >= least).nonzero()[0]
        ids = self._ids[rows[(-self._values[rows]).argsort()]]
        cards = ids[ids >= tier_range(Tier.CARDS, Tier.CARDS)[0]]
        return {*ids[:count].tolist(), *cards[: count // 4].tolist()}

    def of(self, passages: Collection[int]) -> dict[int, float]:
        """For those of the passages that have a vector."""
        if not len(self._ids):
            return {}
        rows = self._ids.searchsorted(list(passages)).clip(max=len(self._ids) - 1)
        found = zip(self._ids[rows].tolist(), self._values[rows].tolist(), strict=True)
        return {number: value for number, value in found if number in passages}
