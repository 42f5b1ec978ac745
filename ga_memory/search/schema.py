"""The index's tables.

A file holds documents (an archive has one for each log), and a document holds passages. A passage's id is its
document's id followed by its position, so a match alone tells what stands next to it and where it belongs.
"""

from __future__ import annotations

import sqlite3
from enum import IntEnum
from typing import Any

from ga_memory.search.terms import TOKENIZER

FORMAT = 7

POSITION_BITS = 20
SERIAL_BITS = 32


class Tier(IntEnum):
    """The start of a document's id. Descending ids run from hot to cold, and each tier is a range of ids.

    NOTES has the facts too. CARDS has one short document for each SOP or script, which says what it is for.
    """

    COLD = 0
    TURNS = 1
    TREES = 2
    PAGES = 3
    NOTES = 4
    CARDS = 5


TABLES = (
    "CREATE TABLE state (name TEXT PRIMARY KEY, value) WITHOUT ROWID",
    """CREATE TABLE folders (
        path BLOB PRIMARY KEY, kind TEXT, area BLOB, stamp INT, contents INT) WITHOUT ROWID""",
    "CREATE TABLE files (folder BLOB, name BLOB, stamp INT, PRIMARY KEY (folder, name)) WITHOUT ROWID",
    """CREATE TABLE documents (
        id INTEGER PRIMARY KEY, path BLOB, member TEXT, stamp TEXT, layer TEXT, type TEXT, title TEXT,
        note TEXT, author TEXT, scope TEXT, project TEXT, session TEXT, tags TEXT, time REAL, expires REAL,
        status TEXT, pinned INT, ours INT, summary TEXT, guessed INT)""",
    "CREATE INDEX documents_by_path ON documents (path)",
    "CREATE TABLE notes (id INTEGER PRIMARY KEY, written INT, record BLOB)",
    """CREATE TABLE passages (
        id INTEGER PRIMARY KEY, line INT, time REAL, author TEXT, turn TEXT, speaker TEXT, addressee TEXT,
        length INT, asks INT, dated INT, act INT, windows INT, aspects TEXT, head TEXT, text TEXT,
        lasts REAL, corrects REAL)""",
    "CREATE INDEX passages_by_act ON passages (act, time) WHERE act > 0",
    "CREATE INDEX passages_by_time ON passages (time)",
    "CREATE INDEX passages_by_addressee ON passages (addressee, author) WHERE addressee != ''",
    f"CREATE VIRTUAL TABLE terms USING fts5(head, text, content='', tokenize='{TOKENIZER}')",
    # See vectors.py.
    "CREATE TABLE vectors (id INTEGER PRIMARY KEY, vector BLOB)",
    "CREATE INDEX vectors_pending ON vectors (id) WHERE vector IS NULL",
    # See triggers.py.
    f"CREATE VIRTUAL TABLE triggers USING fts5(words, path UNINDEXED, tokenize='{TOKENIZER}')",
    "CREATE TABLE choices (path BLOB PRIMARY KEY, pinned INT, disabled INT) WITHOUT ROWID",
    # See logs.py.
    """CREATE TABLE blocks (
        id INTEGER PRIMARY KEY AUTOINCREMENT, document INT, line INT, end_line INT, size INT, author TEXT,
        first_time REAL, last_time REAL, last_line INT)""",
    "CREATE INDEX blocks_by_document ON blocks (document, line)",
    f"""CREATE VIRTUAL TABLE block_terms
        USING fts5(text, content='', detail=none, columnsize=0, tokenize='{TOKENIZER}')""",
)


def id_range(document: int) -> tuple[int, int]:
    """The first and last id that a document's passages and triggers can have."""
    return document << POSITION_BITS, ((document + 1) << POSITION_BITS) - 1


def tier_range(coldest: Tier, hottest: Tier) -> tuple[int, int]:
    """The first and last id that a passage of these tiers can have."""
    bits = SERIAL_BITS + POSITION_BITS
    return coldest << bits, ((hottest + 1) << bits) - 1


def read_state(db: sqlite3.Connection, name: str) -> Any:
    row = db.execute("SELECT value FROM state WHERE name = ?", [name]).fetchone()
    return row[0] if row else None


def write_state(db: sqlite3.Connection, name: str, value: object) -> None:
    db.execute("REPLACE INTO state VALUES (?, ?)", [name, value])


def packed(name: str) -> bytes:
    """A path as stored. File names need not be valid Unicode, which SQLite's text must be."""
    return name.encode("utf-8", "surrogatepass")


def unpacked(stored: bytes) -> str:
    return stored.decode("utf-8", "surrogatepass")


def is_busy(error: Exception) -> bool:
    return "is locked" in str(error)
