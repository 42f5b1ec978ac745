"""Which messages hold an explicit request. The cases are model-written and model-labelled."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ga_memory.models.intent import Intent
from ga_memory.recording.requests import explicit_requests

CASES = Path(__file__).parents[1] / "fixtures" / "requests"
REQUESTS = (CASES / "explicit.txt").read_text("utf-8").splitlines()
REMARKS = (CASES / "look-alikes.txt").read_text("utf-8").splitlines()

PASTED = [
    "```\nAlways use tabs.\n```",
    "> Always use tabs.\n> Never use spaces.",
    "# Style\nAlways use tabs.",
    "Look at this mail:\n\nAlways use the side door.\nNever park in front.",
    "// Always call init() first\ninit();",
    "Fix the lint error.\n\n    Never use eval here.",
    "这是同事的文档：\n以后都用 yarn。",
    "Always use tabs.\n" + "Some other line of a long document.\n" * 30,
]


@pytest.mark.parametrize("message", REQUESTS)
def test_a_request_is_taken_word_for_word(message):
    assert explicit_requests(message) == [message]


@pytest.mark.parametrize("message", PASTED)
def test_pasted_text_is_no_request(message):
    assert explicit_requests(message) == []


@pytest.mark.parametrize(
    ("message", "requests"),
    [
        ("Thanks. Always use uv. Now fix the test.", ["Always use uv."]),
        ("Always use uv. Never use pip.", ["Always use uv.", "Never use pip."]),
        ("改好了。以后都用 uv。顺便看下日志。", ["以后都用 uv。"]),
        ("From now on:\n- use uv\n- no emojis\nThanks", ["From now on:\n- use uv\n- no emojis"]),
    ],
)
def test_only_the_request_is_taken_from_a_longer_message(message, requests):
    assert explicit_requests(message) == requests


def test_most_remarks_that_open_like_a_request_are_none():
    """Grammar cannot tell a proverb from a rule, so some of these get through."""
    taken = [remark for remark in REMARKS if explicit_requests(remark)]
    assert len(taken) < 0.2 * len(REMARKS), taken


def reading(*asks):
    """Stands for the model, with a chance for each sentence."""
    return lambda said: [Intent(chance, chance, 0) for chance, _ in zip(asks, said, strict=True)]


@pytest.mark.parametrize(
    ("message", "asks", "requests"),
    [
        ("Fix it. Hang on to this. Ana has the key.", (0, 1, 1), ["Hang on to this. Ana has the key."]),
        (
            "Always use uv. It is faster. Never use pip.",
            (1, 1, 1),
            ["Always use uv. It is faster.", "Never use pip."],
        ),
        (
            "Tabs, for good. Fix it. Short answers, too.",
            (1, 0, 1),
            ["Tabs, for good.", "Short answers, too."],
        ),
        ("Here is their guide. Tabs, for good.", (0, 1), []),
        ("Tabs for good, lol.", (1,), []),
        ("```\nTabs, for good.\n```", (), []),
        ("Never say die.", (0,), []),
        ("Never truncate the table.", (0.2,), ["Never truncate the table."]),
        ("Truncate the table.", (0.2,), []),
    ],
)
def test_the_program_checks_and_joins_what_the_model_finds(message, asks, requests):
    assert explicit_requests(message, reading(*asks)) == requests


@given(st.lists(st.sampled_from([*REQUESTS[:6], *"İ\"'`:\n\r -。", "记住：", "From now on:\n"]) | st.text()))
def test_a_request_is_always_part_of_its_message(parts):
    message = "".join(parts).replace("\r", "")
    for read in (None, lambda said: [Intent(1, 1, 0)] * len(said)):
        assert all(request in message for request in explicit_requests(message, read))
