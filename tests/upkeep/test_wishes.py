"""Which messages hold a standing wish. The cases are model-written and model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ga_memory.notes.conflicts import overrules
from ga_memory.upkeep.wishes import find_wishes

WISHES = """\
Always use pnpm in this repo.
Never push directly to main.
please always run the tests before you commit
From now on, reply in English.
Going forward use ruff instead of flake8.
Use tabs from now on.
Remember that I prefer short answers.
Remember: the staging database is on port 5433.
Remember, we deploy on Tuesdays.
Remember to always update the changelog.
Remember to use metric units.
Keep in mind that our CI runs on Windows.
You should never force-push a shared branch.
Don't ever delete my notes.
When you write Python, always add type hints.
In this project we always use uv.
I want you to always ask before deleting files.
Never use emojis, e.g. in commit messages.
Always call me "Captain".
From now on all dates should be in ISO format.
以后都用中文回答。
以后提交前先跑测试
以后不要自动提交代码。
记住，我的时区是上海。
请记住：部署前必须先备份数据库。
记住我喜欢简洁的回答
从现在开始，注释一律用英文。
永远不要直接推送到 main 分支。
这个不对，以后用 pnpm 安装依赖。
以后叫我老王
以后不要自己改配置文件。
Always make small commits.
Whenever you touch the billing module, ask me first.
Don't forget that we only support Postgres 15 and later.
For future reference, I prefer metric units.
今后写周报的时候把风险放在最前面。
帮我记一下:我对花生过敏。
每次提交前都必须运行 lint。
今后请把日志写到 logs 目录。""".splitlines()

REMARKS = """\
I always forget the syntax for this.
It never works on the first try.
Never mind, I found it.
Always happy to help!
Never heard of that library.
Never give up on your dreams.
Remember when we moved to Postgres?
Remember that time the build broke
Remember that bug we fixed
Do you remember my name?
I can't remember the password.
Remember to buy milk tomorrow.
Remember, you're not alone.
Should I always use pnpm?
Why does it always return null
The tests always fail on Windows.
My boss says always use tabs.
The README says: Always run make first.
"Always use tabs" is bad advice.
Translate this: Never push to main.
Never push to main. What does this mean?
From now on I'll go running every morning.
In the future we might use Rust.
Always use the mock for now.
Write a function that parses dates. Always return a list. Never raise on bad input.
Here is the style guide. Always use tabs.
Always use tabs. Just kidding.
We never got around to it.
三天以后再提交。
吃完饭以后我们用新方案试试
以后再说吧。
以后有空再优化。
以后可能会用到 Redis。
以后的版本都要收费
以后都用中文回答吗？
以后要不要用 pnpm
我记住了。
你还记住我的名字吗
记住密码的功能坏了。
我总是忘记这个命令。
老板说以后都用 Java。
他说：记住，不要改配置。
翻译一下：以后都用中文回答。
每次运行都报错。
以后别人问起来就说不知道
以后用户量大了要加缓存。
永远不能运行成功
Never run into this before.
Whenever you get a chance, review my PR.
Every time you run it, test output is different.
Remember that the build is still running.
Remember, we need this by Friday.
Keep in mind that the file is huge, so only read the first lines.
Always use HTTPS, according to the docs.
Fix the header component. Always show the logo on the left.
Never commit secrets. Put this on slide 3.
永远不要放弃!
以后都不想加班了
In the future, use of this API will be restricted.
Always return null when I call it, no idea why
Note: Never share your password with anyone.
升级以后就不能用了。""".splitlines()

PASTED = [
    "```\nAlways use tabs.\n```",
    "> Always use tabs.\n> Never use spaces.",
    "# Style\nAlways use tabs.",
    "Look at this mail:\n\nAlways use the side door.\nNever park in front.",
    "// Always call init() first\ninit();",
    "Fix the lint error.\n\n    Never use eval here.",
    "这是同事的文档：\n以后都用 yarn。",
    "Always use tabs.\n" + "Some other line of a long document.\n" * 30,
]


@pytest.mark.parametrize("message", WISHES)
def test_a_wish_is_taken_word_for_word(message):
    assert find_wishes(message) == [message]


@pytest.mark.parametrize("message", REMARKS + PASTED)
def test_other_text_is_no_wish(message):
    assert find_wishes(message) == []


@pytest.mark.parametrize(
    ("message", "wishes"),
    [
        ("Thanks. Always use uv. Now fix the test.", ["Always use uv."]),
        ("Always use uv. Never use pip.", ["Always use uv.", "Never use pip."]),
        ("改好了。以后都用 uv。顺便看下日志。", ["以后都用 uv。"]),
        ("From now on:\n- use uv\n- no emojis\nThanks", ["From now on:\n- use uv\n- no emojis"]),
    ],
)
def test_only_the_wish_is_taken_from_a_longer_message(message, wishes):
    assert find_wishes(message) == wishes


@given(st.lists(st.sampled_from([*WISHES[:6], *"İ\"'`:\n\r -。", "记住：", "From now on:\n"]) | st.text()))
def test_a_wish_is_always_part_of_its_message(parts):
    message = "".join(parts).replace("\r", "")
    assert all(wish in message for wish in find_wishes(message))


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("Always use tabs for indentation.", "From now on use spaces for indentation.", True),
        ("Always use tabs for indentation.", "Never use tabs.", True),
        ("Never use semicolons.", "Always use semicolons.", True),
        ("Always use npm.", "From now on use pnpm to install packages.", True),
        ("Always use flake8.", "Going forward use ruff instead of flake8.", True),
        ("Always answer in English.", "以后都用中文回答。", True),
        ("以后都用 npm 安装依赖", "以后不要用 npm，改用 pnpm", True),
        ("Remember that my editor is vim.", "Remember that my editor is emacs.", True),
        ("Always wrap lines at 80 columns.", "Always wrap lines at 100 columns.", True),
        ("Always run the tests before committing.", "Always run the linter before committing.", False),
        ("Always use tabs.", "Never use tabs in YAML files.", False),
        ("Always reply in Chinese.", "Always write commit messages in English.", False),
        ("Always use type hints.", "Always use pytest.", False),
        ("Always run the tests before you push.", "Never push.", False),
        ("Always use pnpm.", "Never use npm.", False),
        ("以后都用中文回答。", "以后提交前先跑测试", False),
    ],
)
def test_only_a_plain_contradiction_overrules(earlier, later, expected):
    assert overrules(later, earlier) is expected
