import html
import re

import pytest

from ga_memory.hubs.server import catalog
from ga_memory.store.home import Home
from tests.support.browser import PHONE, arguments_of, browser_page, fits_the_screen, free_port, tls_proxy
from tests.support.homes import write_files
from tests.support.hubs import BLOCKED, serving, skill_text

NAME = '</title><b id="made">发票</b> "tool"'
DESCRIPTION = "<img src=x onerror=\"document.title='run'\"> 整理发票 &amp; {{ 7*7 }}"
BODY = "</pre><script>document.title='run'</script>"
LOGIN = {"username": "", "password": "sesame-1"}
TOKEN = "ghp_" + "a8Kq2LmX9vB4nR7tY1cW5eZ3uH6jD0sF8gPo"
FORWARDED = """proxy_set_header Host $http_host; proxy_set_header X-Forwarded-Proto $scheme;
    proxy_set_header X-Forwarded-Prefix /team/skills;"""


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("TEAM_TOKEN", LOGIN["password"])


def run_offered(page, cli):
    return [cli(*arguments_of(line)) for line in page.locator(".command code").all_inner_texts()]


def test_a_skills_markup_stays_text_on_every_page(serve):
    files = {
        "a/SKILL.md": skill_text(NAME, DESCRIPTION, BODY),
        "a/x#&.md": BODY,
        "b/SKILL.md": skill_text("pdf"),
    }
    with browser_page() as page:
        assert (
            "default-src 'none'" in page.goto(str(serve(files).base_url)).headers["content-security-policy"]
        )
        page.get_by_label("Search skills").fill('发票"><i>')
        page.get_by_role("button", name="Search").click()
        page.wait_for_url("**/?q=*")
        assert page.get_by_label("Search skills").input_value() == '发票"><i>'
        assert page.locator("article h2").all_inner_texts() == [NAME]
        assert page.locator("article p").inner_text() == DESCRIPTION
        assert page.locator("body :is(#made, img, script, i)").count() == 0

        page.locator("article a").click()
        page.wait_for_url("**/skills/*")
        assert (page.title(), page.locator("h1").inner_text()) == (f"{NAME} · Skill hub", NAME)
        page.get_by_role("link", name="x#&.md", exact=True).click()
        page.wait_for_url("**?file=*")
        assert page.locator("#L1 td").last.inner_text() == BODY
        assert page.locator("body :is(#made, img, script)").count() == 0


def test_every_category_and_every_match_can_be_reached(serve):
    files = {f"topic-{n:02}/s/SKILL.md": skill_text(f"lone-{n}", "Bake bread.") for n in range(20)}
    files |= {f"财务 & co/s{n}/SKILL.md": skill_text(f"skill-{n}") for n in range(32)}
    with browser_page(viewport=PHONE) as page:
        page.goto(str(serve(files | {"topic-00/pdf/SKILL.md": skill_text("other")}).base_url))
        page.get_by_text("Category: all").click()
        assert page.get_by_label("Categories").get_by_role("link").count() == 22
        page.get_by_role("link", name="财务 & co").click()
        page.wait_for_url("**category=*")
        page.get_by_label("Search skills").fill("merge pdf")
        page.get_by_label("Search skills").press("Enter")
        page.wait_for_url("**q=merge*")
        assert page.locator("#count").inner_text() == "32 matches in 财务 & co" and fits_the_screen(page)
        names = page.locator("article h2").all_inner_texts()
        page.get_by_role("link", name="Next page").click()
        page.wait_for_url("**page=2")
        assert page.get_by_text("Page 2 of 2").is_visible()
        assert sorted(names + page.locator("article h2").all_inner_texts()) == sorted(
            f"skill-{n}" for n in range(32)
        )
        page.get_by_role("link", name="Search all categories").click()
        page.wait_for_url("**page=1")
        assert page.locator("#count").inner_text() == "33 matches"


@pytest.mark.parametrize("proxy", ["bare", "headers", "public-url"])
def test_the_offered_commands_run_behind_a_tls_proxy_with_a_token(
    serve, cli, home, tmp_path, monkeypatch, proxy
):
    port = free_port()
    url = f"https://localhost:{port}/team/skills"
    options = {"public_url": url + "/"} if proxy == "public-url" else {}
    upstream = serve({"pdf/SKILL.md": skill_text("pdf")}, token_env="TEAM_TOKEN", **options).base_url
    settings = FORWARDED if proxy == "headers" else ""
    with (
        tls_proxy(tmp_path / "nginx", port, "/team/skills", upstream, settings) as certificate,
        # Only a proxy that tells the server nothing leaves the address to the script.
        browser_page(
            http_credentials=LOGIN, ignore_https_errors=True, java_script_enabled=proxy == "bare"
        ) as page,
    ):
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        page.goto(f"{url}/skills/pdf")
        run_offered(page, cli)
        assert (home.memory / "pdf_sop.md").exists() and LOGIN["password"] not in page.content()
        page.get_by_role("link", name="Skill hub").click()
        page.wait_for_url(f"{url}/")
        run_offered(page, cli)
        found = cli("hub", "search", "pdf", "--json").json
        assert [hub["url"] for hub in found["hubs"]] == [url] and found["results"][0]["migrated"] == "pdf"
        assert page.goto(f"{url}/skills/no/such").status == 404
        page.get_by_role("link", name="Go to the front page").click()
        page.wait_for_url(f"{url}/")


def test_what_the_owner_accepted_is_shown_as_blocking_and_its_command_runs(cli, home, folder, tmp_path):
    risky = {f"pdf/notes/{n:02}.md": f"# Note\n\n{BLOCKED}\n\nKey: {TOKEN}\n" for n in range(22)}
    write_files(folder, {"pdf/SKILL.md": skill_text("pdf")} | risky)
    owner = Home(tmp_path / "owner")
    [report] = cli("scan", folder, "--json", expect=1).json["skills"]
    cli(
        "scan", folder, "--home", owner.root, *(f"--accept={finding['id']}" for finding in report["findings"])
    )
    with serving(owner, folder) as hub, browser_page(viewport=PHONE) as page:
        [result] = hub.post("/search", json={"query": "pdf"}).json()["results"]
        assert not result["skill"]["autonomous_safe"] and "until you accept" in result["warnings"][0]
        page.goto(f"{hub.base_url}/skills/pdf")
        assert page.locator(".verdict").inner_text() == "Blocked until you accept" and fits_the_screen(page)
        assert page.get_by_text("Accepted by the owner").count() >= 22
        cli(*arguments_of(page.locator(".command code").inner_text())[:2], expect=1)
        run_offered(page, cli)
        assert (home.memory / "pdf_sop.md").exists()
        page.get_by_role("link", name="notes/21.md:3").first.click()
        page.wait_for_url("**#L3")
        assert BLOCKED in page.locator("tr.flagged:target").inner_text()


def test_a_browser_gets_errors_as_pages_and_a_program_as_json(serve):
    hub = serve({"pdf/SKILL.md": skill_text("pdf")}, token_env="TEAM_TOKEN")
    login = tuple(LOGIN.values())
    for path, auth, status in [
        ("/", None, 401),
        ("/skills/x", login, 404),
        ("/skills/pdf?file=../x", login, 404),
    ]:
        page, answer = hub.get(path, auth=auth, headers={"Accept": "text/html"}), hub.get(path, auth=auth)
        assert (page.status_code, answer.status_code) == (status, status)
        assert answer.json()["error"] in html.unescape(page.text) and "<h1>" in page.text


@pytest.mark.usefixtures("no_idle_work")
def test_results_that_are_partial_after_a_start_say_so(serve, cli, monkeypatch):
    monkeypatch.setattr(catalog, "_WAIT_SECONDS", 0)
    hub = serve({f"s{n}/SKILL.md": skill_text(f"skill-{n}") for n in range(3)})
    assert "these results lack 2 skills" in hub.get("/").text
    assert "still scanning" in cli("hub", "search", "pdf", "--hub", hub.base_url).err


def test_a_forged_header_does_not_get_into_a_command(serve):
    hub = serve({"pdf/SKILL.md": skill_text("pdf")})
    page = hub.get("/", headers={"X-Forwarded-Prefix": "/a;echo made"}).text
    assert re.findall("<code>(ga-memory.*)</code>", page) == ["ga-memory hub use http://HOST:PORT"]


def test_without_a_token_only_the_public_name_is_answered_beside_loopback(serve):
    hub = serve({"pdf/SKILL.md": skill_text("pdf")}, public_url="https://tools.example/skills")
    statuses = [
        hub.get("/", headers={"Host": host}).status_code for host in ("tools.example", "other.example")
    ]
    assert statuses == [200, 421]
