"""Tell GenericAgent what the skill's words for tools, folders and other skills mean here."""

from __future__ import annotations

import re
from typing import NamedTuple

from ga_memory.skills.rewrite.draft import Draft
from ga_memory.skills.rewrite.head import listed
from ga_memory.skills.rewrite.layout import MEMORY, sop_of


class _Meaning(NamedTuple):
    """`names` always mean the tool. `words` are ordinary ones too, and count only when used as tools."""

    names: str
    words: str
    english: str
    chinese: str = ""


_MEANINGS = [
    _Meaning("run_shell_command exec_command", "Bash exec shell terminal", "code_run"),
    _Meaning("", "Read read read_file", "file_read"),
    _Meaning("", "Write write write_file", "file_write"),
    _Meaning("MultiEdit NotebookEdit apply_patch str_replace_editor", "Edit edit str_replace", "file_patch"),
    _Meaning("", "Grep Glob LS", "a search in code_run", "在 code_run 中搜索"),
    _Meaning(
        "WebFetch web_fetch",
        "browser",
        "web_execute_js to open the page, then web_scan",
        "用 web_execute_js 打开网页，再用 web_scan",
    ),
    _Meaning(
        "WebSearch google_web_search",
        "web_search",
        "a search engine through web_execute_js and web_scan",
        "用 web_execute_js 和 web_scan 访问搜索引擎",
    ),
    _Meaning("AskUserQuestion request_user_input ExitPlanMode", "", "ask_user"),
    _Meaning("TodoWrite TaskCreate TaskUpdate update_plan EnterPlanMode", "", "update_working_checkpoint"),
    _Meaning(
        "sessions_spawn spawn_agent subagent_type",
        "Task Agent",
        "a subagent (see the SOP `subagent`)",
        "子代理（见 SOP `subagent`）",
    ),
    _Meaning(
        "activate_skill skill_view", "Skill", "file_read of that skill's SOP", "用 file_read 读该技能的 SOP"
    ),
    _Meaning("CronCreate", "cron", "scheduled_task_sop"),
    _Meaning(
        "mcp__",
        "",
        "not here; use the service's CLI or API, or tell the user",
        "此处没有，改用该服务的命令行或 API，或告知用户",
    ),
    _Meaning("CLAUDE_PROJECT_DIR", "", "the user's project folder", "用户的项目目录"),
    _Meaning("CLAUDE_PLUGIN_DATA", "", "unset here; use `{tree}/data`", "此处未设置，改用 `{tree}/data`"),
    _Meaning("/mnt/user-data", "", "your working folder", "当前工作目录"),
]
_WORD = "|".join(word for meaning in _MEANINGS for word in meaning.words.split())
_TOOL = rf"(?<![A-Za-z0-9_-])[`*]{{0,2}}(?:{_WORD})[`*]{{0,2}}"
_BEFORE_TOOL = re.compile(rf"(?:{_TOOL}(?:, |/|、|,? (?:and|or) ))*{_TOOL} ?$")
_AS_TOOL = re.compile(
    r"(?:[Uu]se|[Uu]sing|[Cc]all|via|with|用) ?"
    r"(?:`(Bash|Read|Write|Edit|Task|Agent|Skill|web_search)`|(Grep|Glob)\b)"
    r"|`(Grep|Glob|(?:Bash|Task|Skill)(?=\())\b"
)
_SKILL_NAME = re.compile(
    r"(?<![\w./-])([/$]|[\w-]{1,40}:)?([a-z][a-z0-9]*(?:-[a-z0-9]+)*)(?![\w/-]|\.\w)([`*]* (?:skill|技能))?",
    re.ASCII,
)


def map_tools(draft: Draft) -> None:
    """Only the SOP and the pages that it leads to count. A README speaks to people."""
    pages = [
        page
        for page in draft.pages()
        if page is draft.entry or page.path.rpartition("/")[2] in draft.entry.text
    ]
    text = "\n".join(page.text[page.line_starts[page.body_line] :] for page in pages)
    used = {word for use in _AS_TOOL.findall(text) for word in use}
    for noun in re.finditer(r"[Tt]ools?\b|工具", text):
        if names_before := _BEFORE_TOOL.search(text, max(noun.start() - 60, 0), noun.start()):
            used.update(re.findall(r"\w+", names_before[0], re.ASCII))
    allowed = set(re.findall(r"\w+", " ".join(draft.skill.page.words("allowed-tools"))))
    entries = []
    for meaning in _MEANINGS:
        names = [name for name in meaning.names.split() if name in text]
        names += [
            word
            for word in meaning.words.split()
            if word in used or (word in allowed and f"`{word}`" in text)
        ]
        if names:
            equivalent = (draft.words.chinese and meaning.chinese) or meaning.english
            equivalent = equivalent.format(tree=f"{MEMORY}/{draft.tree.root}")
            entries.append(f"{'/'.join(names).replace('mcp__', 'mcp__*')} → {equivalent}")
    if entries:
        draft.notes.append(draft.words.tools.format(draft.words.semicolon.join(entries)))


def map_siblings(draft: Draft) -> None:
    related = {}
    body = draft.skill.page.body if draft.placement.siblings and draft.entry.kind == "page" else ""
    for word in _SKILL_NAME.finditer(body):
        if slug := draft.locator.sibling(word[2]):
            is_marked = word[1] or body[word.start() - 1 : word.start()] in ("`", "*")
            if word[3] or ("-" in word[2] and is_marked):
                related[word[2]] = f"{word[2]} → `{MEMORY}/{sop_of(slug)}`"
    if related:
        draft.notes.append(draft.words.related.format(listed(list(related.values()), draft.words)))
