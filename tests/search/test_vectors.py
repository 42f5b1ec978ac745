import json
import sqlite3
import time
from contextlib import closing

import pytest

from ga_memory.models.cache import load_model
from ga_memory.models.encoder import Encoder
from ga_memory.recall.prompt import recall
from ga_memory.search import backlog, vectors
from ga_memory.search.backlog import start_builder
from ga_memory.search.index import index_path
from ga_memory.search.schema import read_state
from tests.support.homes import write_files
from tests.support.memories import archive_logs, found, native_log, note_page, turn_lines
from tests.support.models import install_tiny_model

MEANINGS = "spreadsheet excel 表格", "vegetarian meat 吃素", "printer 打印机", "harbour 港口"


@pytest.fixture(autouse=True)
def model():
    install_tiny_model(*MEANINGS)


@pytest.fixture
def embedded(monkeypatch):
    texts, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, batch: texts.extend(batch) or embed(self, batch))
    return texts


def stored(home, question):
    with closing(sqlite3.connect(index_path(home), timeout=30)) as db:
        return question(db)


def test_every_layer_is_found_in_another_language(cli, home):
    write_files(home.raw_logs, {"model_responses_1.txt": native_log(("sail to the harbour", "done"))})
    archive_logs(cli)
    cli("sessions", "add", stdin=turn_lines("I eat no meat", "Noted."))
    write_files(
        home.memory,
        {
            "global_mem.txt": "## [OFFICE]\nfloor: 3\nprinter: 10.0.0.7\n",
            "xlsx_sop.md": "# Sheets\nUse when: a spreadsheet is the input or the output\n",
        },
    )
    for query, expected in [("表格", "sop"), ("吃素", "turn"), ("打印机", "fact"), ("港口", "log")]:
        assert [hit["type"] for hit in found(cli, query)] == [expected]
    assert found(cli, "打印机")[0]["line"] == 3
    assert found(cli, "吃素", "--by", "agent") == found(cli, "无关") == []


def test_words_decide_between_equal_meanings_and_need_no_meaning(cli, home):
    write_files(home.notes, {"agent/a.md": "excel", "agent/b.md": "spreadsheet", "agent/c.md": "INC-4711"})
    assert [hit["snippet"] for hit in found(cli, "excel")] == ["excel", "spreadsheet"]
    assert [hit["snippet"] for hit in found(cli, "spreadsheet")] == ["spreadsheet", "excel"]
    assert [item.text for item in recall(home, "INC-4711", quick=True)] == ["INC-4711"]


def test_only_what_changed_is_embedded(cli, home, embedded):
    cli("sessions", "add", stdin=turn_lines("first printer", "second printer"))
    cli("index")
    embedded.clear()
    cli("sessions", "add", stdin=turn_lines("third printer", first=3))
    assert "Built 1 vector" in cli("index").err
    assert [text.strip() for text in embedded] == ["third printer"]


def test_another_model_gets_vectors_of_its_own_and_none_leaves_the_words(cli, home):
    write_files(home.notes, {"agent/a.md": "the printer", "agent/b.md": "the harbour"})
    assert [hit["snippet"] for hit in found(cli, "打印机")] == ["the printer"]
    install_tiny_model("harbour 港口", "unused", "printer", "打印机 copier")
    assert [hit["snippet"] for hit in found(cli, "港口")] == ["the harbour"]
    assert found(cli, "打印机") == []
    cli("model", "remove")
    assert (found(cli, "港口"), len(found(cli, "harbour"))) == ([], 1)


def test_forget_reaches_the_vectors(cli, home):
    cli("note", "add", "Zelda is vegetarian")
    assert found(cli, "吃素")
    cli("forget", "Zelda", "--delete", "--yes")
    assert not index_path(home).exists()
    assert found(cli, "吃素") == []


def test_a_vector_is_not_stored_for_a_passage_that_changed_meanwhile(cli, home, monkeypatch):
    write_files(home.notes, {"agent/a.md": "the printer"})
    found(cli, "printer")
    embed = vectors.embed_things
    with closing(sqlite3.connect(index_path(home), isolation_level=None)) as db:
        db.execute("UPDATE vectors SET vector = NULL")
        edit = "UPDATE passages SET text = 'the harbour'"
        monkeypatch.setattr(vectors, "embed_things", lambda *given: db.execute(edit) and embed(*given))
        vectors.embed_batch(db, load_model(home), 1000)
        assert vectors.count_pending(db) == 1


def test_hooks_alone_keep_the_vectors_up(cli, home, handed_over):
    def prompt(text):
        payload = json.dumps({"session_id": "s", "prompt": text})
        return cli("hook", "UserPromptSubmit", stdin=payload).out

    write_files(home.memory, {"xlsx_sop.md": "# Sheets\nUse when: a spreadsheet is the input\n"})
    assert "xlsx_sop.md" in prompt("修一下这个表格")
    write_files(home.notes, {"human/a.md": note_page("I am vegetarian")})
    assert "I am vegetarian" in prompt("no meat then")
    assert stored(home, lambda db: db.execute("SELECT count(vector), count(*) FROM vectors").fetchone()) == (
        4,
        4,
    )
    assert handed_over == []


def many_sops(home):
    sop = "# Job {0}\nUse when: job {0} needs " + "much " * 30 + "work on a spreadsheet\n"
    write_files(home.memory, {f"job{number}_sop.md": sop.format(number) for number in range(30)})


def test_a_hook_does_a_little_and_hands_the_rest_over_once(home, embedded, handed_over):
    many_sops(home)
    assert recall(home, "表格", quick=True)
    assert len(embedded) < 15
    embedded.clear()
    assert recall(home, "表格", quick=True)
    assert (embedded, handed_over) == (["表格"], [home])


def test_the_background_process_finishes_the_backlog(cli, home, handed_over):
    many_sops(home)
    for number in range(20):
        cli("sessions", "add", stdin=turn_lines("the printer", session=f"s{number}"))
    recall(home, "表格", quick=True)
    start_builder(*handed_over)
    deadline = time.monotonic() + 120
    while stored(home, lambda db: read_state(db, "lease")) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert stored(home, vectors.count_pending) == 0
    turns = "SELECT count(*) FROM vectors v JOIN passages p USING (id) WHERE p.text = 'the printer'"
    assert stored(home, lambda db: db.execute(turns).fetchone()) == (20,)


def test_a_search_builds_the_sops_vectors_and_says_what_it_left(cli, home, handed_over, monkeypatch):
    monkeypatch.setattr(backlog, "_SEARCH_BACKLOG", 10)
    monkeypatch.setattr(backlog, "BATCH_BYTES", 1)
    many_sops(home)
    write_files(home.notes, {"agent/a.md": "the printer"})
    outcome = cli("search", "表格", "--limit", 99)
    assert (outcome.out.count("_sop.md#"), len(handed_over)) == (30, 1)
    assert "ga-memory index" in outcome.err
