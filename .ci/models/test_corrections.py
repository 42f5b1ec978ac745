"""With the real model, a correction comes with what it corrects, and with nothing else."""

import pytest

from ga_memory import Memory
from ga_memory.store.home import Home
from tests.recall.test_statements import CORRECTIONS
from tests.support.conversation import Chat
from tests.support.homes import write_files


@pytest.fixture
def chat_in(tmp_path):
    memory = Memory(tmp_path / "home")
    memory.model.fetch()
    memory.init()
    return lambda name: Chat(Home(memory.home), write_files(tmp_path / name, {"pyproject.toml": ""}))


@pytest.mark.parametrize(
    ("first", "correction", "prompt"),
    [*CORRECTIONS, ("The retry limit is 3.", "Make that 5 for now.", "what is the retry limit?")],
)
def test_an_outdated_statement_is_never_shown_alone(chat_in, first, correction, prompt):
    chat = chat_in("shop")
    chat.say(first, "a")
    chat.say(correction, "a")
    shown = chat.start("b"), chat.say(prompt, "b")
    assert all(correction in text for text in shown if first in text)
    assert any(correction in text for text in shown)


def test_neither_a_correction_of_another_rule_nor_a_task_puts_a_rule_in_doubt(chat_in):
    chat = chat_in("shop")
    said = [
        "Always bill consulting at 140 an hour.",
        "Always send the invoices to Odile.",
        "Never book flights before seven.",
        "140 barely covers the rent these days. It is 165 an hour for consulting.",
        "I have the March invoices here, can I send them to Odile as one file?",
    ]
    for text in said:
        chat.say(text)
    doubts = Memory(chat.home.root, project=chat.project).note.conflicts()
    assert {one.note.text: [later.text for later in one.later] for one in doubts} == {said[0]: [said[3]]}


def test_another_projects_statement_does_not_take_a_correction(chat_in):
    shop, blog = chat_in("shop"), chat_in("blog")
    shop.say("Our database is MySQL.", "a")
    blog.say("The app database runs on Postgres 14.", "b")
    shop.say("The app database runs on Postgres 16 now.", "c")
    assert "Postgres 16" in shop.say("is our database MySQL?", "d")


def test_a_change_in_another_project_stays_there(chat_in):
    shop, blog = chat_in("shop"), chat_in("blog")
    shop.say("My editor is Vim.", "a")
    blog.say("The Falcon team switched to Cursor under the pilot deal.", "b")
    shown = shop.say("which is my editor, Vim?", "c")
    assert "Vim" in shown and "Falcon" not in shown
