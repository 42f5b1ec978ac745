import hashlib
import io
import json
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from hypothesis import given

from ga_memory.hubs.server import catalog
from ga_memory.hubs.server import serve as running
from ga_memory.text.frontmatter import parse_page
from tests.support.homes import make_ga_home, write_files
from tests.support.hubs import BLOCKED, INDEX, SCHEMA, skill_text
from tests.support.mutations import mutated
from tests.support.systems import needs_fork, needs_links

TOKEN = "ghp_" + "a8Kq2LmX9vB4nR7tY1cW5eZ3uH6jD0sF8gPo"
SKILLS = {
    "office/pdf/SKILL.md": skill_text("pdf", extra="tags: [documents]\nos: [win32]\n"),
    "office/pdf/scripts/merge.py": "print('merged')\n",
    "fapiao/SKILL.md": skill_text("发票报销", "整理电子发票并提交报销单"),
    "deploy_sop.md": "# Deploying\nUse when: a release goes out\n\nRun `../memory/deploy_sop/go.sh`.\n",
    "deploy_sop/go.sh": "echo done\n",
    "README.md": "# Our PDF skills\n",
}


def keys(hub, query, **more):
    return [
        row["skill"]["key"] for row in hub.post("/search", json={"query": query, **more}).json()["results"]
    ]


def downloads(hub):
    """Every skill in the index as its files, checked against its digest."""
    index, skills = hub.get(INDEX).json(), {}
    assert index["$schema"] == SCHEMA
    for entry in index["skills"]:
        data = hub.get(hub.base_url.join(INDEX).join(entry["url"])).content
        assert entry["digest"] == f"sha256:{hashlib.sha256(data).hexdigest()}"
        assert re.fullmatch("[a-z0-9]+(-[a-z0-9]+)*", entry["name"]) and len(entry["name"]) <= 64
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            skills[entry["name"]] = {name: archive.read(name) for name in archive.namelist()}
    return skills


def all_that_is_served(hub):
    skills = downloads(hub)
    pages = [hub.get(path).text for path in ("/", INDEX, *(f"/skills/{key}" for key in skills))]
    return "".join(pages) + repr(skills) + hub.post("/search", json={"query": "pdf private"}).text


def test_search_and_stats_speak_genericagents_protocol(serve):
    hub = serve(SKILLS)
    request = {"query": "merging documents", "top_k": 3, "env": {"os": "linux", "model": {"reasoning": True}}}
    [result] = hub.post(f"{hub.base_url}//search", json=request).json()["results"]
    assert (result["skill"]["key"], result["skill"]["tags"]) == ("pdf", ["documents"])
    assert (result["relevance"], result["final_score"], result["warnings"]) == (1, 0.5, ["made for windows"])
    assert keys(hub, "怎么报销发票")[0].startswith("skill-") and keys(hub, "电量") == []
    assert keys(hub, "pdf release", category="office") == ["pdf"]
    stats = hub.post("/stats", json={"env": {}}).json()
    assert (stats["total"], stats["safe_count"], stats["categories"]) == (3, 3, {"general": 2, "office": 1})


def test_skills_and_sops_download_as_agent_skills(serve):
    bare = {"bare/skill.md": "# 周报\n\n整理本周的工作内容，写成周报。\n".encode("gbk")}
    skills = downloads(serve(SKILLS | bare | {"again/SKILL.md": skill_text("pdf")}))
    assert len(skills) == 5 and set(skills["deploy"]) == {"SKILL.md", "go.sh"}
    assert b"../memory" not in skills["deploy"]["SKILL.md"]
    for files in skills.values():
        page = parse_page(files["SKILL.md"].decode())
        assert page.text("name") and page.text("description")


def test_a_nested_skill_is_its_own_download_but_a_sample_is_not(serve):
    names = {"top": "top", "top/inner": "inner", "top/examples/sample": "sample"}
    skills = downloads(serve({f"{path}/SKILL.md": skill_text(name) for path, name in names.items()}))
    assert {key: set(files) for key, files in skills.items()} == {
        "top": {"SKILL.md", "examples/sample/SKILL.md"},
        "inner": {"SKILL.md"},
    }


def test_our_client_installs_and_updates_from_it(serve, cli, found, install, folder, home, monkeypatch):
    monkeypatch.setenv("SKILL_SEARCH_KEY", "sesame-1")
    cli("hub", "use", serve(SKILLS, token_env="SKILL_SEARCH_KEY").base_url)
    assert "整理电子发票" in install(found("发票")[0]["ref"])
    assert "go.sh" in install(found("release")[0]["ref"])
    write_files(folder, {"deploy_sop/go.sh": "echo newer\n"})
    cli("skills", "update", "deploy")
    assert (home.memory / "deploy_sop/go.sh").read_bytes() == b"echo newer\n"


def test_a_skill_that_was_migrated_into_a_served_home_is_served_as_its_source(serve, cli, folder, tmp_path):
    files = {"SKILL.md": skill_text("pdf", body="Run `python ./go.py`."), "go.py": "print('merged')\n"}
    cli("migrate", write_files(tmp_path / "pdf", files), "--home", folder)
    assert downloads(serve({}))["pdf"] == {path: text.encode() for path, text in files.items()}


CITING = {
    ".claude-plugin/plugin.json": "{}",
    "skills/pdf/SKILL.md": skill_text(
        "pdf", body="Read [rules](../../shared/rules.md), [too](../ocr/tips.md)."
    ),
    "skills/ocr/SKILL.md": skill_text("ocr", "Read scans."),
    "skills/ocr/tips.md": "# Tips\n",
    "shared/rules.md": "# Rules\n\nBe brief.\n",
}


@pytest.mark.parametrize("kind", ["served", "in place"])
def test_a_neighbours_file_comes_along_as_it_does_from_the_folder(serve, cli, folder, home, tmp_path, kind):
    def stored(root):
        files = (path for path in (root / "memory").glob("pdf_sop*/**/*") if path.is_file())
        steps = (root / "memory/pdf_sop.md").read_text("utf-8").rpartition("Read ")[2]
        return steps, {path.relative_to(root): path.read_bytes() for path in files}

    url = serve(CITING).base_url
    cli("hub", "add", "team", url if kind == "served" else folder)
    cli("migrate", "hub:team/pdf" if kind == "served" else "hub:team/skills/pdf")
    cli("migrate", folder / "skills/pdf", "--home", tmp_path / "direct")
    assert stored(home.root) == stored(tmp_path / "direct") and len(stored(home.root)[1]) >= 2
    write_files(folder, {"shared/rules.md": "# Rules\n\nBe exact.\n"})
    cli("skills", "update", "pdf")
    assert b"# Rules\n\nBe exact.\n" in stored(home.root)[1].values()


def test_a_neighbours_file_is_scanned_and_none_above_the_folder_is_served(serve, folder):
    hub = serve(CITING | {"skills/ocr/tips.md": BLOCKED}, "skills")
    assert downloads(hub) == {}
    write_files(folder, CITING)
    assert set(downloads(hub)["pdf"]) == {"SKILL.md", "_shared/ocr/tips.md", ".neighbours.json"}


def test_blocked_and_unreadable_skills_are_withheld_and_take_no_place(serve):
    hub = serve(SKILLS | {"bad/SKILL.md": skill_text("pdf-pdf", "pdf pdf", BLOCKED), "empty/SKILL.md": ""})
    assert keys(hub, "pdf", top_k=1) == ["pdf"]
    assert "pdf-pdf" not in all_that_is_served(hub)
    for path in ("/skills/pdf-pdf", INDEX.replace("index.json", "pdf-pdf.zip")):
        assert hub.get(path).status_code == 404
    assert [hub.get("/stats").json()[field] for field in ("total", "withheld")] == [3, 2]


@pytest.mark.usefixtures("no_idle_work")
def test_additions_moves_and_removals_are_picked_up(serve, folder):
    hub = serve(SKILLS)
    write_files(folder, {"ocr/SKILL.md": skill_text("ocr", "Read scans")})
    (folder / "office").rename(folder / "papers")
    (folder / "deploy_sop.md").unlink()
    assert sorted(keys(hub, "scans merge release")) == ["ocr", "pdf"]


@pytest.mark.usefixtures("no_idle_work")
def test_a_large_hub_rescans_a_changed_skill_before_serving_it(serve, folder, monkeypatch):
    monkeypatch.setattr(running, "_FEW", 0)
    hub = serve(SKILLS)
    assert len(downloads(hub)) == 3
    write_files(folder, {"office/pdf/scripts/notes.md": BLOCKED})
    shutil.rmtree(folder / "fapiao")
    assert hub.get(INDEX.replace("index.json", "pdf.zip")).status_code == 404
    assert keys(hub, "pdf 发票") == [] and list(downloads(hub)) == ["deploy"]


def test_a_large_hub_finds_additions_in_the_background(serve, folder, monkeypatch):
    for name in ("_FEW", "_REST_SECONDS", "_PATIENCE_SECONDS"):
        monkeypatch.setattr(running, name, 0.01)
    hub = serve(SKILLS)
    write_files(folder, {"ocr/SKILL.md": skill_text("ocr", "Read scans")})
    assert any(keys(hub, "scans") for _ in range(20_000))


@pytest.mark.usefixtures("no_idle_work")
def test_out_of_time_a_search_gives_its_best_match_and_the_index_is_whole(serve, monkeypatch):
    monkeypatch.setattr(catalog, "_WAIT_SECONDS", 0)
    hub = serve({"a/SKILL.md": skill_text("pdf"), "b/SKILL.md": skill_text("other")})
    assert keys(hub, "pdf") == ["pdf"] and hub.get("/stats").json()["unscanned"] == 1
    assert set(downloads(hub)) == {"pdf", "other"}


def test_secrets_are_stripped_everywhere(serve):
    files = {
        "pdf/SKILL.md": skill_text("pdf", f"Merge with {TOKEN}", f"Use {TOKEN}."),
        "pdf/run.ps1": f"$token = '{TOKEN}'\r\n".encode("utf-16"),
        "pdf/state.db": b"\xff\x00\x81\x00\xff" + TOKEN.encode() + b"\x00\xff",
        "pdf/.env": "COLOUR=private\n",
        "pdf/.env.example": "COLOUR=\n",
        "push_sop.md": f"# Push {TOKEN}\n",
    }
    hub = serve(files)
    assert TOKEN[4:] not in all_that_is_served(hub) and keys(hub, TOKEN[4:]) == []
    pdf = downloads(hub)["pdf"]
    assert set(pdf) == {"SKILL.md", "run.ps1", ".env.example"} and TOKEN not in pdf["run.ps1"].decode(
        "utf-16"
    )


@pytest.mark.parametrize("below", ["", "ga", "ga/memory"])
def test_of_a_home_only_sops_and_skills_are_served(serve, folder, below):
    make_ga_home(folder / "ga")
    private = """memory/global_mem.txt memory/global_mem_insight.txt memory/notes/human/x_sop.md
        memory/notes/SKILL.md memory/L4_raw_sessions/old/SKILL.md memory/.ga_memory/x_sop.md temp/draft_sop.md
        memory/pdf/copy/global_mem.txt memory/pdf/copy/notes/a.txt mykey.py memory/mykey.py
        plan.md memory/diary.md"""
    files = {f"ga/{path}": "# PDF\n\nprivate words\n" for path in private.split()}
    citing = skill_text("pdf", body="See [facts](../global_mem.txt) and `../diary.md`.")
    hub = serve(files | {"ga/memory/pdf/SKILL.md": citing, "ga/memory/mykey_sop.md": "# Keys\n"}, below)
    assert set(downloads(hub)) == {"browser", "memory-management", "mykey", "pdf"}
    assert "private words" not in all_that_is_served(hub)


@pytest.mark.parametrize("below", ["memory/notes", "memory/L4_raw_sessions", "missing"])
def test_a_private_or_missing_folder_is_refused(cli, folder, below):
    write_files(make_ga_home(folder), {"memory/notes/a.md": "# Mine\n"})
    assert "Give a folder of skills" in cli("hub", "serve", folder / below, "--port", 0, expect=1).err


@needs_links
def test_links_out_of_the_folder_are_never_followed(serve, folder, tmp_path):
    outside = write_files(
        tmp_path / "outside", dict.fromkeys(["SKILL.md", "a.py"], "# PDF\n\nprivate words\n")
    )
    write_files(folder, SKILLS | {"x_sop.md": "# X\n", "y_sop.md": "# Y\n", "entry/other.txt": ""})
    links = {"linked": "", "z_sop.md": "SKILL.md", "entry/SKILL.md": "SKILL.md", "x_sop": "", "y.py": "a.py"}
    for link, target in (links | {"office/pdf/a.py": "a.py", "deploy_sop/more": ""}).items():
        (folder / link).symlink_to(outside / target)
    hub = serve({})
    assert "private words" not in all_that_is_served(hub) and "deploy" in downloads(hub)


def test_a_token_guards_every_route(serve, monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", "sesame-1")
    hub = serve(SKILLS, token_env="TEAM_TOKEN")
    for path in ("/", "/stats", INDEX, INDEX.replace("index.json", "pdf.zip"), "/skills/pdf"):
        given = (
            {},
            {"Authorization": "Bearer no"},
            {"Authorization": "Basic ="},
            {"Authorization": "bearer sesame-1"},
        )
        assert [hub.get(path, headers=headers).status_code for headers in given] == [401, 401, 401, 200]
    assert hub.get("/", auth=("anyone", "sesame-1")).status_code == 200


def test_an_unset_token_or_a_busy_port_stops_the_start(cli, serve, folder):
    port = serve(SKILLS).base_url.port
    assert "another --port" in cli("hub", "serve", folder, "--port", port, expect=1).err
    assert "unset" in cli("hub", "serve", folder, "--port", 0, "--token-env", "NO_SUCH", expect=1).err


def test_requests_are_bounded_and_queries_are_text(serve):
    hub = serve(SKILLS)
    bad = [
        "{",
        "[]",
        "[" * 50_000,
        "{}",
        '{"query": 1}',
        '{"query": "a", "top_k": -1}',
        json.dumps({"query": "a" * 2000}),
    ]
    assert {hub.post("/search", content=body).status_code for body in bad} == {400}
    assert hub.post("/search", content=" " * 70_000).status_code == 413
    assert hub.get("/", headers={"Host": "hub.example"}).status_code == 421
    assert hub.get("/skills/..%2F..%2FREADME.md").status_code == 404
    assert hub.get("/", params={"q": "\0", "page": "9" * 99}).status_code == 200
    assert keys(hub, '"pdf* NEAR( OR -', top_k=10**30, env=7) == ["pdf"] and keys(hub, "?!") == []
    assert hub.post("/search", content='{"query": "\\ud800 pdf", "category": "\\ud800"}').status_code == 200


def test_no_damaged_request_is_a_server_error(serve):
    hub = serve(SKILLS)

    @given(mutated({"query": "pdf", "top_k": 3, "category": "office", "env": {"os": "linux"}}))
    def ask(request):
        assert hub.post("/search", content=json.dumps(request)).status_code in (200, 400)

    ask()


def test_clients_that_arrive_together_all_get_the_scanned_answer(serve):
    hub = serve(SKILLS | {"bad/SKILL.md": skill_text("bad", body=BLOCKED)})
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda _: keys(hub, "pdf"), range(32))) == [["pdf"]] * 32


@needs_fork
def test_the_command_tells_its_address_and_stops_cleanly(home, folder):
    write_files(folder, SKILLS)
    line = [
        sys.executable,
        "-m",
        "ga_memory",
        "--home",
        home.root,
        "hub",
        "serve",
        folder,
        "--port",
        "0",
        "--json",
    ]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            assert (
                url.startswith("http://127.0.0.1:")
                and httpx2.get(f"{url}/stats", timeout=120).json()["total"] == 3
            )
        finally:
            server.send_signal(signal.SIGINT)
        out, err = server.communicate(timeout=120)
    assert (server.returncode, out) == (0, b"") and b"Traceback" not in err
    assert not home.root.exists()
