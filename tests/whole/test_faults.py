"""Every command that writes, under every fault: nothing acknowledged is lost, and nothing is half there.

Faults at each write step take minutes for all commands; `-m exhaustive` runs those that are left out.
"""

import itertools
import json
import os
import re
from pathlib import Path

import pytest

from ga_memory.archives import digest_chunks, read_members
from ga_memory.store import audit
from ga_memory.store.home import Home
from tests.support import faults
from tests.support.systems import needs_fork, needs_modes, needs_proc
from tests.support.world import READERS, WRITERS, all_commands

MARK = b"\nedited from outside\n"
VARIES = object()


def writers(*by_default):
    chosen = [
        pytest.param(name, marks=() if name in by_default else pytest.mark.exhaustive) for name in WRITERS
    ]
    return pytest.mark.parametrize("name", chosen)


class Expected:
    """What a command does to the world when nothing goes wrong."""

    def __init__(self, world, name):
        self._world = world
        world.choose(name)
        self._logged_before = self._logged()
        runs = []
        for _ in range(2):
            world.reset()
            world.do(world.line)
            runs.append(self._changes())
        self.changes = {path: data if data == runs[1][path] else VARIES for path, data in runs[0].items()}
        self._logged_after = self._logged()
        assert self.changes
        world.reset()

    def outcome(self):
        """`all` or `nothing`, once the next command has recovered."""
        self._world.do("log")
        assert not list(self._world.state.glob("journal/*"))
        if not self._world.changes():
            assert self._logged() == self._logged_before
            return "nothing"
        self.require_all()
        assert self._logged() == self._logged_after
        return "all"

    def require_all(self):
        changes = self._changes()
        varying = {path: VARIES for path in changes if self.changes.get(path) is VARIES and changes[path]}
        assert changes | varying == self.changes

    def _changes(self):
        """An archive counts by its members, since it also holds their times."""
        return {
            path: {member.name: digest_chunks(chunks) for member, chunks in read_members(Path(path))}
            if data and path.endswith((".zip", ".7z"))
            else data
            for path, data in self._world.changes().items()
        }

    def _logged(self):
        return [entry.command for entry in audit.entries(Home(self._world.home))]


@pytest.fixture
def expected(world, name, monkeypatch):
    if name == "fact probe":
        monkeypatch.setenv("PATH", "")
    return Expected(world, name)


def each_step(world, fault):
    for number in itertools.count():
        world.reset()
        code = faults.run_with_fault(world.arguments, number, fault, world.stdin)
        if code is None:
            assert number > 3
            return
        print(f"step {number}, exit code {code}")
        yield code


def test_every_command_is_known_to_write_or_to_read():
    commands = all_commands()
    # The MCP server and the page write through the commands' functions. Hooks have their own test below.
    # The model lies outside the home, and tests/models interrupts its download.
    writing = {*WRITERS, "hook", "mcp", "ui", "model fetch", "model remove"}
    assert set(commands) == writing | {*READERS, "hub serve"}
    # A dry run of `skills suggest` keeps it from sending; it never writes.
    assert writing | {"skills suggest"} == {
        name for name, found in commands.items() if "dry_run" in [p.name for p in found.params]
    }


@pytest.mark.parametrize("name", READERS)
def test_the_other_commands_write_nothing(world, name):
    world.choose(name)
    world.do(world.line)
    assert world.changes() == {}


@writers(*WRITERS)
def test_a_dry_run_writes_nothing(world, name):
    world.choose(name)
    world.do(f"{world.line} --dry-run")
    assert world.changes() == {}


@needs_modes
@writers(*WRITERS)
def test_personal_words_are_for_the_owner_alone(world, name):
    world.choose(name)
    world.do(world.line)
    assert world.state.stat().st_mode & 0o077 == 0
    for path, data in world.changes().items():
        personal = path.endswith((".zip", ".7z")) or re.search(
            rb"Zelda|metric|milk|Hello|Friday|roof|8080", data or b""
        )
        if data and personal and "skills" not in name and not Path(path).is_relative_to(world.state):
            assert os.stat(path).st_mode & 0o077 == 0, path


@writers("fact set", "sessions compress")
@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(faults.kill, marks=needs_fork),
        faults.interrupt,
        faults.full_disk,
        faults.file_in_use,
    ],
)
def test_a_fault_at_each_write_step(world, expected, fault, record_property):
    # Ctrl-C, like a kill, may come just after the commit.
    failed = {"nothing", "all"} if fault is faults.interrupt else {"nothing"}
    allowed = {0: {"all"}, 1: failed, faults.KILLED: {"nothing", "all"}}
    survived = [expected.outcome() in allowed[code] for code in each_step(world, fault)]
    assert all(survived), f"step {survived.index(False)}"
    record_property("faults", len(survived))


@pytest.mark.exhaustive
@pytest.mark.parametrize("fault", [pytest.param(faults.kill, marks=needs_fork), faults.full_disk])
def test_a_hook_that_meets_a_fault_loses_no_earlier_turn(world, fault, tmp_path, record_property):
    def hook(event, **payload):
        path = tmp_path / f"{event}.json"
        path.write_text(json.dumps({"session_id": "s9", "prompt_id": "p1", **payload}), "utf-8")
        return ["--home", world.home, "hook", event], path

    prompt, (stop, reply) = (
        hook("UserPromptSubmit", prompt="Feed the okapi"),
        hook("Stop", last_assistant_message="Okapi fed"),
    )
    world.choose("status")
    for number in itertools.count():
        world.reset()
        faults.run_line(*prompt)
        if (code := faults.run_with_fault(stop, number, fault, reply)) is None:
            break
        assert code in (0, faults.KILLED)
        faults.run_line(stop, reply)
        said = b"".join(data for path, data in world.files().items() if "turns" in Path(path).parts)
        assert (said.count(b"Feed the okapi"), said.count(b"Okapi fed")) == (1, 1), number
    assert number > 10
    record_property("faults", number)


@writers("fact set", "skills remove")
def test_an_outside_edit_at_each_write_step_survives(world, expected, record_property):
    targets = [Path(path) for path in expected.changes if path.endswith((".md", ".txt", ".py", ".jsonl"))]
    edited, rounds = [], 0

    def edit(step):
        # An edit before the plan is made is the command's input, and tested with that command.
        planned = any(world.state.glob("journal/*/*.json"))
        edited[:] = [path for path in targets if planned and path.exists()]
        for path in edited:
            with open(path, "ab") as file:
                file.write(MARK)

    for code in each_step(world, edit) if targets else ():
        assert code in (0, 1)
        world.do("log")
        if any(path.name.startswith("model_responses") for path in edited):
            world.do("sessions restore --all", expect=None)
        kept = world.files()
        for path in edited:
            # A second attempt may move the edited file, but then the edit moves with it.
            assert MARK in kept.get(str(path), b"".join(kept.values())), path
        rounds += bool(edited)
    assert rounds or not targets
    record_property("faults", rounds)


@needs_proc
@writers("migrate", "note add", "forget", "restore", "connect")
def test_each_folder_read_only(world, expected, record_property):
    def work():
        faults.obey_permissions()
        return faults.run_line(world.arguments, world.stdin)

    folders = {next(filter(Path.exists, Path(path).parents)) for path in expected.changes}
    for folder in folders:
        world.reset()
        mode = folder.stat().st_mode
        folder.chmod(0o555)
        code = faults.wait(faults.start(work))
        folder.chmod(mode)
        if world.line == "sessions add" and folder.name == "project":
            # The turn is worth keeping even where its wish cannot be filed, and the command says so.
            assert world.do("search metric")["results"]
        else:
            assert (code, expected.outcome()) == (1, "nothing"), folder
    record_property("faults", len(folders))


@needs_fork
@writers("migrate", "sessions compress", "sessions add", "undo")
def test_eight_at_once_do_the_work_once(world, expected, record_property):
    arguments = world.arguments
    if world.line == "undo":
        arguments = [*arguments, world.do("log")["changes"][0]["id"]]
    children = [faults.start(lambda: faults.run_line(arguments, world.stdin)) for _ in range(8)]
    codes = set(map(faults.wait, children))
    assert codes in ({0}, {0, 1})
    expected.require_all()
    # Only by chance does one of the eight start after another has finished, so a ninth always does.
    assert faults.run_line(arguments, world.stdin) in (0, 1)
    expected.require_all()
    record_property("faults", 1)


@needs_fork
def test_eight_different_writers_lose_nothing(home, cli):
    lines = [["fact", "set", f"AREA{n}", "key", f"value{n}", "--evidence", "seen"] for n in range(4)]
    lines += [["note", "add", f"Note number {n}"] for n in range(4)]
    children = [
        faults.start(lambda line=line: faults.run_line(["--home", home.root, *line])) for line in lines
    ]
    assert list(map(faults.wait, children)) == [0] * 8
    assert len(cli("fact", "list", "--json").json["facts"]) == 4
    assert len(cli("note", "list", "--json").json["notes"]) == 4
    assert all(f"AREA{number}" in home.l1.read_text("utf-8") for number in range(4))
    assert os.listdir(home.state / "journal") == []
