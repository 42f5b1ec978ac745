"""The index's tables.

A file holds documents (an archive has one for each log), and a document holds passages. A passage's id is its
document's id followed by its position, so a match alone tells what stands next to it and where it belongs.
"""

from __future__ import annotations

from ga_memory.search.terms import TOKENIZER

FORMAT = 3

POSITION_BITS = 20
SERIAL_BITS = 32
TIERS = {"cold": 0, "retired": 0, "logs": 0, "trees": 1, "notes": 2, "top": 3}
"""A document's id starts with its area's tier, so that descending ids run from hot to cold and new to old."""

TABLES = (
    """CREATE TABLE folders (
        path BLOB PRIMARY KEY, kind TEXT, area BLOB, stamp INT, contents INT) WITHOUT ROWID""",
    "CREATE TABLE files (folder BLOB, name BLOB, stamp INT, PRIMARY KEY (folder, name)) WITHOUT ROWID",
    """CREATE TABLE documents (
        id INTEGER PRIMARY KEY, path BLOB, member TEXT, stamp TEXT, layer TEXT, type TEXT, title TEXT,
        note TEXT, author TEXT, scope TEXT, project TEXT, session TEXT, tags TEXT, time REAL, expires REAL,
        status TEXT, pinned INT, ours INT, summary TEXT)""",
    "CREATE INDEX documents_by_path ON documents (path)",
    "CREATE TABLE notes (id INTEGER PRIMARY KEY, written INT, record BLOB)",
    """CREATE TABLE passages (
        id INTEGER PRIMARY KEY, line INT, time REAL, author TEXT, turn TEXT, speaker TEXT, addressee TEXT,
        length INT, asks INT, dated INT, head TEXT, text TEXT)""",
    "CREATE INDEX passages_by_time ON passages (time)",
    "CREATE INDEX passages_by_addressee ON passages (addressee, author) WHERE addressee != ''",
    f"CREATE VIRTUAL TABLE terms USING fts5(head, text, content='', tokenize='{TOKENIZER}')",
    f"CREATE VIRTUAL TABLE cues USING fts5(key, name, about, tokenize='{TOKENIZER}')",
)


def id_range(document: int) -> tuple[int, int]:
    """The first and last id that a document's passages and cues can have."""
    return document << POSITION_BITS, ((document + 1) << POSITION_BITS) - 1


def packed(name: str) -> bytes:
    """A path as stored. File names need not be valid Unicode, which SQLite's text must be."""
    return name.encode("utf-8", "surrogatepass")


def unpacked(stored: bytes) -> str:
    return stored.decode("utf-8", "surrogatepass")


def is_busy(error: Exception) -> bool:
    return "is locked" in str(error)
