"""What the index holds. All text in here is masked."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ga_memory.search.schema import Tier

if TYPE_CHECKING:
    from ga_memory.l3_notes.model import Note
    from ga_memory.l4_sessions.conversation import LogEntry

LAYERS = ("L1", "L2", "L3", "L4")
SPOKEN = ("turn", "log")
"""The types of document whose passages are the messages of a conversation."""
FILE_TYPES = ("index", "fact", "sop", "script", "file", *SPOKEN)
"""The types of document, besides those of notes."""
AUTHOR_OF_ROLE = {"user": "user", "assistant": "agent"}


class Passage(NamedTuple):
    """A message, or a few lines of a file. `head` holds words that count more, such as a title.

    Its vector is of its first `windows` stretches of text, or of `aspects` (`meaning.Aspects` in JSON).
    With neither it has none. The rest serves ranking: `speaker` is a name that labels the message and
    `addressee` one that it greets, `asks` is 1 if it holds a question and 2 if it ends in one, and `dated`
    tells that it speaks of a time. `act` is the `grammar.Act` of a turn or a note of the user's; of these,
    only turns have a `time`.
    """

    line: int
    text: str
    head: str = ""
    time: float | None = None
    author: str = ""
    turn: str = ""
    speaker: str = ""
    addressee: str = ""
    length: int = 0
    asks: int = 0
    dated: bool = False
    act: int = 0
    windows: int = 0
    aspects: str = ""


class Document(NamedTuple):
    """A note, a file, or one `member` of a file, such as a log in an archive.

    A `stamp` that is the same as last time spares reading the member. `note` is a note's id.
    `ours` marks what ga-memory wrote, its own SOPs and the daily logs, which is rarely what is sought.
    `summary` is what `recall` shows, and is `guessed` for an SOP that does not state its use. A log has
    `entries` in place of passages. The fields before `tier` are the columns of the table `documents`.
    """

    layer: str
    type: str
    title: str
    member: str = ""
    stamp: str = ""
    note: str = ""
    author: str = ""
    scope: str = "global"
    project: str = ""
    session: str = ""
    tags: str = ""
    time: float | None = None
    expires: float | None = None
    status: str = "active"
    pinned: bool = False
    ours: bool = False
    summary: str = ""
    guessed: bool = False
    tier: Tier = Tier.COLD
    passages: Iterable[Passage] = ()
    entries: Iterable[LogEntry] | None = None
    triggers: Sequence[str] = ()
    whole_note: Note | None = None
