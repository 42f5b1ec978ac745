"""A draft's parts, and the SOP that is made of them. The lines that state facts about it are ours."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from ga_memory.l1_index.triggers import stated_triggers
from ga_memory.l3_skills.provenance import Tried
from ga_memory.migration.distill.material import Material
from ga_memory.migration.distill.needs_line import read_needs_line
from ga_memory.migration.rewrite.head import as_authors_claim, trial_line
from ga_memory.migration.rewrite.layout import MEMORY
from ga_memory.migration.rewrite.phrases import said
from ga_memory.text.frontmatter import parse_page
from ga_memory.text.markdown import blocks
from ga_memory.text.plain import has_cjk, shorten, split_lines

_MAX_TRIGGERS = 10
_LABELS = {
    "use_when": "Use when|适用(?:场景)?",
    "triggers": "Triggers?|触发词?",
    "needs": "Needs|依赖",
    "not_needed": "Not (?:needed|required)|不需要",
    "ours": "Tried here|本机试运行|Full text|全文|Stale|已过时",
}
_LABELLED = re.compile(
    r"[-> *]*(?:"
    + "|".join(f"(?P<{kind}>{label})" for kind, label in _LABELS.items())
    + r")\** *[:：]\** *(?P<rest>.*)",
    re.IGNORECASE,
)
# In English, then in Chinese.
TRIGGERS = ("Triggers: {}", "触发词: {}")
_FULL = (
    "Full text: `{}`. Read it if this page does not cover the task.",
    "全文: `{}`，本页未涉及的情况请读全文。",
)
_SESSION = ("Full text: `ga-memory sessions show {}`", "全文: `ga-memory sessions show {}`")
_STALE = (
    "Stale: the skill has changed since this page was written. `ga-memory skills distill {}` shows how.",
    "已过时: 本页写成后技能有更新，`ga-memory skills distill {}` 会列出改动。",
)
_STALE_LINE = re.compile(r"^(?:Stale|已过时): .*\n?", re.MULTILINE)
_FULL_LINE = re.compile(r"^(?:Full text|全文): [^\r\n]*", re.MULTILINE)
_WRAPPED = re.compile(r"\A(\s*)(`{3,})(?:markdown|md)?[ \t]*(\n#.*\n)\2\s*\Z", re.DOTALL)


@dataclass(frozen=True)
class DraftFault:
    """`line` is the draft's own, or 0 for the draft as a whole."""

    kind: str
    line: int
    message: str


@dataclass(frozen=True)
class SopDraft:
    """`text` has the writer's line numbers, with blanks where they wrote one of our lines.

    `head_lines` are the numbers of the lines for `Use when:` and triggers, which come in both languages.
    `not_needed` speaks to the checker, and is no part of `text`.
    """

    text: str
    title: str
    use_when: str
    triggers: list[str]
    needs: str
    body: str
    head_lines: list[int]
    not_needed: str

    def without_needs(self) -> SopDraft:
        """With only the remarks of its `Needs:` line. The labels are ours; the names are checked apart."""
        lines = self.text.split("\n")
        for number, line in enumerate(lines):
            if self.needs and (found := _LABELLED.fullmatch(line)) and found["rest"].strip() == self.needs:
                lines[number] = read_needs_line(self.needs).remarks
        return replace(self, text="\n".join(lines))


def parse_draft(written: str) -> SopDraft:
    written = _WRAPPED.sub(r"\1\3", written.lstrip("\ufeff").replace("\r\n", "\n"))
    page = parse_page(written)
    lines = [""] * (page.body_line - 1) + split_lines(page.body)
    head: dict[str, str] = {}
    body: list[str] = []
    head_lines, not_needed = [], []
    code = {n for one in blocks("\n".join(lines)) if one.kind == "fence" for n in range(one.start, one.end)}
    for number, line in enumerate(lines):
        labelled = None if number in code else _LABELLED.fullmatch(line)
        kind = next((kind for kind in _LABELS if labelled and labelled[kind]), "")
        # "全文：" may also start a line of the writer's own, which then names no file or command.
        is_ours = kind == "ours" and (not re.match("全文", line) or "`" in line)
        if is_ours or said("source").fullmatch(line) or said("on_request").fullmatch(line):
            lines[number] = ""
        elif labelled and kind == "not_needed" and not (any(body) and line.startswith(("- ", "* ", " "))):
            lines[number] = ""
            not_needed.append(labelled["rest"])
        elif line.startswith("# ") and not (head or any(body)):
            head["title"] = line[2:].strip()
        elif labelled and labelled["rest"] and kind not in ("ours", "not_needed", *head):
            head[kind] = labelled["rest"].strip()
            head_lines += [number + 1] * (kind != "needs")
        else:
            body.append(line.rstrip())
    items = re.split(r"[,，、;；|]| / ", head.get("triggers", ""))
    # In quotation marks a phrase may have three words, and without them it may be one plain word.
    phrases = (item.strip(' `*"“”') for item in items)
    triggers = [found for one in phrases for found in stated_triggers(f'"{one}"') or stated_triggers(one)]
    return SopDraft(
        text="\n".join(lines) + "\n",
        title=head.get("title", ""),
        use_when=head.get("use_when", ""),
        triggers=list(dict.fromkeys(triggers or stated_triggers(head.get("use_when", ""))))[:_MAX_TRIGGERS],
        needs=head.get("needs", ""),
        body="\n".join(body).strip("\n"),
        head_lines=head_lines,
        not_needed="; ".join(not_needed),
    )


def compose(draft: SopDraft, material: Material, tried: Tried | None) -> str:
    """The SOP to store. A title or `Use when:` line that the draft lacks is the full text's."""
    words = material.words
    original = split_lines(material.pages.get(material.full, ""))[:20]

    def as_it_was(field: str) -> list[str]:
        return [line for line in original if said(field).fullmatch(line)][:1]

    title = draft.title or (original[0].removeprefix("# ") if original else material.slug)
    head = [words.use_when.format(draft.use_when)] if draft.use_when else as_it_was("use_when")
    head += [TRIGGERS[words.chinese].format(words.comma.join(draft.triggers))] * bool(draft.triggers)
    head += [words.needs.format(draft.needs)] * bool(draft.needs)
    head = [as_authors_claim(line, words) for line in head] + as_it_was("on_request") + as_it_was("source")
    if material.record:
        head += [trial_line(words, tried), _FULL[words.chinese].format(f"{MEMORY}/{material.full}")]
    else:
        head.append(session_line(material))
    return "\n".join([f"# {shorten(title, 200)}", "", *head, "", as_authors_claim(draft.body, words), ""])


def session_line(material: Material) -> str:
    name = material.session
    return _SESSION[material.words.chinese].format(f'"{name}"' if " " in name else name)


def is_from_session(sop: str) -> bool:
    return any(form.partition("{")[0] in sop for form in _SESSION)


def with_stale_mark(sop: str, slug: str, *, stale: bool) -> str:
    """The mark goes below the pointer to the full text, or on top if that was edited away."""
    sop = _STALE_LINE.sub("", sop)
    if not stale:
        return sop
    newline, pointer = "\r\n" if "\r\n" in sop else "\n", _FULL_LINE.search(sop)
    mark = _STALE[has_cjk(pointer[0][:2] if pointer else sop[:500])].format(slug)
    return sop[: pointer.end()] + newline + mark + sop[pointer.end() :] if pointer else mark + newline + sop
