"""Claude Code's auto memory, and its transcripts."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from ga_memory.importers.pieces import flat_page, flatten, whole
from ga_memory.importers.source import Item, Kind, Remark, SourceFile, date_in, holds, parse_json
from ga_memory.notes.model import Note
from ga_memory.notes.turns import ROLES, Turn
from ga_memory.store.errors import GaMemoryError
from ga_memory.store.formats import Json

# Claude writes these files, so even what they say about the user is an agent's note.
_TYPES = {"user": "preference", "feedback": "lesson"}
_HOST_TAG = (
    r"<(system-reminder|command-[a-z]+|local-command-[a-z]+|bash-[a-z]+|ide_[a-z_]+|task-notification"
    r"|[a-z-]+-hook)>"
)
_HOST_NOTICES = ("[Request interrupted", "Caveat: The messages below")


def _read_memory(file: SourceFile) -> Iterator[Item]:
    page = flat_page(file)
    kind = {"type": _TYPES[page.text("type")]} if page.text("type") in _TYPES else {}
    yield from whole(file, session=page.text("originSessionId"), **kind)


def _read_transcript(file: SourceFile) -> Iterator[Item]:
    if file.name.suffix != ".jsonl":
        yield Remark("not a transcript")
        return
    broken: list[str] = []
    counts: Counter[bool] = Counter()
    with file.path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            record = parse_json(line)
            if isinstance(record, dict):
                turn = _turn(file, record, number)
                counts[turn is not None] += 1
                yield from [turn] if turn else []
            elif line.strip():
                broken.append(line.decode("utf-8", "replace").strip())
    if not counts and broken:
        raise GaMemoryError("It holds no JSON lines in UTF-8.", "Give the file as Claude Code wrote it.")
    if counts[False]:
        yield Remark(f"left out {counts[False]:,} of tool calls, tool output and host records")
    if broken:
        title = f"Damaged lines of transcript {file.path.stem}"
        yield Note("\n".join(broken), title=title, created=file.modified, updated=file.modified, retired=True)


def _turn(file: SourceFile, record: Json, number: int) -> Turn | None:
    kind, message = record.get("type"), record.get("message")
    content = (
        record.get("summary")
        if kind == "summary"
        else message.get("content")
        if isinstance(message, dict)
        else message
    )
    if kind not in (*ROLES, "summary") or record.get("isMeta"):
        return None
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    text = (
        content
        if isinstance(content, str)
        else "\n\n".join(flatten(b.get("text")) for b in blocks if b.get("type") == "text")
    )
    text = _without_host_text(text) if kind == "user" else text
    if not text.strip() or text.startswith(_HOST_NOTICES):
        return None
    delegated = record.get("isSidechain") or "subagents" in file.path.parts[-2:]
    beside_tools = any(block.get("type") == "tool_result" for block in blocks)
    own_words = kind == "user" and not (delegated or beside_tools or record.get("isCompactSummary"))
    session = flatten(record.get("sessionId")) or file.path.stem
    return Turn(
        f"{session}/{file.path.stem}" if delegated and session != file.path.stem else session,
        flatten(record.get("uuid") or record.get("leafUuid")) or number,
        "user" if own_words else "assistant",
        text,
        (date_in(flatten(record.get("timestamp"))) or file.modified).isoformat(),
    )


def _without_host_text(text: str) -> str:
    kept, done = [], 0
    for tag in re.finditer(_HOST_TAG, text):
        if tag.start() >= done:
            kept.append(text[done : tag.start()])
            end = text.find(f"</{tag[1]}>", tag.end())
            done = len(text) if end < 0 else end + len(tag[1]) + 3
    return ("".join(kept) + text[done:]).strip() if done else text


AUTO_MEMORY = Kind("claude-code", lambda folder: holds(folder, "MEMORY.md"), _read_memory)
TRANSCRIPTS = Kind("claude-code-transcripts", lambda folder: holds(folder, "**/*.jsonl"), _read_transcript)
