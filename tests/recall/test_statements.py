"""What the user said comes back, and never without what they said against it later."""

import json
import threading

import pytest

from ga_memory import Memory
from ga_memory.recall.revisions import Revisions
from ga_memory.text.plain import estimate_tokens
from tests.support.conversation import Chat
from tests.support.homes import write_files
from tests.support.models import install_tiny_model

# What was said, what was said against it, and a later prompt that calls for the first.
CORRECTIONS = [
    (
        "From now on, indent with tabs in Makefiles.",
        "Scratch that, go back to spaces.",
        "indent the Makefiles",
    ),
    ("Never push to the trunk.", "Pushing to the trunk is fine now, we dropped that rule.", "push to trunk"),
    ("Always ship from osprey.", "Stop shipping from osprey, it is gone. Use plover.", "ship it from osprey"),
    ("Always use yarn.", "From now on use bun.", "why does yarn fail?"),
    ("以后都用法语写摘要。", "From now on, write abstracts in German.", "摘要用法语怎么写"),
    ("以后图表都用蓝色。", "图表不用蓝色了，改用灰色。", "图表用蓝色吗"),
    ("We picked Svelte for the portal.", "Change of plan, it will be Solid.", "is the portal in Svelte?"),
    ("The standup is on Mondays.", "The standup is on Fridays.", "is the standup on Mondays?"),
    ("周报交给老陈。", "Correction: Wen gets those.", "周报交给谁"),
]


@pytest.fixture
def chat(home, cli, tmp_path):
    cli("init")
    return Chat(home, write_files(tmp_path / "shop", {"pyproject.toml": ""}))


@pytest.mark.parametrize("sessions", ["aa", "ab"])
@pytest.mark.parametrize(("first", "correction", "prompt"), CORRECTIONS)
def test_an_outdated_statement_is_never_shown_alone(chat, first, correction, prompt, sessions):
    chat.say(first, sessions[0])
    chat.say(correction, sessions[1], reply=None)
    shown = chat.start("c"), chat.say(prompt, "c")
    for text in shown:
        assert first not in text or -1 < text.find(correction) < text.find(first)
    assert any(correction in text for text in shown)


def test_a_statement_is_found_and_corrected_across_languages(chat):
    install_tiny_model("standup 站会", "peanut 花生 snack")
    chat.say("The standup is on Mondays.", "a")
    chat.say("我对花生过敏。", "a")
    chat.say("站会定在周五。", "b")
    assert "花生" in (snack := chat.say("which snack should I order?", "c")) and "Mondays" not in snack
    shown = chat.say("when is the standup?", "c")
    assert -1 < shown.find("周五") < shown.find("Mondays")
    assert chat.say("what is a monad?", "c") == ""


def test_what_was_said_in_a_project_stays_there_unless_it_is_about_the_person(chat, home, tmp_path):
    for text in (
        "The kiln server is called ember.",
        "I'm allergic to sesame.",
        "Never rebase the glaze branch.",
    ):
        chat.say(text)
    chat.say("From now on, reply in Dutch.")
    other = Chat(home, write_files(tmp_path / "other", {"package.json": ""}))
    assert "Dutch" in other.start("b") and "glaze" not in other.start("b")
    assert other.say("what is the kiln server called?", "b") == ""
    assert "allergic" in other.say("is sesame oil fine?", "b")
    assert "ember" in chat.say("what is the kiln server called?", "c")


def test_one_command_settles_a_doubt_either_way(chat, cli, monkeypatch):
    monkeypatch.chdir(chat.project)
    for text in ("Always format with black.", "Always lint before commits."):
        chat.say(text)
    chat.say("Actually ruff is what we format with.", "b")
    chat.say("The lint job now posts on commits.", "b")
    memory = Memory(chat.home.root)
    doubts = {one.note.text: one.note.id for one in memory.note.conflicts()}
    assert len(doubts) == 2 and "--replaces" in chat.start("c") and "conflict" in cli("tidy").out
    black = doubts["Always format with black."]
    cli("remember", "Format with anything.", "--replaces", black, expect=1)
    cli("remember", "Actually ruff is what we format with.", "--replaces", black)
    cli("note", "keep", doubts["Always lint before commits."])
    assert memory.note.conflicts() == []
    assert "black" not in chat.start("d") + chat.say("how do we format, with black?", "d")
    assert {one.turn.session for one in memory.note.beliefs()} == {"a", "b"}


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda chat, note: chat.say("Forget what I said about release notes.", "b"),
        lambda chat, note: chat.say("忘掉 release notes 那条规则。", "b"),
        lambda chat, note: Memory(chat.home.root, project=chat.project).note.delete(note),
        lambda chat, note: Memory(chat.home.root, project=chat.project).note.edit(
            note, text="Be brief.", author="user"
        ),
    ],
)
def test_a_withdrawn_note_does_not_come_back_as_its_turn(chat, withdraw):
    chat.say("Always draft release notes.")
    withdraw(chat, Memory(chat.home.root, project=chat.project).note.get("latest").id)
    assert "draft" not in chat.start("c") + chat.say("what about the release notes?", "c")


def test_a_statement_that_was_never_a_note_can_be_withdrawn(chat):
    chat.say("The harbour lease ends in June.")
    chat.say("Forget what I said about the harbour lease.", "b")
    assert "June" not in chat.say("when does the harbour lease end?", "c")


@pytest.mark.parametrize(
    ("rule", "remark"),
    [
        ("Always deploy to heron.", "The deploy to heron no longer works."),
        ("Never push to main.", "Stop pushing to main!"),
        ("Always run the linter.", "Don't run the linter this time."),
        ("Always run tests before lint.", "Never run lint before tests."),
    ],
)
def test_a_remark_retires_no_rule(chat, rule, remark):
    chat.say(rule)
    chat.say(remark, "b")
    assert rule in chat.start("c")


def test_a_prompt_gains_at_most_five_items_and_about_300_tokens(chat, cli, monkeypatch):
    monkeypatch.chdir(chat.project)
    turns = [f"仓库库存改成{number}号规则了，" + "盘点的细节很多，" * 25 for number in range(9)]
    rows = [{"session": "a", "turn": n, "role": "user", "text": text} for n, text in enumerate(turns)]
    cli("sessions", "add", stdin="\n".join(map(json.dumps, rows)))
    added = chat.say("仓库库存的规则是什么", "b")
    assert 1 <= added.count("\n- ") <= 5 and estimate_tokens(added) <= 300


def test_the_agent_is_asked_to_save_what_looks_lasting(chat, cli, monkeypatch):
    monkeypatch.chdir(chat.project)
    assert chat.say("Fix the flaky checkout test.") == ""
    assert "ga-memory remember" in chat.say("Our warehouse is in Leeds. Where is the invoice?")
    assert cli("remember", "Our warehouse is in Leeds.", "--json").json["author"] == "user"
    assert cli("remember", "The user likes Leeds.", "--json").json["author"] == "agent"
    assert [note.text for note in Memory(chat.home.root).note.proposals()] == ["The user likes Leeds."]
    assert cli("remember", "I am left-handed.", "--by", "user", "--json").json["scope"] == "global"


def test_only_the_personal_part_of_a_turn_reaches_another_project(chat, home, tmp_path):
    chat.say("I am Mei Lin. The staging database listens on port 5433.")
    chat.say("The staging database moved to port 6543.", "b")
    other = Chat(home, write_files(tmp_path / "blog", {"package.json": "{}"}))
    assert other.say("which port does the staging database listen on?", "c") == ""
    shown = other.say("is my name spelt Mei Lin?", "d")
    assert "I am Mei Lin." in shown and "staging" not in shown


def test_what_is_withdrawn_by_name_is_not_recalled_and_erasing_is_offered(chat):
    chat.say("Dorian is on a performance plan this quarter, and the whole team is watching.")
    assert "Dorian is" in chat.say("is Dorian on a performance plan?", "b")
    assert "ga-memory forget" in chat.say("Forget what I said about Dorian.", "c")
    assert "Dorian" not in chat.say("who is on a performance plan?", "d")


def test_the_handover_names_the_task_and_no_personal_remark(chat):
    chat.say("Hi, I am Mei. This is our order service.")
    chat.say("Let's do two things: 1) add a currency column, 2) backfill old rows. Start with the first.")
    chat.say("I am rather nervous about my interview.")
    state = chat.start("b").partition("## Current state")[2]
    assert "Goal: Let's do two things" in state and "nervous" not in state
    assert "Open steps: 1. add a currency column; 2. backfill old rows\n" in state


def test_another_host_is_told_what_an_sops_paths_mean(chat, home):
    write_files(home.memory, {"kiln_sop.md": "# Kiln\nUse when: firing the kiln\n"})
    assert "`../memory/` means" in chat.say("help with firing the kiln")


def test_a_revision_that_is_outdated_in_its_turn_comes_with_its_own_correction(chat):
    chat.say("The Leeds standup is on Mondays.", "a")
    chat.say("The Leeds standup moved to the Corn Exchange hotel.", "b")
    chat.say("Stop booking the Corn Exchange hotel. From now on, book Leeds trips by train.", "c")
    shown = chat.say("which day is the standup on Mondays?", "d")
    assert -1 < shown.find("Stop booking") < shown.find("outdated by later words: The Leeds standup moved")


def test_a_personal_correction_follows_its_statement_into_another_project(chat, home, tmp_path):
    chat.say("I carry a Kestrel 2250 meter.", "a")
    chat.say("The Kestrel 2250 went back. I own a Rion now.", "b")
    other = Chat(home, write_files(tmp_path / "lab", {"pyproject.toml": ""}))
    shown = other.say("what does my Kestrel 2250 meter export?", "c")
    assert -1 < shown.find("Rion") < shown.find("I carry a Kestrel")


def test_a_slow_machine_still_shows_a_note_with_its_correction(chat, monkeypatch):
    chat.say("Always use yarn.", "a")
    chat.say("We are on bun now, and yarn is gone.", "b")
    chat.start("c")
    check, checking, given_more_time = Revisions.with_revisions, threading.Event(), threading.Event()
    waits = []

    def slow_check(*given):
        checking.set()
        assert given_more_time.wait(60)
        return check(*given)

    class Overrunning(threading.Thread):
        def join(self, timeout):
            """The first wait runs out just as the check has begun."""
            waits.append(timeout)
            assert checking.wait(60)
            if len(waits) > 1:
                given_more_time.set()
                super().join(timeout)

    monkeypatch.setattr(Revisions, "with_revisions", slow_check)
    monkeypatch.setattr(threading, "Thread", Overrunning)
    shown = chat.start("d")
    assert -1 < shown.find("We are on bun now") < shown.find("Always use yarn")
