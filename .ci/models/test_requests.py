"""The real model finds requests to remember in free wordings, and leaves a task's own constraints alone."""

import json
import subprocess
import sys

import pytest

from ga_memory import Memory
from ga_memory.models.cache import load_model
from ga_memory.models.intent import intent_reader
from ga_memory.recording.requests import explicit_requests
from ga_memory.store.home import Home

REQUESTS = [
    "Hang on to this for later: the Berlin office closes at four on Fridays.",
    "存一下，仓库的门禁归老周管。",
    "Make it a habit to run the formatter before each commit.",
    "立个规矩，给客户的邮件先给我过目。",
    "Never wipe production.",
]
OTHERS = [
    "Split the report by region. Keep the totals as they are, and don't send it until I have seen it.",
    "把登录页的按钮改成蓝色，别动其他样式，改完跑一下测试。",
    "Do you remember which port staging uses?",
    "```\nHang on to this: the key is in the safe.\n```",
]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    memory = Memory(root := tmp_path_factory.mktemp("requests") / "home")
    memory.model.fetch()
    memory.init()
    return root


def test_requests_are_told_from_tasks(home):
    read = intent_reader(load_model(Home(home)))
    found = {message: explicit_requests(message, read) for message in REQUESTS + OTHERS}
    assert found == {message: [message] * (message in REQUESTS) for message in found}


def test_the_hook_keeps_a_request_and_says_so(home, tmp_path):
    event = json.dumps({"session_id": "s", "cwd": str(tmp_path), "prompt": REQUESTS[0]}).encode()
    command = [sys.executable, "-m", "ga_memory", "--home", home, "hook", "UserPromptSubmit"]
    answer = json.loads(subprocess.run(command, input=event, capture_output=True, check=True).stdout)
    assert "remembered" in answer["systemMessage"]
    assert [note.text for note in Memory(home, project=tmp_path).note.list(all=True)] == REQUESTS[:1]
