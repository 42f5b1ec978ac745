import re
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ga_memory.hubs import adapters, search
from ga_memory.hubs.client import Answer, Client
from ga_memory.hubs.install import fetcher
from ga_memory.hubs.merge import merge
from ga_memory.hubs.model import Card, Hub, HubError, Query
from ga_memory.hubs.refs import make_ref, parse_ref
from ga_memory.hubs.replies import Reply
from tests.support.hubs import SCHEMA, ga_routes

PLAIN = Card(("plain",), "pdf", "Merge files")


def test_hubs_are_asked_at_once(cli, fake, found):
    both = threading.Barrier(2, timeout=30)

    def answer(seen):
        return ga_routes({"key": f"pdf-{both.wait()}"})["/search"]

    cli("hub", "use", fake({"/search": answer}).url, fake({"/search": answer}).url)
    assert len(found("pdf")) == 2


def test_slow_throttled_and_broken_hubs_are_named_beside_the_results(cli, fake, monkeypatch):
    slow = fake({"/search": lambda seen: slow.closing.wait() and {}})
    hubs = {
        "slow": slow,
        "busy": fake({"/search": (429, "", {"Retry-After": 600})}),
        "broken": fake({"/search": (502, "<html>")}),
        "good": fake(ga_routes({"key": "pdf"})),
    }
    for name, hub in hubs.items():
        cli("hub", "add", name, hub.url)
    cli("hub", "use", *hubs)
    monkeypatch.setattr(search, "_allowance", lambda hub: 0.2 if hub.name == "slow" else 300)
    outcome = cli("hub", "search", "pdf")
    assert "hub:good/pdf" in outcome.out
    assert re.fullmatch("slow: .*0.2 seconds.*\nbusy: .*throttling.*\nbroken: .*502.*\n", outcome.err)
    assert "0.3 seconds" in cli("hub", "search", "pdf", "--hub", "slow", "--timeout", 0.3, expect=1).err


def test_hub_text_is_bounded_and_inert(cli, using, found):
    row = {
        "key": "a b;$(x)",
        "name": "\x1b[2Jpdf\nFake line",
        "description": "\U000e0041\u202e\ud800" + "x" * 99_999,
    }
    using("ga", ga_routes(row))
    [result] = found("pdf")
    assert (result["name"], result["description"]) == ("[2Jpdf Fake line", "x" * 499 + "…")
    assert result["ref"] == "hub:hub/a+20b+3B+24+28x+29"


def test_a_secret_in_the_query_is_not_sent(using, found):
    hub, token = using("ga", ga_routes()), "ghp_" + "a8Kq2LmX9vB4nR7tY1cW5eZ3uH6jD0sF8gPo"
    found(f"push with {token}")
    assert "push with" in hub.seen[0].json["query"] and token.encode() not in hub.seen[0].body


@pytest.mark.parametrize(
    "worse",
    [
        {"name": "weather"},
        {"quality": 0.1},
        {"risk": 0.7},
        {"programs": ["no-such-program"]},
    ],
)
def test_each_aspect_decides_between_equals(worse):
    other = replace(PLAIN, id=("worse",), description="Join files", **worse)
    assert [result.hub for result in merge({"a": [other], "b": [PLAIN]}, "pdf", {})] == ["b", "a"]


def test_another_systems_skill_is_marked(monkeypatch):
    monkeypatch.setattr("ga_memory.hubs.machine.system_name", lambda name="linux": name)
    cards = [replace(PLAIN, systems=["windows"]), replace(PLAIN, id=("any",), systems=["any"])]
    assert [result.warnings for result in merge({"a": cards}, "pdf", {})] == [[], ["made for windows"]]


def test_duplicates_fold_and_keep_every_warning():
    twin = replace(PLAIN, name="PDF", description="Merge files.", risk=0.7, warnings=["careful"])
    namesake = replace(PLAIN, description="Draw charts")
    folded, other = merge({"a": [PLAIN], "b": [twin], "c": [namesake]}, "pdf", {"hub:b/plain": "pdf"})
    assert (folded.also, folded.warnings, folded.risk, folded.migrated) == (
        ["hub:b/plain"],
        ["careful"],
        0.7,
        "pdf",
    )
    assert (other.hub, other.migrated) == ("c", None)


def test_one_repository_folds_without_a_description():
    bare = Card(("x",), "pdf", repository="https://github.com/Team/tools", popularity=9999)
    described = replace(PLAIN, repository="https://github.com/team/tools/tree/main/pdf")
    [folded] = merge({"a": [bare], "b": [described]}, "pdf", {})
    assert (folded.hub, folded.description) == ("a", "Merge files")


@given(
    st.sampled_from(["team", "团队", "http://[::1]:8765/a b", "https://hub.example"]),
    st.lists(st.text(min_size=1) | st.text(":/+%@5", min_size=1), min_size=1, max_size=3).map(tuple),
)
def test_a_ref_is_safe_to_paste_and_reads_back(hub, skill):
    ref = make_ref(hub, skill)
    assert re.fullmatch(r"hub:[\w./:+-]+", ref)
    assert parse_ref(ref) == (hub, skill)


def test_other_sources_are_not_refs(home, tmp_path, refusal):
    assert [fetcher(home)(text, tmp_path) for text in ("pdf", "github:a/b", "C:\\skills")] == [None] * 3
    assert "not a whole ref" in refusal("hub:team")
    assert "no hub named team" in refusal("hub:team/pdf")


FIELDS = """key name description skill tags os tools warnings github_url github_stars quality clarity id title
preview stats downloads slug ownerHandle displayName summary source install reference canonicalUrl namespace
handle installs type url digest files"""
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from(["skills-sh", "pdf"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=3)
    ),
    max_leaves=4,
)
NAMED = st.just({"key": "k", "id": "k", "slug": "k", "name": "pdf", "title": "pdf", "source": "a/b"})
ROWS = st.lists(
    VALUES | st.builds(dict.__or__, NAMED, st.dictionaries(st.sampled_from(FIELDS.split()), VALUES)),
    max_size=3,
)


class CannedClient(Client):
    def request(self, url, **options):
        return Answer(200, url, {}, b"")

    def read(self, answer):
        return Reply(self.document)


@given(ROWS, VALUES, st.sampled_from([None, SCHEMA, 7]))
def test_no_reply_crashes_an_adapter(home, rows, total, schema):
    listing = {"results": rows, "items": rows, "skills": rows, "total": total, "$schema": schema}
    for kind in ("ga", "sophub", "clawhub", "skillhub", "skills-sh", "well-known"):
        client = CannedClient(home, Hub("hub", "http://127.0.0.1", kind), 60)
        client.document = listing | {"data": listing}
        try:
            cards = adapters.search(client, Query("pdf", 20))
        except HubError:
            assert (kind, schema) == ("well-known", 7)
            continue
        for result in merge({"hub": cards}, "pdf", {}):
            assert 0 <= result.score <= 1 and 0 < len(result.name) <= 100 and "\n" not in result.description
