"""The plugin, loaded the way GenericAgent loads it, by a Python that cannot import ga-memory."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.homes import write_files

HOOKS = "callbacks = []\ndef register(event):\n    return callbacks.append\n"
START = """
import json, os, sys, types, urllib.request
sys.path.insert(0, ".")
import plugins.ga_memory_bridge, plugins.hooks
agent = types.SimpleNamespace()
def request(text):
    messages = [{"role": "user", "content": text}]
    handler = types.SimpleNamespace(parent=agent)
    plugins.hooks.callbacks[0]({"handler": handler, "messages": messages, "user_input": text})
    return messages[0]["content"]
def archive():
    sys.path.insert(0, "memory/L4_raw_sessions")
    from compress_session import batch_process
    return batch_process("temp/model_responses", dry_run=False)
def search(query):
    asked = json.dumps({"query": query, "top_k": 3, "env": {"os": "x"}}).encode()
    return json.load(urllib.request.urlopen(os.environ["SKILL_SEARCH_API"] + "/search", asked))
"""


@pytest.fixture
def ga(ga_home, cli):
    logs = {
        f"model_responses_{n:06}.txt": f"=== Prompt === 2026-04-03 09:{n:02}:00\n" + "x" * 5000
        for n in range(12)
    }
    write_files(ga_home.raw_logs, logs)
    for number, name in enumerate(logs):
        os.utime(ga_home.raw_logs / name, (1e9 + number, 1e9 + number))
    write_files(ga_home.root, {"plugins/hooks.py": HOOKS})
    cli("connect", "ga")

    def evaluate(expression):
        line = [sys.executable, "-I", "-S", "-c", f"{START}\nprint(json.dumps({expression}))"]
        done = subprocess.run(line, cwd=ga_home.root, capture_output=True, env={**os.environ, "PATH": ""})
        assert done.returncode == 0, done.stderr.decode()
        return json.loads(done.stdout)

    return evaluate


def test_the_scheduler_archives_through_us(ga, ga_home):
    assert ga("archive()") == {
        "processed": 2,
        "skipped": 10,
        "errors": 0,
        "new_sessions": 2,
        "deleted_raw": 2,
    }
    assert (ga_home.l4 / "2026-04.zip").exists()


def test_requests_get_their_sops_and_the_first_gets_the_users_notes(ga, ga_home, cli):
    write_files(ga_home.memory, {"fapiao_sop.md": "# 发票\n适用: 整理发票、报销\n"})
    cli("note", "add", "Amounts are in yuan", "--by", "user")
    first, second, third = ga("[request('帮我整理发票'), request('报销这些发票'), request('hello')]")
    assert first.startswith("帮我整理发票\n\n<ga-memory>")
    assert "../memory/fapiao_sop.md" in first
    assert "yuan" in first
    assert "fapiao_sop" in second
    assert "yuan" not in second
    assert third == "hello"


def test_skill_search_follows_the_configured_hub(ga, cli, tmp_path):
    skill = "---\nname: pdf-merge\ndescription: Merge PDF files\n---\nMerge them.\n"
    cli("hub", "use", write_files(tmp_path / "hub", {"pdf-merge/SKILL.md": skill}))
    [result] = ga("search('merge pdf')")["results"]
    assert result["skill"]["name"] == "pdf-merge"
    cli("migrate", result["skill"]["key"])


def test_without_our_command_ga_carries_on_and_no_log_goes(ga, ga_home):
    plugin = ga_home.root / "plugins/ga_memory_bridge.py"
    plugin.write_text(plugin.read_text("utf-8").replace("COMMAND = [", "COMMAND = ['/gone', "), "utf-8")
    text, archived = ga("[request('整理发票'), archive()]")
    assert (text, archived["errors"]) == ("整理发票", 1)
    assert len(list(ga_home.raw_logs.glob("*.txt"))) == 12
