"""Every command that writes, under every fault: nothing acknowledged is lost, and nothing is half there."""

import itertools
import json
import os
import sys

import click
import pytest

from ga_memory.cli.main import cli as commands
from tests.support import faults
from tests.support.world import WRITERS, World

pytestmark = faults.needs_fork
MARK = b"\nedited from outside\n"


@pytest.fixture(params=WRITERS)
def world(request, tmp_path, capsys, monkeypatch):
    if request.param == "fact probe":
        monkeypatch.setenv("PATH", "")
    made = World(tmp_path, request.param, capsys)
    made.do(made.line + " --dry-run")
    assert made.changes() == {}
    made.do(made.line)
    made.done = made.changes()
    assert made.done
    return made


def each_step(world, fault):
    for step in itertools.count():
        world.reset()
        code = faults.run_with_fault(world.arguments, step, fault, world.stdin)
        if code is None:
            assert step > 3
            return
        world.do("log")  # Any next command recovers.
        yield step, code


def test_every_writing_command_is_covered():
    def writers(group, prefix):
        for name in group.list_commands(click.Context(group)):
            command = group.get_command(click.Context(group), name)
            if isinstance(command, click.Group):
                yield from writers(command, f"{name} ")
            elif "dry_run" in [option.name for option in command.params]:
                yield prefix + name

    # These two write through the same functions as `sessions add`, `heartbeat`, `note add` and `fact set`.
    assert set(writers(commands, "")) - {"hook", "mcp"} == set(WRITERS)


@pytest.mark.parametrize("fault", [faults.kill, faults.full_disk])
def test_a_fault_at_each_write_step(world, fault, record_property):
    for step, code in each_step(world, fault):
        allowed = {0: [world.done], 1: [{}], faults.KILLED: [{}, world.done]}
        assert world.changes() in allowed.get(code, []), f"step {step}, exit code {code}"
    record_property("faults", step + 1)


def test_an_outside_edit_at_each_write_step_survives(world, tmp_path, record_property):
    targets = [path for path in world.done if path.suffix in (".md", ".txt", ".py")]
    edited = tmp_path / "edited.json"

    def edit(event, arguments):
        # An edit before the plan is made is the command's input, and tested with that command.
        planned = any(world.home.glob("memory/.ga_memory/journal/*/*.json"))
        present = [path for path in targets if planned and path.exists()]
        for path in present:
            with open(path, "ab") as file:
                file.write(MARK)
        edited.write_text(json.dumps([str(path) for path in present]), "utf-8")

    edits = 0
    for step, code in each_step(world, edit) if targets else ():
        assert code in (0, 1)
        kept = b"".join(world.files().values())
        for name in json.loads(edited.read_text("utf-8")):
            edits += 1
            # A second attempt may move the edited file, but then the edit moves with it.
            assert MARK in (open_or_none(name) or kept) or is_archived(world, name), f"step {step}: {name}"
    assert edits or not targets
    record_property("faults", edits)


def open_or_none(name):
    try:
        with open(name, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


def is_archived(world, name):
    world.do("sessions restore --all")
    return MARK in (open_or_none(name) or b"")


@pytest.mark.skipif(sys.platform != "linux", reason="root can give up its rights only on Linux")
def test_each_folder_read_only(world, record_property):
    world.reset()
    folders = {next(parent for parent in path.parents if parent.exists()) for path in world.done}
    for folder in folders:
        world.reset()
        folder.chmod(0o555)
        code = faults.wait(faults.start(world.arguments, stdin=world.stdin, prepare=faults.obey_permissions))
        folder.chmod(0o755)
        world.do("log")
        if world.line == "sessions add" and folder.name == "project":
            # The turn is worth keeping even where its wish cannot be filed, and the command says so.
            assert world.do("search metric")["results"]
        else:
            assert (code, world.changes()) == (1, {}), folder
    record_property("faults", len(folders))


def test_eight_at_once_do_the_work_once(world, record_property):
    world.reset()
    arguments = world.arguments
    if world.line == "undo":
        arguments = [*arguments, world.do("log")["changes"][0]["id"]]
    codes = list(map(faults.wait, [faults.start(arguments, stdin=world.stdin) for _ in range(8)]))
    assert 0 in codes
    assert set(codes) <= {0, 1}
    assert world.changes() == world.done
    record_property("faults", 1)


def test_eight_different_writers_lose_nothing(home, cli):
    def lines(number):
        yield ["fact", "set", f"AREA{number}", "key", f"value{number}", "--evidence", "seen"]
        yield ["note", "add", f"Note number {number}"]

    children = [faults.start(["--home", home.root, *line]) for number in range(4) for line in lines(number)]
    assert list(map(faults.wait, children)) == [0] * 8
    assert len(cli("fact", "list", "--json").json["facts"]) == 4
    assert len(cli("note", "list", "--json").json["notes"]) == 4
    assert all(f"AREA{number}" in home.l1.read_text("utf-8") for number in range(4))
    assert os.listdir(home.state / "journal") == []
