import gzip
import itertools
import time
from email.utils import formatdate

import pytest

from ga_memory.hubs.client import Answer, Client, retry_delay
from ga_memory.hubs.model import Hub, HubError
from tests.support.hubs import Raw

OK = b"HTTP/1.1 200 OK\r\n"


@pytest.fixture
def ask(home, monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", "sesame-1")
    return lambda hub, seconds=60: Client(home, Hub("hub", hub.url, "ga", "TEAM_TOKEN"), seconds).get("/x")


def test_the_token_follows_a_redirect_only_within_the_hub(fake, ask):
    other = fake({"/z": {"done": True}})
    hub = fake({"/x": (302, "", {"Location": "/y"}), "/y": (307, "", {"Location": f"{other.url}/z"})})
    assert ask(hub)["done"]
    assert [seen.headers.get("authorization") for seen in hub.seen + other.seen] == [
        *["Bearer sesame-1"] * 2,
        None,
    ]


def test_a_token_with_a_line_break_is_refused_unseen(fake, ask, monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", "sesame\n1")
    with pytest.raises(HubError, match="TEAM_TOKEN") as raised:
        ask(fake())
    assert "sesame" not in str(raised.value)


@pytest.mark.parametrize("start", [b"", OK + b"X-Slow: ", OK + b"\r\n"], ids=["silent", "headers", "body"])
def test_a_dripping_hub_is_given_up_on(fake, ask, start):
    def drip():
        yield start
        while not hub.closing.wait(0.02):
            yield b"a" if start else b""

    hub = fake({"/x": Raw(drip())})
    with pytest.raises(HubError, match=r"within 0\.3 seconds"):
        ask(hub, 0.3)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Raw(itertools.chain([OK + b"\r\n"], itertools.repeat(b" " * 65536))), "over the limit"),
        ((200, gzip.compress(b" " * (20 << 20)), {"Content-Encoding": "gzip"}), "over the limit"),
        (Raw(itertools.chain([b"HTTP/1.1 500 No\r\n\r\n"], itertools.repeat(b"x" * 65536))), "HTTP 500"),
        ((200, "not gzip", {"Content-Encoding": "gzip"}), "request failed"),
        (Raw([OK + b"Content-Length: 99\r\n\r\n{}"]), "request failed"),
        (Raw([b"nonsense"]), "request failed"),
        ("<html>", "not a JSON object"),
        ("[" * 100_000, "not a JSON object"),
        ((302, "", {"Location": "/x"}), "redirects more than"),
        ((302, "", {"Location": "file:///nothing"}), "not an HTTP address|request failed"),
        ((302, "", {"Location": "http://127.0.0.1:port"}), "request failed"),
        ((500, {"error": "out of \x1b[2Jorder"}), r"HTTP 500: out of \[2Jorder"),
    ],
    ids=itertools.count(),
)
def test_a_broken_answer_is_a_short_error(fake, ask, reply, message):
    with pytest.raises(HubError, match=message) as raised:
        ask(fake({"/x": reply}))
    assert len(str(raised.value)) < 400


def test_a_short_wait_is_kept_and_the_request_repeated(fake, ask):
    replies = iter([(429, "", {"Retry-After": 0}), (503, "", {"Retry-After": 0}), {"done": True}])
    assert ask(fake({"/x": lambda seen: next(replies)}))["done"]


@pytest.mark.parametrize(("wait", "requests"), [(0, 3), (3600, 1)])
def test_throttling_that_does_not_end_in_time_is_reported(fake, ask, wait, requests):
    hub = fake({"/x": (429, "Rate limit exceeded", {"Retry-After": wait})})
    with pytest.raises(HubError, match=f"throttling.*again in {wait or 1:,} second"):
        ask(hub)
    assert len(hub.seen) == requests


@pytest.mark.parametrize(
    ("headers", "delay"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": formatdate(1_000_030, usegmt=True)}, 30),
        ({"ratelimit-reset": "12"}, 12),
        ({"x-ratelimit-reset": "1000040"}, 40),
        ({"retry-after": "nan"}, 1),
        ({"retry-after": "-5"}, 1),
    ],
)
def test_each_way_to_state_a_wait(headers, delay, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_000_000)
    assert retry_delay(Answer(429, "", headers, b"")) == delay


def test_a_proxy_is_not_used_for_loopback(fake, ask, monkeypatch):
    proxy = fake()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    assert ask(fake({"/x": {"done": True}}))["done"]
    assert proxy.seen == []
