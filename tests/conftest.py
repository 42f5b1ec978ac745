import io
import json
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ga_memory.cli.main import run
from ga_memory.store.home import Home
from tests.support.homes import make_ga_home
from tests.support.steady import ample_time, draw_the_same_examples, handed_over  # noqa: F401

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
# For `--hypothesis-profile long`, which searches afresh on every run.
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=5000)
# For wine, where a file operation is several times as slow and the logic has been tested already.
settings.register_profile("short", settings.get_profile("seeded"), max_examples=20)
settings.load_profile("seeded")

HOST_VARIABLES = ("GA_", "CLAUDE_", "CODEX_", "OPENCLAW_", "HERMES_", "SKILL_SEARCH_", "SOPHUB_", "XDG_")


def pytest_addoption(parser):
    parser.addoption("--share", default="1/1", help="I/N runs every Nth test, starting with the Ith")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    first, step = map(int, config.getoption("share").split("/"))
    items[:] = items[first - 1 :: step]


def pytest_configure(config):
    config.addinivalue_line("markers", "exhaustive: takes minutes, so it runs only with `-m exhaustive`")
    config.option.markexpr = config.option.markexpr or "not exhaustive"
    if config.getoption("hypothesis_profile") != "long":
        draw_the_same_examples()


@pytest.fixture(scope="module")
def new_folder(tmp_path_factory):
    """`mktemp` lists every earlier test's folder to number its own, which takes minutes under wine."""
    parent = tmp_path_factory.mktemp("module")
    return lambda name: Path(tempfile.mkdtemp(prefix=name, dir=parent))


@pytest.fixture(autouse=True)
def user_folder(new_folder, monkeypatch):
    """Keep every test away from the real user's files, settings and proxies."""
    folder = new_folder("user")
    for name in list(os.environ):
        if name.startswith(HOST_VARIABLES) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GA_MEMORY_MODELS", str(new_folder("models") / "cache"))
    monkeypatch.setenv("GA_MEMORY_DEBUG", "1")
    monkeypatch.setenv("GA_LANG", "en")
    # `python` is then this one, whether or not its environment was activated.
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    monkeypatch.chdir(new_folder("cwd"))
    return folder


@pytest.fixture
def home(tmp_path):
    """A stand-alone home that does not exist yet, with a space and Chinese in its path."""
    return Home(tmp_path / "my 记忆")


@pytest.fixture
def ga_home(home):
    """The same home, laid out as a GenericAgent that has never been started."""
    make_ga_home(home.root)
    return home


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(home, capsys, monkeypatch):
    """Run a command line on `home` in this process, and check its exit code unless `expect` is None."""

    def invoke(*arguments, stdin=b"", expect=0):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
        capsys.readouterr()
        outcome = Outcome(run(["--home", str(home.root), *map(str, arguments)]), *capsys.readouterr())
        assert expect is None or outcome.code == expect, outcome
        return outcome

    return invoke
