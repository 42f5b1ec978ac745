"""The environment variables that a skill's page or its sample settings ask the user to set."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from ga_memory.migration.rewrite.document import SkillFile
from ga_memory.migration.rewrite.needs.declared import settings_to_fill_in
from ga_memory.migration.rewrite.needs.evidence import CREDENTIAL, Strength, Use
from ga_memory.migration.rewrite.needs.page import ITEM, PageLine, PageReader, guard_of
from ga_memory.shell import SHELL_FENCES

_MARKED_REQUIRED = re.compile(r"(?i)[|(（,，*—-] *(?:required|yes|是|必[填需须选]|✅) *(?:[|)）*,，.:：]|$)")
_VARIABLE = re.compile(r"(?<![\w<\[])[A-Z][A-Z0-9]{0,30}(?:_[A-Z0-9]{1,30}){1,8}\b", re.ASCII)
_SETTINGS_FILE = re.compile(r"\w(?<![Nn]ode)\.(?:json5?|ya?ml|toml|ini|conf|cfg|py|js)\b")
_OFTEN = 4
_ENVIRONMENT = re.compile(r"(?i)\benv|环境")
_NOT_TO_SET = r"(?i:\bnot?|n['’]t|never|unset|\bor|不要|勿|或)\W*(?:\w+ )?(?:the )?\W*"
_AS_AN_EXAMPLE = r"(?i:\be\.g\.|for (?:example|instance)|such as|\blike|如)[\s,，:：`*]*"


def page_variables(page: PageReader, main: str) -> Iterator[Use]:
    """What the page marks as required or tells the reader to set, and the keys that it expands."""
    text = page.text
    # A program that can log in keeps its own credentials, unless the page dwells on the key.
    logs_in = any(
        command.program == main and line.guard.strength and {"login", "auth"} & set(command.words[1:3])
        for command, line in page.commands
    )
    for line in page.lines.values():
        for name in _VARIABLE.findall(line.text) if "_" in line.text else ():
            item = ITEM.match(line.text) if line.fence is None else None
            if item and item[1] == name and _MARKED_REQUIRED.search(line.text):
                yield Use("variables", name, line.guard)
            elif CREDENTIAL.search(name):
                if not re.search(rf"\b{name}=\"?\$(?!\{{?{name})", text):
                    is_wanted = _asks_for_key(page, name, line) and not (
                        logs_in and text.count(name) < _OFTEN
                    )
                    yield Use(
                        "variables",
                        name,
                        line.guard if is_wanted else line.guard.at_most(Strength.LIKELY),
                    )
            elif line.in_setup and re.match(rf"\s*(?:export )?{name}=[^$]*$", line.text):
                is_wanted = page.exports(name) and bool(re.search(rf"\$\{{?{name}\b", text))
                yield Use("variables", name, line.guard if is_wanted else line.guard.at_most(Strength.LIKELY))


def sample_settings(page: PageReader, files: Mapping[str, SkillFile]) -> Iterator[Use]:
    """A sample `.env`, on the page or beside it, asks for its blanks. The scripts must confirm them."""
    for line in page.lines.values():
        if line.fence is not None:
            for name, _ in settings_to_fill_in(line.text):
                yield Use("variables", name, line.guard.at_most(Strength.LIKELY))
    for path, file in files.items():
        if re.search(r"\benv[._-](?:example|sample|template)$", path):
            for name, comments in settings_to_fill_in(file.text):
                yield Use("variables", name, guard_of(comments).at_most(Strength.LIKELY))


def other_halves(uses: list[Use], on_page: list[Use]) -> list[Use]:
    """An account's ID is of no use without the secret that the page gives with it."""
    ids = {use.name[:-2]: use.guard for use in uses if use.kind == "variables" and use.name.endswith("_ID")}
    secrets = (use for use in on_page if use.guard.strength and use.name.endswith("_SECRET"))
    return [use._replace(guard=ids[use.name[:-6]]) for use in secrets if use.name[:-6] in ids]


def _asks_for_key(page: PageReader, name: str, line: PageLine) -> bool:
    is_own, is_wanted = False, re.search(rf"export (?:{name}=|\$\(grep \W?{name})", line.text) is not None
    if not name.endswith("_ID"):
        is_own = name.partition("_")[0].lower() in page.name_words
        is_expanded = line.fence in SHELL_FENCES and re.search(rf"\$\{{?{name}", line.text)
        is_wanted |= bool(
            line.in_setup
            or re.search(r"(?i)env(?:ironment)? var|环境变量", line.text)
            or (is_expanded and f"{name}=" not in page.text)
            or (is_own and re.search(r"(?i)\bset\b|requir|设置|配置|需要", line.text))
        )
    return is_wanted and not _is_not_asked_for(name, line, is_own=is_own)


def _is_not_asked_for(name: str, line: PageLine, *, is_own: bool) -> bool:
    """Whether the line forbids it, offers it as a second way or an example, or puts it in settings."""
    if not is_own and re.search(_AS_AN_EXAMPLE + name, line.text):
        return True
    if re.search(_NOT_TO_SET + name, line.text) and not re.search(r"(?i)\bif\b|如果|若", line.text):
        return True
    if line.fence is None:
        return bool(_SETTINGS_FILE.search(line.text)) and not _ENVIRONMENT.search(line.text)
    if line.fence in SHELL_FENCES or re.match(rf"\s*(?:export )?{name}=", line.text):
        return False
    return not (is_own and _ENVIRONMENT.search(line.text))
