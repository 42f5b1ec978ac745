"""Fill a home with turns, notes and logs."""

import json


def turn_lines(*texts, session="s1", time="2025-03-10T10:00:00", first=1):
    turns = (
        {
            "session": session,
            "turn": number,
            "role": ("assistant", "user")[number % 2],
            "text": text,
            "time": time,
        }
        for number, text in enumerate(texts, first)
    )
    return "".join(json.dumps(turn) + "\n" for turn in turns)


def note_page(text, **fields):
    return "---\n" + "".join(f"{name}: {value}\n" for name, value in fields.items()) + f"---\n{text}\n"


def native_log(*exchanges, ascii_only=False):
    """A log as GenericAgent writes it: prompts in JSON, and responses as Python literals."""
    records = []
    for minute, (asked, answered) in enumerate(exchanges):
        prompt = json.dumps(
            {"role": "user", "content": [{"type": "text", "text": asked}]}, ensure_ascii=ascii_only
        )
        response = (ascii if ascii_only else repr)([{"type": "text", "text": answered}])
        records += [
            f"=== Prompt === 2025-03-10 10:{minute:02}:00\n{prompt}\n\n",
            f"=== Response === 2025-03-10 10:{minute:02}:30\n{response}\n\n",
        ]
    return "".join(records)


def archive_logs(cli, kind="zip"):
    cli("sessions", "compress", "--keep", 0, "--idle", 0, "--min-size", 0, "--format", kind)


def found(cli, *arguments):
    return cli("search", *arguments, "--json").json["results"]
