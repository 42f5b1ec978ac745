"""Every kind of hub is searched by words and by meaning alike."""

import pytest

from ga_memory.hubs.adapters import common
from ga_memory.hubs.server import serve as running
from ga_memory.models.encoder import Encoder
from tests.support.homes import write_files
from tests.support.hubs import commit, ga_routes, skill_text
from tests.support.models import install_tiny_model

SKILLS = {
    "office/pptx/SKILL.md": skill_text("pptx", "Make slides."),
    "office/xlsx/SKILL.md": skill_text("xlsx", "Edit a spreadsheet."),
    "ops/zorp/SKILL.md": skill_text("zorp", "Deploy with zorp.", "Watch the quux gauge."),
}


@pytest.fixture
def model():
    install_tiny_model("slides powerpoint 幻灯片", "spreadsheet excel 表格", "deploy 部署")


@pytest.fixture(params=["served", "index", "folder", "repository"])
def names(request, cli, serve, folder, found):
    """Give the names that a search of this kind of hub finds."""

    def start():
        if request.param in ("served", "index"):
            kind = "ga" if request.param == "served" else "well-known"
            cli("hub", "use", serve(SKILLS).base_url, "--kind", kind)
        else:
            commit(folder, SKILLS)
            cli("hub", "use", folder if request.param == "folder" else folder.as_uri())
        return lambda *query: [result["name"] for result in found(*query)]

    return start


def test_with_the_model_another_language_or_word_finds_the_skill(model, names):
    search = names()
    assert [search(query) for query in ("做幻灯片", "excel", "zorp", "weather")] == [
        ["pptx"],
        ["xlsx"],
        ["zorp"],
        [],
    ]


def test_without_it_words_still_match_and_a_miss_says_what_would_help(names, cli):
    search = names()
    assert (search("make slides"), search("做幻灯片")) == (["pptx"], [])
    assert "model fetch" in cli("hub", "search", "做幻灯片").err


def test_a_category_and_a_change_apply_to_meaning_too(model, serve, folder):
    def keys(query, **more):
        return [
            row["skill"]["key"]
            for row in hub.post("/search", json={"query": query, **more}).json()["results"]
        ]

    hub = serve(SKILLS)
    assert keys("部署 表格", category="ops") == ["zorp"] and keys("部署", category="none") == []
    write_files(folder, {"ops/zorp/SKILL.md": skill_text("zorp", "Show slides.")})
    assert keys("部署") == [] and sorted(keys("幻灯片")) == ["pptx", "zorp"]


@pytest.mark.usefixtures("no_idle_work")
def test_a_large_hub_answers_by_words_while_its_vectors_are_built_and_says_so(model, serve, monkeypatch):
    monkeypatch.setattr(running, "_FEW", 0)
    hub = serve(SKILLS)
    answer = hub.post("/search", json={"query": "slides"}).json()
    assert [row["skill"]["key"] for row in answer["results"]] == ["pptx"]
    assert "lacks 3 skills" in answer["notices"][0] and "still being built" in hub.get("/?q=slides").text


def test_a_folders_vectors_are_kept_from_one_search_to_the_next(model, cli, folder, monkeypatch):
    files = {f"s{n}/SKILL.md": skill_text(f"s{n}", "Edit a spreadsheet.") for n in range(6)}
    cli("hub", "use", write_files(folder, files))
    monkeypatch.setattr(common, "_EMBEDDING_SECONDS", 0)
    first, second = (cli("hub", "search", "表格", "--json").json for _ in range(2))
    assert "lacks 2 skills" in first["hubs"][0]["notices"][0] and len(first["results"]) == 4
    assert second["hubs"][0]["notices"] == [] and len(second["results"]) == 6
    embedded, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, texts: embedded.extend(texts) or embed(self, texts))
    cli("hub", "search", "表格")
    assert set(embedded) == {"表格"}


def test_hubs_answers_are_merged_by_meaning(model, cli, fake, found):
    off_topic = fake(ga_routes({"key": "ship", "description": "Deploy it."}))
    fitting = fake(
        ga_routes(
            {"key": "sheet", "description": "A spreadsheet."}, {"key": "deck", "description": "Slides."}
        )
    )
    cli("hub", "use", off_topic.url, fitting.url)
    assert found("做幻灯片")[0]["name"] == "deck"
