"""What hooks need from the end of a Claude Code transcript, whose format may change without notice."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

_TAIL_BYTES = 1 << 20
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class LastReply(NamedTuple):
    text: str = ""
    context_tokens: int = 0


def last_reply(path: str) -> LastReply:
    """The main thread's latest reply since the context was last compacted."""
    if not os.path.isfile(path):
        return LastReply()
    with open(path, "rb") as transcript:
        transcript.seek(max(transcript.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        lines = transcript.read().splitlines()
    for line in reversed(lines):
        try:
            record = json.loads(line)
            if record.get("subtype") == "compact_boundary":
                break
            if record["type"] == "assistant" and not record.get("isSidechain"):
                message = record["message"]
                blocks = message.get("content") if isinstance(message.get("content"), list) else []
                text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
                usage = message.get("usage") or {}
                return LastReply(text, sum(int(usage.get(name) or 0) for name in _INPUT_TOKENS))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            continue
    return LastReply()
