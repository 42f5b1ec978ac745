"""What one command prints, the next one takes."""

import pytest

from tests.support.homes import write_files
from tests.support.memories import archive_logs, found, native_log, turn_lines


@pytest.mark.parametrize("kind", ["zip", "7z"])
def test_any_hit_in_a_conversation_names_its_session(cli, home, kind):
    logs = {
        f"model_responses_{n}.txt": native_log((word, "ok")) for n, word in enumerate(["otter", "walrus"])
    }
    write_files(home.raw_logs, logs)
    assert "walrus" in cli("sessions", "show", found(cli, "walrus")[0]["id"]).out
    archive_logs(cli, kind)
    lines = (home.l4 / "all_histories.txt").read_text("utf-8").splitlines()
    in_history = f"memory/L4_raw_sessions/all_histories.txt#{lines.index('[USER]: walrus') + 1}"
    (archived,) = (
        one for one in cli("sessions", "list", "--json").json["sessions"] if one["first_prompt"] == "walrus"
    )
    for name in (in_history, f"{archived['path']}::{archived['name']}.txt#1"):
        assert "walrus" in cli("sessions", "show", name).out
        assert cli("sessions", "restore", name, "--json").json["restored"][0]["path"].endswith("_1.txt")
    cli("sessions", "add", stdin=turn_lines("a narwhal", session="s9"))
    assert cli("sessions", "show", found(cli, "narwhal")[0]["id"], "--json").json["session"]["name"] == "s9"


def test_the_daily_log_never_stands_in_for_what_it_quotes(cli):
    name = cli("note", "add", "The walrus migration is on Monday", "--json").json["id"]
    cli("heartbeat")
    assert cli("get", "latest", "--json").json["id"] == found(cli, "walrus migration")[0]["id"] == name
    cli("note", "done", "latest")
    assert cli("recall", "walrus migration", "--json").json["results"] == []


def test_a_note_is_shown_to_an_agent_without_its_markdown(cli):
    cli("note", "add", "# Plan\n- **Ship** it\n|---|---|\n- [x] test", "--pin")
    assert "- Plan; Ship it; test (done) (note " in cli("context").out


def test_a_wish_that_its_own_input_overrules_is_not_announced(cli):
    said = turn_lines("Always use npm.", "ok", "From now on use pnpm.")
    assert [wish["text"] for wish in cli("sessions", "add", "--json", stdin=said).json["wishes"]] == [
        "From now on use pnpm."
    ]


def test_a_backup_names_the_projects_that_it_lacks(cli, tmp_path):
    cli("note", "add", "of this project", "--scope", "project")
    (skipped,) = cli("backup", tmp_path / "all.zip", "--json").json["skipped"]
    assert skipped["path"].endswith(".ga_memory/notes") and not skipped["failure"]


def test_forget_reaches_what_a_restore_set_aside(cli, home, tmp_path):
    cli("fact", "set", "PEOPLE", "boss", "Jane Doe", "--evidence", "said so")
    cli("backup", tmp_path / "all.zip")
    cli("fact", "set", "PEOPLE", "boss", "Bo", "--evidence", "said so")
    assert "[PEOPLE] boss" in cli("restore", tmp_path / "all.zip").err
    cli("forget", "Jane Doe", "--yes")
    assert not [path for path in home.root.rglob("*") if path.is_file() and b"Jane" in path.read_bytes()]
