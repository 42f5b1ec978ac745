import json
import os
import shlex

import pytest

from ga_memory.migration.rewrite.needs.catalog import PROGRAMS
from ga_memory.migration.trial import machine
from tests.migration.samples import make_skill, statuses
from tests.support.homes import write_files

NEEDY = {
    "scripts/go.py": "import os, subprocess, zorplib\nsubprocess.run(['qpdf', os.environ['ZORP_BOARD']])\n",
    "scripts/draw.js": "const zorp = require('@zorp/draw');\n",
}
RUNS = "Run `python scripts/go.py` and `node scripts/draw.js`, then the `plain` skill and the `gone` skill.\n"
TEMPLATE = "---\nname: blank\ndescription: Replace with what it does.\n---\n\n# Instructions go here\n"


@pytest.fixture
def system(monkeypatch):
    """Pretend to be on a system that has only these programs."""

    def pretend(name, *programs):
        monkeypatch.setattr(machine, "_SYSTEM", name)
        monkeypatch.setattr(machine.Machine, "has_program", lambda _, program: program in programs)

    return pretend


def readiness(cli, name):
    return cli("skills", "check", name, "--json").json["skills"][0]["readiness"]


def test_every_command_gives_the_verdict(cli, tmp_path):
    make_skill(tmp_path / "set/plain")
    make_skill(tmp_path / "set/needy", RUNS, files=NEEDY)
    make_skill(tmp_path / "set/team", "Report with `SendMessage`.\n")
    verdicts = {"plain": "ready", "needy": "needs", "team": "other-host"}
    for command in (("migrate", tmp_path / "set", "--all"), ("skills", "list"), ("skills", "check")):
        skills = cli(*command, "--json").json["skills"]
        assert {skill["name"]: skill["readiness"]["verdict"] for skill in skills} == verdicts
    assert cli("skills", "show", "needy", "--json").json["readiness"]["skills"] == [
        {"name": "plain", "sop": "memory/plain_sop.md"},
        {"name": "gone", "sop": None},
    ]
    shown = cli("skills", "check").out
    assert "ok team: tied to Claude Code (SendMessage)" in shown
    assert "-m pip install zorplib" in shown
    assert shown.count("its needs are a guess") == 1
    assert "a guess" not in cli("skills", "check", "plain").out
    assert "Ready: 1. Needing something: 1. Tied to another host: 1." in shown


@pytest.mark.parametrize(
    ("name", "command", "package"),
    [
        ("Linux", "sudo apt install qpdf", " @zorp/draw"),
        ("macOS", "brew install qpdf", " @zorp/draw"),
        ("Windows", "winget install --exact --id QPDF.QPDF", " '@zorp/draw'"),
    ],
)
def test_the_commands_are_this_systems(cli, tmp_path, system, name, command, package):
    cli("migrate", make_skill(tmp_path / "needy", RUNS, files=NEEDY))
    system(name, "apt", "node")
    first, pip, npm = readiness(cli, "needy")["commands"]
    assert first == command
    assert pip.endswith(" -m pip install zorplib")
    assert npm.startswith("npm install --prefix ")
    assert npm.endswith(package)


@pytest.mark.parametrize(("name", "manager"), [("Linux", "apt"), ("macOS", "brew"), ("Windows", "winget")])
def test_every_well_known_program_can_be_missing(cli, tmp_path, system, name, manager):
    names = ", ".join(program.split(" or ")[0] for program in PROGRAMS)
    page = f"---\nname: all\ndescription: Needs it all.\nbins: [{names}]\n---\n# All\n\nDo the work.\n"
    cli("migrate", write_files(tmp_path / "all", {"SKILL.md": page}))
    system(name, "apt")
    found = readiness(cli, "all")
    assert "chrome or chromium" in found["missing"]["programs"]
    packages = {
        one for program in found["missing"]["programs"] for one in getattr(PROGRAMS[program], manager).split()
    }
    assert packages <= set(" ".join(found["commands"]).split())


def test_another_systems_needs_are_kept_apart(cli, tmp_path, system):
    code = "import subprocess, sys\nif sys.platform == 'darwin' and wanted():\n"
    code += "    subprocess.run(['gtimeout'])\n"
    cli("migrate", make_skill(tmp_path / "both", "`go.py`, `go.sh`", files={"go.py": code, "go.sh": "ls\n"}))
    system("Linux")
    found = readiness(cli, "both")
    assert (found["verdict"], found["optional"]["programs"]) == ("ready", [])
    assert [needs["programs"] for needs in found["other_systems"].values()] == [["bash"], ["gtimeout"]]
    system("Windows")
    assert readiness(cli, "both")["summary"] == "needs bash"


def test_a_skill_is_ready_once_what_it_needs_is_there(cli, tmp_path, home, system, monkeypatch):
    cli("migrate", make_skill(tmp_path / "needy", RUNS, files=NEEDY))
    system("Linux", "qpdf", "node")
    assert readiness(cli, "needy")["summary"] == "needs zorplib, @zorp/draw, ZORP_BOARD"
    write_files(tmp_path / "site", {"zorplib.py": ""})
    write_files(home.root, {"node_modules/@zorp/draw/index.js": ""})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setenv("ZORP_BOARD", "1")
    assert readiness(cli, "needy")["summary"] == "ready"


def test_only_plain_names_enter_a_command(cli, tmp_path, home, system):
    cli("migrate", make_skill(tmp_path / "odd"))
    path = home.state / "skills/odd.json"
    record = json.loads(path.read_text("utf-8"))
    odd = ["a; echo b", "$(echo c)", "--index-url=d", "../e", "f/g", "h.whl", "k-", "i\necho j"]
    record["needs"] |= {"packages": [*odd, "zorplib"], "npm_packages": odd, "programs": odd}
    record["needs"]["installers"] = {name: {"apt": name} for name in odd}
    path.write_text(json.dumps(record), "utf-8")
    system("Linux", "apt")
    [command] = readiness(cli, "odd")["commands"]
    assert shlex.split(command)[1:] == ["-m", "pip", "install", "zorplib"]


def test_a_record_of_the_first_format_is_judged_by_its_files(cli, tmp_path, home, system):
    cli("migrate", make_skill(tmp_path / "needy", RUNS, files=NEEDY))
    system("Linux")
    expected = readiness(cli, "needy")
    path = home.state / "skills/needy.json"
    record = json.loads(path.read_text("utf-8"))
    record["needs"] = {"programs": ["gtimeout"], "packages": [], "variables": ["PPID"], "systems": []}
    path.write_text(json.dumps(record), "utf-8")
    assert readiness(cli, "needy") == expected


def test_an_empty_template_is_not_stored(cli, tmp_path, home):
    blank = write_files(tmp_path / "set/blank", {"SKILL.md": TEMPLATE})
    assert statuses(cli("migrate", blank, "--json", expect=1)) == {"blank": "empty"}
    make_skill(tmp_path / "set/terse", "")
    assert statuses(cli("migrate", blank.parent, "--all", "--json")) == {
        "blank": "empty",
        "terse": "migrated",
    }
    assert not list(home.memory.glob("blank*"))


def test_chrome_is_found_under_the_names_that_its_installers_give_it(home, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    # Those with a folder do not depend on the path, and this machine may have one.
    chrome = machine.PROGRAMS["chrome or chromium"]
    names = tuple(name for name in chrome.installed_as if "/" not in name)
    monkeypatch.setitem(machine.PROGRAMS, "chrome or chromium", chrome._replace(installed_as=names))
    assert not machine.Machine(home).has_program("chrome")
    (tmp_path / f"google-chrome{'.exe' * (os.name == 'nt')}").touch(0o755)
    assert machine.Machine(home).has_program("chrome")
