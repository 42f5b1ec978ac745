import html
import re
import shutil

import pytest

from tests.support.hubs import skill_text

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
NAME = '</title><b id="made">发票</b> "tool"'
DESCRIPTION = "<img src=x onerror=\"document.title='run'\"> 整理发票 &amp; {{ 7*7 }}"
BODY = "</pre><script>document.title='run'</script>"


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
def test_a_browser_searches_and_reads_a_skill_whose_markup_stays_text(serve, monkeypatch):
    playwright = pytest.importorskip("playwright.sync_api")
    monkeypatch.setenv("TEAM_TOKEN", "sesame-1")
    files = {"a/SKILL.md": skill_text(NAME, DESCRIPTION, BODY), "b/SKILL.md": skill_text("pdf")}
    url = str(serve(files, token_env="TEAM_TOKEN").base_url)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(http_credentials={"username": "", "password": "sesame-1"})
        assert "default-src 'none'" in page.goto(url).headers["content-security-policy"]
        assert page.locator("article").count() == 2

        page.get_by_label("Search skills").fill('发票"><i>')
        page.get_by_role("button").click()
        page.wait_for_url("**/?q=*")
        assert page.get_by_label("Search skills").input_value() == '发票"><i>'
        assert page.locator("article h2").all_inner_texts() == [NAME]
        assert page.locator("article p").inner_text() == DESCRIPTION
        assert page.locator("#made, img, script, i").count() == 0

        page.locator("article a").click()
        page.wait_for_url("**/skills/*")
        assert (page.title(), page.locator("h1").inner_text()) == (f"{NAME} · Skill hub", NAME)
        assert BODY in page.locator("pre").last.inner_text()
        assert page.locator(".verdict").inner_text() in ("scan: pass", "scan: warn")
        assert page.locator("#made, img, script").count() == 0
        assert page.locator("pre").last.evaluate("pre => getComputedStyle(pre).whiteSpace") == "pre-wrap"
        browser.close()


def test_the_front_page_lists_every_skill_over_its_pages(serve):
    hub = serve({f"s{n}/SKILL.md": skill_text(f"skill-{n:02}") for n in range(32)})
    first, second = hub.get("/").text, hub.get("/", params={"page": 2}).text
    assert (first.count("<article>"), second.count("<article>")) == (30, 2)
    assert "page=2" in first and "Next page" not in second and "Previous page" in second


def test_a_category_narrows_the_list_and_the_search(serve):
    hub = serve(
        {"财务 & co/a/SKILL.md": skill_text("a"), "office/.claude/skills/b/SKILL.md": skill_text("b")}
    )
    links = re.findall(r'href="(\?q=[^"]*)"', hub.get("/", params={"q": "pdf"}).text)
    pages = [hub.get(f"/{html.unescape(link)}").text for link in links]
    assert sorted(page.count("<article>") for page in pages) == [1, 1, 2]
    assert hub.get("/", params={"category": "office"}).text.count("<article>") == 1
