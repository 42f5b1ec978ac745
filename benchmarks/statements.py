"""Does what the user said reach the agent later, and do corrections win? No chat model takes part.

    python benchmarks/statements.py benchmarks/conversations/test.json [--no-model] [--ga GENERICAGENT_FOLDER]

The statements are said in order, five to a session, with the corrections in sessions of their own. Each
question and unrelated prompt then opens a new session. Every event goes through a hook process or, with --ga,
through a copy of the real GenericAgent, whose scripted model only says "OK". The `dev` files were
tuned on, and `test.json` was not. All are model-written and model-labelled.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple

from measure import GA_MEMORY, Targets

from ga_memory import Memory
from ga_memory.l3_notes.grammar import sentences, wording
from ga_memory.models.cache import load_model
from ga_memory.text.plain import estimate_tokens, has_cjk

DRIVER = """
import json, sys, threading, agentmain
for number, session in enumerate(json.load(sys.stdin)):
    agent = agentmain.GenericAgent()
    agent.log_path = f"{agent.log_path[:-10]}{number:06}.txt"
    threading.Thread(target=agent.run, daemon=True).start()
    for request in session:
        replies = agent.put_task(request)
        while "done" not in replies.get(timeout=120):
            pass
    agent.ga_memory.recording.join()
"""


class Given(NamedTuple):
    """What the agent got at the start of the session, and with one prompt."""

    context: str
    added: str


def through_hooks(home: Path, sessions: list[list[str]]) -> Iterator[Given]:
    project = home.with_name("project")
    project.mkdir()
    (project / "pyproject.toml").touch()

    def fire(event: str, session: int, **fields: str) -> str:
        payload = json.dumps({"session_id": f"s{session}", "cwd": str(project), **fields}).encode()
        done = subprocess.run([*GA_MEMORY, "--home", home, "hook", event], input=payload, capture_output=True)
        return json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")

    for number, prompts in enumerate(sessions):
        context = fire("SessionStart", number)
        for prompt in prompts:
            yield Given(context, fire("UserPromptSubmit", number, prompt=prompt))
            fire("Stop", number, last_assistant_message="OK.")


def through_ga(home: Path, sessions: list[list[str]]) -> Iterator[Given]:
    system_prompts = []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            system_prompts.append(str(asked["messages"][0]["content"]))
            self.send_response(200)
            self.end_headers()
            message = {"role": "assistant", "content": "<summary>Answered</summary>OK."}
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/v1"
    settings = {"apikey": "none", "apibase": address, "model": "m", "stream": False, "max_retries": 0}
    (home / "mykey.py").write_text(f"native_oai_config = {settings!r}\n", "utf-8")
    subprocess.run([*GA_MEMORY, "--home", home, "connect", "ga"], check=True, capture_output=True)
    line, data = [sys.executable, "-c", DRIVER], json.dumps(sessions).encode()
    done = subprocess.run(line, cwd=home, input=data, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode()[-2000:])
    for prompt in system_prompts:
        blocks = re.findall(r"(?s)<ga-memory>\n.*?</ga-memory>", prompt)
        context = [block for block in blocks if block.startswith("<ga-memory>\n## ")]
        yield Given("".join(context), "".join(block for block in blocks if block not in context))


def shows(text: str, statement: dict[str, str]) -> bool:
    """Whether its longest sentence is there."""
    return max((wording(one.typed) for one in sentences(statement["text"])), key=len) in wording(text)


def is_in(notes: list[str], statement: dict[str, str]) -> bool:
    return any(note in statement["text"] for note in notes)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("conversation", type=Path)
    parser.add_argument("--no-model", action="store_true")
    parser.add_argument("--ga", type=Path)
    options = parser.parse_args()
    if not options.no_model and not load_model():
        sys.exit("Run `ga-memory model fetch`, or give --no-model.")
    conversation = json.loads(options.conversation.read_text("utf-8"))
    statements = conversation["statements"]
    groups = [
        [s["text"] for s in statements if (s["kind"] == "correction") == late] for late in (False, True)
    ]
    sessions = [group[start : start + 5] for group in groups for start in range(0, len(group), 5)]
    sessions += [[one["text"]] for one in conversation["questions"]] + [
        [u] for u in conversation["unrelated"]
    ]
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        if options.ga:
            shutil.copytree(options.ga, home, ignore=shutil.ignore_patterns(".git"))
        memory = Memory(home)
        memory.init()
        if options.no_model:
            memory.config(embedding_model="none")
        given = list((through_ga if options.ga else through_hooks)(home, sessions))
        notes = [note.text for note in memory.note.list(all=True, author="user")]
    report(conversation, given, notes, judge_recall=not options.no_model)


def report(
    conversation: dict[str, list], given: list[Given], notes: list[str], *, judge_recall: bool
) -> None:
    statements = {one["id"]: one for one in conversation["statements"]}
    questions, later = conversation["questions"], given[len(statements) :]
    prompts = [one["text"] for one in questions] + conversation["unrelated"]
    answered, across = [], []
    for question, got in zip(questions, later, strict=False):
        answer = statements[question["answer"]]
        answered.append(shows(got.context + got.added, answer))
        across += answered[-1:] * (has_cjk(question["text"]) != has_cjk(answer["text"]))
        if not answered[-1]:
            print(f"not answered: {question['text']}")
    alone = {
        statements[new["replaces"]]["text"]: prompt
        for prompt, got in zip(prompts, later, strict=True)
        for new in statements.values()
        if new.get("replaces")
        # The context and the recall must each be right by itself.
        if any(shows(text, statements[new["replaces"]]) and not shows(text, new) for text in got)
    }
    explicit, passing = ([s for s in statements.values() if s["kind"] == k] for k in ("explicit", "passing"))
    missed = [one["text"] for one in explicit if not is_in(notes, one)]
    rules = [one["text"] for one in passing if is_in(notes, one)]
    noisy = [
        f"{prompt}\n{got.added}"
        for prompt, got in zip(conversation["unrelated"], later[len(questions) :], strict=True)
        if got.added
    ]
    for label, found in (
        ("alone", [f"{text} (at {prompt!r})" for text, prompt in alone.items()]),
        ("not kept", missed),
        ("made a rule", rules),
        ("not silent", noisy),
    ):
        print(*(f"{label}: {text}\n" for text in found), sep="", end="")
    targets = Targets()
    for label, results, least in (("answered", answered, 0.8), ("answered across languages", across, 0.7)):
        share = sum(results) / len(results)
        targets.at_least(f"{label}, {sum(results)} of {len(results)}", share, least * judge_recall)
    targets.at_most("outdated statements shown alone", len(alone), 0)
    targets.at_least(f"explicit requests kept, of {len(explicit)}", 1 - len(missed) / len(explicit), 0.95)
    targets.at_most(f"passing remarks that became rules, of {len(passing)}", len(rules) / len(passing), 0.05)
    unrelated = len(conversation["unrelated"])
    targets.at_least(f"unrelated prompts that got nothing, of {unrelated}", 1 - len(noisy) / unrelated, 0.8)
    targets.at_most("most items added", max(got.added.count("\n- ") for got in given), 5)
    targets.at_most("most tokens added", max(estimate_tokens(got.added) for got in given), 320)
    targets.finish()


if __name__ == "__main__":
    main()
