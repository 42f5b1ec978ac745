import json
import os
import shutil
import socket
import subprocess

import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from ga_memory.l3_skills.model import Output
from ga_memory.l3_skills.trials import usage
from tests.migration.samples import KEY, edit, everything, make_skill, read, statuses
from tests.support.homes import write_files
from tests.support.systems import needs_posix_shell

pytestmark = needs_posix_shell

BWRAP = shutil.which("bwrap")
CAN_SANDBOX = BWRAP and not subprocess.run([BWRAP, "--unshare-all", "--ro-bind", "/", "/", "true"]).returncode
sandboxed = pytest.mark.skipif(not CAN_SANDBOX, reason="bubblewrap cannot run here")
GREET = "python ../memory/greeter_sop/scripts/greet.py"


@pytest.fixture
def source(tmp_path):
    return make_skill(tmp_path / "greeter", files={"scripts/greet.py": "print('你好')\n"})


@pytest.fixture
def without_sandbox(tmp_path, monkeypatch):
    """A bubblewrap that refuses, as in most containers."""
    (write_files(tmp_path, {"bin/bwrap": "#!/bin/sh\nexit 1\n"}) / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


def trial(cli, source, command, *options, expect=0):
    return cli("migrate", source, "--try", command, *options, "--json", expect=expect).json["skills"][0][
        "trial"
    ]


def test_a_passed_trial_is_noted_until_the_source_changes(cli, home, source):
    assert trial(cli, source, f"{GREET} && touch ../memory/greeter_sop/litter")["output"] == "你好"
    assert GREET in read(home.memory / "greeter_sop.md")
    assert not (home.memory / "greeter_sop/litter").exists()
    assert statuses(cli("skills", "update", "greeter", "--json")) == {"greeter": "unchanged"}
    edit(source / "scripts/greet.py", "你好", "hello")
    cli("skills", "update", "greeter")
    assert GREET not in read(home.memory / "greeter_sop.md")


def test_a_failed_trial_stores_nothing(cli, home, source):
    ran = trial(cli, source, "echo no good >&2; exit 3", expect=1)
    assert (ran["exit_code"], ran["output"]) == (3, "no good")
    assert not home.root.exists()


def test_trying_later_uses_the_edited_files_and_is_no_edit_itself(cli, home, source):
    cli("migrate", source)
    edit(home.memory / "greeter_sop/scripts/greet.py", "你好", "edited")
    before = everything(home.root)
    cli("skills", "try", "greeter", "exit 1", expect=1)
    cli("skills", "try", "greeter")
    assert everything(home.root) == before
    assert "edited" in cli("skills", "try", "greeter", GREET).out
    shown = cli("skills", "show", "greeter", "--json").json
    assert (shown["state"], shown["tried"]["command"]) == ("as migrated", GREET)
    assert statuses(cli("skills", "update", "greeter", "--json")) == {"greeter": "unchanged"}


def test_a_module_and_cited_siblings_are_staged(cli, tmp_path):
    make_skill(tmp_path / "set/base")
    cli("migrate", tmp_path / "set/base")
    files = {"scripts/maths.py": "def double(x):\n    return 2 * x\n"}
    top = make_skill(tmp_path / "set/doubler", "Read [it](../base/SKILL.md).\n", files=files)
    command = "test -f ../memory/base_sop.md && python -c 'import doubler; print(doubler.double(4))'"
    assert trial(cli, top, command, "--as", "script")["output"] == "8"


def test_variables_are_not_inherited_and_secrets_not_recorded(cli, home, source, monkeypatch):
    monkeypatch.setenv("HARMLESS_LOOKING", "inherited-value")
    monkeypatch.setenv("WANTED", "passed-value")
    ran = trial(cli, source, f"env; echo {KEY}", "--pass-env", "WANTED")
    assert "HARMLESS_LOOKING" not in ran["output"] and "WANTED=<WANTED>" in ran["output"]
    assert not [data for data in (*everything(home.root).values(), str(ran).encode()) if KEY.encode() in data]


def test_output_is_bounded(cli, source):
    output = trial(cli, source, "seq 500000")["output"]
    assert len(output) < 9000 and output.endswith("\n500000")


def test_time_runs_out_for_every_process_and_a_missing_sandbox_is_told(
    cli, source, tmp_path, without_sandbox
):
    lock = tmp_path / "held"
    hold = (
        f"import fcntl, time; fcntl.flock(f := open('{lock}', 'w'), fcntl.LOCK_EX); print(1); time.sleep(90)"
    )
    result = cli(
        "migrate", source, "--try", f'python -c "{hold}" & wait', "--timeout", "2", "--json", expect=1
    )
    ran = result.json["skills"][0]["trial"]
    assert (ran["exit_code"], ran["sandboxed"], ran["output"]) == (None, False, "1")
    assert "not sandboxed" in result.err
    with FileLock(lock, timeout=10):
        pass


@sandboxed
def test_the_sandbox_hides_the_user_and_the_memory(cli, home, source, user_folder):
    cli("init")
    write_files(user_folder, {"diary.txt": "Private"})
    reads = f"! cat '{user_folder}/diary.txt' && ! cat '{home.l2}'"
    ran = trial(cli, source, f"{reads} && touch '{user_folder}/new' '{home.memory}/new'")
    assert ran["sandboxed"]
    assert not (user_folder / "new").exists() and not (home.memory / "new").exists()


@sandboxed
def test_the_sandbox_has_a_network_only_on_request(cli, source):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert not trial(cli, source, command, expect=1)["passed"]
        assert trial(cli, source, command, "--network")["passed"]


PDF_PAGE = """Convert with `pdftotext -layout in.pdf`, and see `df -h` first.

```python
import json
from pypdf import PdfReader
```

```bash
mkdir -p out
python ../memory/pdf_sop/scripts/fill.py <form file>
```
"""
PDF = {
    "pdf_sop.md": Output(f"Tried here: yes, with `seq 5`\n{PDF_PAGE}".encode()),
    "pdf_sop/scripts/fill.py": Output(b"import fields"),
    "pdf_sop/scripts/fields.py": Output(b""),
    "pdf_sop/scripts/other.py": Output(b""),
    "pdf_sop/assets/form.pdf": Output(b""),
}
FILL = "../memory/pdf_sop/scripts/fill.py"


@pytest.mark.parametrize(
    "command",
    [
        f"python {FILL} a.pdf | head -3",
        f"uv run {FILL}; echo done",
        f"{FILL} && echo ok",
        "cd ../memory/pdf_sop && python3 scripts/fill.py",
        r"python ..\memory\pdf_sop\scripts\fill.py",
        "qpdf --check ../memory/pdf_sop/assets/form.pdf",
        "timeout 5 pdftotext x.pdf",
        "df -h",
        f"xvfb-run -a python {FILL}",
        "python -c 'import os, pypdf; print(1)'",
        "python - <<EOF\nfrom pypdf import PdfWriter\nEOF",
        "cat > t.py <<EOF\nimport pypdf\nEOF\npython t.py",
    ],
)
def test_commands_that_use_a_skill(command):
    assert any(usage(command, PDF))


@pytest.mark.parametrize(
    "command",
    [
        "true",
        "seq 5",
        "mkdir -p x",
        "python --version",
        "python -c 'import json'",
        "python -c \"print('import pypdf')\"",
        "echo pdftotext; which pdftotext; echo import pypdf",
        f"true # python {FILL}",
        f"ls {FILL} && cat {FILL}",
        "less ../memory/pdf_sop.md",
        f"md5sum {FILL}",
        f"xxd {FILL} && tar cf copy.tar {FILL}",
        f"python {FILL} || true",
        f"true || python {FILL}",
        f"python {FILL} && echo ok; true",
        f"python {FILL} &",
        f"! python {FILL}",
        f"echo $(python {FILL})",
        f"if false; then python {FILL}; fi",
    ],
)
def test_commands_that_say_nothing_of_a_skill(command):
    assert usage(command, PDF) == ([], [])


@given(st.text("python -c'\"`$(){}<>|&;#\\\n/.npx=中", max_size=40))
def test_any_text_can_be_read_as_a_command(command):
    assert usage(command, PDF)[0] == []


def test_a_command_that_ignores_the_skill_leaves_no_record(cli, home, source):
    assert "not counted" in cli("migrate", source, "--try", "true").out
    before = everything(home.root)
    assert "says nothing" in cli("skills", "try", "greeter", "true", expect=1).out
    assert everything(home.root) == before and "Tried here: no" in read(home.memory / "greeter_sop.md")


def test_a_failure_is_kept_as_evidence_and_no_later_step_hides_it(cli, home, source):
    edit(
        source / "scripts/greet.py",
        "print('你好')",
        "import sys; sys.exit(len(sys.argv) > 1 and 'no such flag')",
    )
    cli("migrate", source)
    cli("skills", "try", "greeter", f"{GREET} --loud | cat; true", "--learnt", "It takes no flags.", expect=1)
    shown = cli("skills", "show", "greeter", "--json").json
    [kept] = shown["trials"]
    assert (kept["passed"], kept["output"], kept["learnt"]) == (False, "no such flag", "It takes no flags.")
    assert (shown["tried"], shown["state"]) == (None, "as migrated")


def test_a_repeated_trial_pushes_out_no_other_and_loses_no_lesson(cli, source):
    def lessons_after(command, *options):
        cli("skills", "try", "greeter", command, *options)
        return [trial["learnt"] for trial in cli("skills", "show", "greeter", "--json").json["trials"]]

    cli("migrate", source, "--try", GREET)
    assert lessons_after(f"{GREET} Ann", "--learnt", "Takes a name.") == ["", "Takes a name."]
    assert lessons_after(GREET, "--learnt", "Quick.") == ["Takes a name.", "Quick."]
    assert lessons_after(GREET) == ["Takes a name.", "Quick."]
    assert lessons_after(GREET, "--learnt", "In Chinese.") == ["Takes a name.", "Quick.", "In Chinese."]
    assert lessons_after(GREET) == ["Takes a name.", "Quick.", "In Chinese."]


def test_a_trial_lapses_only_when_what_it_ran_changes(cli, home, tmp_path):
    files = {
        "scripts/greet.py": "import words\n",
        "scripts/words.py": "x = 1\n",
        "scripts/other.py": "x = 1\n",
    }
    source = make_skill(tmp_path / "greeter", files=files)
    cli("migrate", source, "--try", GREET)
    edit(source / "SKILL.md", "with care", "well")
    edit(source / "scripts/other.py", "1", "2")
    cli("skills", "update", "greeter")
    assert GREET in read(home.memory / "greeter_sop.md")
    edit(home.memory / "greeter_sop/scripts/words.py", "1", "2")
    assert "lapsed" in cli("skills", "list").out and "lapsed" in cli("skills", "check").out
    for correct in ("try", "update"):
        assert "Tried here: yes" in read(home.memory / "greeter_sop.md")
        cli("skills", correct, "greeter")
        assert "Tried here: no" in read(home.memory / "greeter_sop.md")
        cli("undo")


def test_check_says_when_the_head_tells_of_a_lapsed_trial_though_an_older_one_stands(cli, home, tmp_path):
    source = make_skill(tmp_path / "greeter", files={"scripts/greet.py": "", "scripts/other.py": "x = 1\n"})
    cli("migrate", source, "--try", GREET)
    cli("skills", "try", "greeter", GREET.replace("greet.py", "other.py"))
    assert "lapsed" not in cli("skills", "check").out
    edit(home.memory / "greeter_sop/scripts/other.py", "1", "2")
    assert "lapsed" in cli("skills", "check").out


@pytest.mark.parametrize(("command", "stands"), [("true", False), (GREET, True)])
def test_a_trial_in_a_format_1_record_stands_only_if_it_used_the_skill(cli, home, source, command, stands):
    cli("migrate", source)
    path = home.state / "skills/greeter.json"
    record = {
        key: value for key, value in json.loads(read(path)).items() if key not in ("trials", "distilled")
    }
    tried = {"time": "2026-01-01T00:00:00+00:00", "command": command, "sandboxed": True}
    path.write_text(json.dumps(record | {"format": 1, "tried": tried}), encoding="utf-8")
    assert cli("skills", "show", "greeter", "--json").json["tried"] == (tried if stands else None)


@pytest.mark.parametrize(
    ("command", "counts"),
    [
        ("exit 0; python FILE", False),
        ("python FILE; exit 0", True),
        ("test -d . || exit 1; python FILE", True),
        ("set +e; python FILE; true", False),
        ("set +e; python FILE", True),
        ("python -c pass FILE", False),
        ("python -c 'import sys, runpy; runpy.run_path(sys.argv[1])' FILE", True),
        ("python -m py_compile FILE", False),
        ("bash -c 'echo FILE'", False),
        ("bash -c 'python FILE; true'", False),
        ("bash -c 'python FILE'", True),
        ("jq --version", False),
        ("jq -n 1", True),
    ],
)
def test_a_command_that_only_seems_to_use_the_skill_does_not_count(command, counts):
    files = {"a_sop.md": Output(b"Check with `jq . out.json`.\n"), "a_sop/run.py": Output(b"print(1)\n")}
    assert any(usage(command.replace("FILE", "../memory/a_sop/run.py"), files)) == counts
