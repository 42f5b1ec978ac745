"""Session logs in GenericAgent's two formats."""

import json
import os
from datetime import datetime, timedelta

ALL = ("--keep", 0, "--idle", 0, "--min-size", 0)
LONG_AGO = 1_750_000_000


def record(kind, time, body):
    stamp = f" {time}" if time else ""
    return f"=== {kind} ==={stamp}{' model=m' * (kind == 'Response' and bool(time))}\n{body}\n\n"


def native_prompt(time, text, results=()):
    blocks = [{"type": "tool_result", "tool_use_id": "call_1", "content": result} for result in results]
    lines = [json.dumps(block, ensure_ascii=False) for block in (*blocks, {"type": "text", "text": text})]
    return record("Prompt", time, '{"role": "user", "content": [\n' + ",\n".join(lines) + "]}")


def native_response(time, text):
    return record("Response", time, repr([{"type": "text", "text": text}]))


def text_prompt(time, text, results=()):
    wrapped = "".join(f"<tool_result>{result}</tool_result>\n" for result in results)
    return record("Prompt", time, f"# Role: executor\n=== USER ===\n{wrapped}{text}\n=== ASSISTANT ===\n")


def text_response(time, text):
    return record("Response", time, text)


def chat(*prompts, start="2026-04-03 20:13:00", native=True):
    """One exchange a minute, each summarised as `re <prompt>`."""
    prompt, response = (native_prompt, native_response) if native else (text_prompt, text_response)
    parts = []
    for minute, text in enumerate(prompts):
        time = start and datetime.fromisoformat(start) + timedelta(minutes=minute)
        parts += [prompt(time, text), response(time, f"<summary>re {text}</summary>\nDone.")]
    return "".join(parts).encode()


def put_log(home, number, data, mtime=LONG_AGO):
    path = home.raw_logs / f"model_responses_{number}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    os.utime(path, (mtime, mtime))
    return path


def raw_logs(home):
    return {path.name: path.read_bytes() for path in home.raw_logs.glob("model_responses_*.txt")}


def history_of(home):
    return (home.l4 / "all_histories.txt").read_bytes().decode()
