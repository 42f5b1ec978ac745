"""Claude Code's transcripts, whose format is internal and may change. Hooks use this too, so it is light."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ga_memory.store.formats import Json, parse_json

_TAIL_BYTES = 4 << 20
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_HOST_BLOCK = (
    r"(?s)<(system-reminder|task-notification|command-(?:name|message|args|contents)"
    r"|(?:local-command|bash)-(?:input|stdout|stderr|caveat)|ide_(?:opened_file|selection|diagnostics)"
    r"|(?:user-prompt-submit|session-start)-hook)>((?:(?!<\1>).)*?)</\1>"
)
_HOST_NOTICES = ("[Request interrupted", "Caveat: The messages below")


class Message(NamedTuple):
    """What one record says. Whatever the user did not type, such as a summary, has the role assistant."""

    id: str
    session: str
    time: str
    role: str
    text: str
    delegated: bool


def message_of(record: Json) -> Message | None:
    """None for tool calls, tool output and the host's own records."""
    kind, session, time = record.get("type"), _text(record, "sessionId"), _text(record, "timestamp")
    if kind == "summary":
        # Its leafUuid is the id of another record.
        name = f"summary of {_text(record, 'leafUuid')}"
        return Message(name, session, time, "assistant", _text(record, "summary"), delegated=False)
    if kind not in ("user", "assistant") or record.get("isMeta"):
        return None
    content = _field(record.get("message"), "content")
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    text = "\n\n".join(_text(block, "text") for block in blocks if _field(block, "type") == "text")
    text = own_words(text) if kind == "user" else text
    if not text.strip() or _field(record.get("message"), "model") == "<synthetic>":
        return None
    delegated = bool(record.get("isSidechain"))
    beside_tools = any(_field(block, "type") == "tool_result" for block in blocks)
    typed = kind == "user" and not (delegated or beside_tools or record.get("isCompactSummary"))
    return Message(_text(record, "uuid"), session, time, "user" if typed else "assistant", text, delegated)


def own_words(prompt: str) -> str:
    """A prompt without what the host put into it. A slash command counts only if the user added words."""
    if "</" in prompt and (inserted := dict(re.findall(_HOST_BLOCK, prompt))):
        arguments = inserted.get("command-args", "").strip()
        command = arguments and f"{inserted.get('command-name', '')} {arguments}"
        prompt = f"{command}\n{re.sub(_HOST_BLOCK, '', prompt).strip()}".strip()
    return "" if prompt.startswith(_HOST_NOTICES) else prompt


def latest_reply(path: str) -> str:
    """The assistant's text since the user last spoke."""
    message = next(filter(None, map(message_of, _latest_records(path))), None)
    return message.text if message and message.role == "assistant" else ""


def context_tokens(path: str) -> int:
    """The input of the latest request to the model. Replies that the host made up count none."""
    for record in _latest_records(path):
        counts = (_field(_field(record.get("message"), "usage"), name) for name in _INPUT_TOKENS)
        if total := sum(count for count in counts if isinstance(count, int) and 0 < count < 10**9):
            return total
    return 0


def _latest_records(path: str) -> Iterator[Json]:
    """The main thread's records since the context was last compacted, newest first."""
    if not os.path.isfile(path := os.path.expanduser(path)):
        return
    with open(path, "rb") as transcript:
        transcript.seek(max(transcript.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        lines = transcript.read().splitlines()
    for record in map(parse_json, reversed(lines)):
        if isinstance(record, dict) and not record.get("isSidechain"):
            if record.get("subtype") == "compact_boundary":
                return
            if record.get("type") in ("user", "assistant") and not record.get("isCompactSummary"):
                yield record


def _field(value: object, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def _text(value: object, key: str) -> str:
    return text if isinstance(text := _field(value, key), str) else ""
