import pytest

from ga_memory.l3_notes.grammar import Act, act_of
from ga_memory.models.intent import Intent
from ga_memory.search import vectors
from ga_memory.search.acts import read_act
from tests.support.conversation import Chat
from tests.support.homes import write_files
from tests.support.models import install_tiny_model


def reading(lasts, corrects):
    return lambda said: [Intent(0, lasts, corrects)] * len(said)


@pytest.mark.parametrize(
    ("message", "lasts", "corrects", "act"),
    [
        ("Bump the budget to 900.", 0.3, 0, Act.STATEMENT),
        ("Bump the budget to 900.", 0, 0, Act.ORDER),
        ("The lift is stuck now.", 0, 0, Act.STATEMENT),
        ("We no longer use the lift.", 0.3, 0.3, Act.RETRACTION),
        ("The lift is slow.", 0.05, 0, Act.STATEMENT),
        ("The lift is slow.", 0, 0, Act.ORDER),
        ("Forget what I said about the lift.", 0, 0, Act.RETRACTION),
        ("Bump the budget to 900. " * 50, 1, 1, Act.ORDER),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_model_revises_the_guess(message, lasts, corrects, act):
    assert read_act(message, act_of(message), reading(lasts, corrects)).act == act


def test_a_correction_that_looks_like_an_order_counts_and_is_read_once(home, cli, tmp_path, monkeypatch):
    install_tiny_model("standup 站会")
    correction, read = "Pencil the standup in for Fridays.", []

    def reader(said):
        read.extend(said)
        return [Intent(0, 1, 0)] * len(said)

    monkeypatch.setattr(vectors, "intent_reader", lambda model: reader)
    cli("init")
    chat = Chat(home, write_files(tmp_path / "shop", {"pyproject.toml": ""}))
    chat.say("站会定在周一。", "a")
    chat.say(correction, "b")
    assert correction in chat.say("站会是哪天？", "c")
    cli("index")
    read.clear()
    chat.say("Thanks a lot.", "b")
    cli("index")
    assert correction not in read
