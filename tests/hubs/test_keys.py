"""An address belongs to one folder for good."""

import shutil

import platformdirs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ga_memory.hubs.server.keys import KeyRegister
from ga_memory.store.home import Listener
from tests.support.browser import free_port
from tests.support.homes import write_files
from tests.support.hubs import INDEX, commit, index_routes, serving, skill_text, zipped


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_state_path", lambda *_, **__: tmp_path / "state")
    return tmp_path / "state"


def team(name, body="Ship it."):
    return {f"{name}/deploy/SKILL.md": skill_text("deploy", f"Deploy for team {name}.", body)}


def teams_by_key(hub):
    return {entry["name"]: entry["description"][-2] for entry in hub.get(INDEX).json()["skills"]}


@pytest.mark.usefixtures("no_idle_work")
def test_namesakes_keep_their_keys_over_restarts_additions_and_removals(home, folder):
    with serving(home, write_files(folder, team("m"))) as hub:
        write_files(folder, team("b"))
        first = teams_by_key(hub)
    assert first["deploy"] == "m" and len(first) == 2
    with serving(home, write_files(folder, team("a"))) as hub:
        second = teams_by_key(hub)
        assert first.items() < second.items()
        shutil.rmtree(folder / "m")
        assert "deploy" not in teams_by_key(hub)
    with serving(home, write_files(folder, team("c"))) as hub:
        assert "deploy" not in teams_by_key(hub)
        write_files(folder, team("m", "Back again."))
        (folder / "b").rename(folder / "z")
        assert second.items() < teams_by_key(hub).items()


@pytest.mark.parametrize("register", ["kept", "lost"])
@pytest.mark.usefixtures("no_idle_work")
def test_an_update_never_brings_the_other_teams_skill(cli, home, folder, state, register):
    port, sop = free_port(), home.memory / "deploy_sop.md"
    with serving(home, write_files(folder, team("m", "Mine.")), port) as hub:
        cli("migrate", ref := f"hub:{hub.base_url}::deploy")
    if register == "lost":
        shutil.rmtree(state)
    with serving(home, write_files(folder, team("a", "Theirs.") | team("m", "Mine, newer.")), port):
        cli("skills", "update", "deploy", expect=int(register == "lost"))
        cli("migrate", ref, expect=int(register == "lost"))
        assert ("Mine." if register == "lost" else "Mine, newer.") in sop.read_text("utf-8")
        shutil.rmtree(folder / "m")
        cli("skills", "update", "deploy", expect=1)
        assert "Theirs." not in sop.read_text("utf-8")


@pytest.mark.parametrize("kind", ["folder hub", "git hub", "repository"])
def test_a_removed_skill_is_not_replaced_by_a_twin_with_the_same_description(cli, home, folder, kind):
    commit(folder, {f"{name}/deploy/SKILL.md": skill_text("deploy", body=f"Of {name}.") for name in "ab"})
    cli("hub", "add", "hub", folder if kind == "folder hub" else folder.as_uri())
    cli("migrate", f"{folder.as_uri()}#:a/deploy" if kind == "repository" else "hub:hub/a/deploy")
    shutil.rmtree(folder / "a")
    commit(folder, {})
    cli("skills", "update", "deploy", expect=1)
    assert "Of a." in (home.memory / "deploy_sop.md").read_text("utf-8")


@pytest.mark.parametrize(("offered", "expect"), [("m", 0), ("a", 1)])
def test_a_skill_stored_before_hubs_gave_identities_is_known_by_its_description(cli, using, offered, expect):
    def routes(name, body, **more):
        served = index_routes({"deploy": zipped({"SKILL.md": next(iter(team(name, body).values()))})})
        served[INDEX]["skills"][0].update(more)
        return served

    hub = using("well-known", routes("m", "First."))
    cli("migrate", "hub:hub/deploy")
    hub.routes |= routes(offered, "Second.", identity="0123")
    cli("skills", "update", "deploy", expect=expect)


def test_another_hubs_key_that_comes_to_name_another_skill_needs_a_confirmation(cli, using, home):
    hub = using("well-known", index_routes({"tool": skill_text("pdf").encode()}))
    cli("migrate", "hub:hub/tool")
    hub.routes |= index_routes({"tool": skill_text("mail", "Send mail.").encode()})
    assert "--from hub:hub/tool" in cli("skills", "update", "pdf", expect=1).out
    cli("skills", "update", "pdf", "--from", "hub:hub/tool")
    assert "Send mail." in (home.memory / "pdf_sop.md").read_text("utf-8")


def test_a_damaged_register_is_named_and_the_hub_still_serves(home, folder, state):
    with serving(home, write_files(folder, team("a"))):
        [register] = state.rglob("*.sqlite")
    register.write_bytes(b"damaged" * 100)
    heard = []
    home.listener.notice = heard.append
    with serving(home, folder) as hub:
        assert teams_by_key(hub) == {"deploy": "a"} and str(register) in "".join(heard)


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from(["pdf", "PDF", "发票", "pdf-2"]))))
def test_no_key_ever_changes_its_folder(tmp_path_factory, starts):
    root, keys = tmp_path_factory.mktemp("hub"), {}
    for place, name in starts:
        register = KeyRegister(root, Listener())
        key = register.register(place, name, content=place).key
        register.commit()
        register.close()
        assert keys.setdefault(place, key) == key
    assert len(set(keys.values())) == len(keys)
