import socket
from contextlib import ExitStack

import pytest

from ga_memory.hubs.server.serve import IdleWorker
from tests.support.homes import write_files
from tests.support.hubs import FakeHub, serving


@pytest.fixture(autouse=True)
def github(tmp_path_factory, monkeypatch):
    """A folder that git takes for github.com. Any look-up of a host beyond loopback fails the test."""
    folder, strays, look_up = tmp_path_factory.mktemp("github"), [], socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost"):
            strays.append(host)
            raise OSError("tests stay on loopback")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{folder.as_uri()}/.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://github.com/")
    yield folder
    assert not strays


@pytest.fixture
def fake():
    """Start a FakeHub with these routes."""
    with ExitStack() as stack:

        def start(routes=()):
            hub = FakeHub(routes)
            stack.callback(hub.close)
            return hub

        yield start


@pytest.fixture
def using(fake, cli):
    """Start a FakeHub and make it the only source, under the name `hub`."""

    def start(kind, routes, *options):
        hub = fake(routes)
        cli("hub", "add", "hub", hub.url, "--kind", kind, *options)
        cli("hub", "use", "hub")
        return hub

    return start


@pytest.fixture
def found(cli):
    return lambda *arguments: cli("hub", "search", *arguments, "--json").json["results"]


@pytest.fixture
def install(cli, home):
    """Migrate a ref, and return the text of its SOP."""
    return lambda ref: home.locate(cli("migrate", ref, "--json").json["skills"][0]["sop"]).read_text("utf-8")


@pytest.fixture
def refusal(cli):
    """Migrate a ref that must fail, and return all that was said."""

    def migrate(ref):
        outcome = cli("migrate", ref, expect=1)
        return outcome.out + outcome.err

    return migrate


@pytest.fixture
def folder(tmp_path):
    return tmp_path.resolve() / "团队 skills"


@pytest.fixture
def no_idle_work(monkeypatch):
    """Our hub reads its folder only for a request.

    A test that removes or moves served files needs this, since Windows refuses that while a file is open.
    """
    monkeypatch.setattr(IdleWorker, "_work", lambda self: None)


@pytest.fixture
def serve(home, folder):
    """Write these files into `folder`, run our hub on it, and return an HTTP client for that."""
    with ExitStack() as stack:

        def start(files, below="", **options):
            write_files(folder, files)
            return stack.enter_context(serving(home, folder / below, **options))

        yield start
