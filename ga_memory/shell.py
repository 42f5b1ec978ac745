"""The shell that GenericAgent's `code_run` uses, and the commands that a line for it holds."""

from __future__ import annotations

import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from ga_memory.text.plain import split_lines

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_UTF8_OUTPUT = "[Console]::OutputEncoding = [System.Text.Encoding]::UTF8; "
_STRICT_POWERSHELL = "$ErrorActionPreference = 'Stop'; $PSNativeCommandUseErrorActionPreference = $true; "
SHELL_FENCES = ("", "bash", "sh", "shell", "zsh", "console", "powershell", "pwsh", "ps1", "cmd", "bat")
_INTERPRETER = re.compile(
    r"python[\d.]*|py|node|deno|bun|tsx|ruby|perl|php|Rscript|(?:ba|z)?sh|pwsh|powershell"
)
_WRAPPER = re.compile(r"(?:(?:uv|poetry) run|uvx|npx|bunx|env|exec|nohup|sudo|time|timeout \w+) ")
# The shell's own words, and utilities that change nothing and show no file's content.
_INERT = re.compile(
    r"[:.]|cd|command|echo|exit|export|false|ls|printf|pwd|read|set|sleep|source|stat|test|true|type|unset"
    r"|where|which|dir|Write-\w+|Test-Path|Set-Location|Get-(?:ChildItem|Command|Item)"
)
# The rest of what every machine has, with PowerShell's Verb-Noun commands.
_BASIC = re.compile(
    r"awk|basename|cat|chmod|cp|cut|date|diff|dirname|du|df|env|file|find|grep|head|kill|ln|mkdir|mktemp|mv"
    r"|open|ps|rm|sed|seq|sort|tail|tee|touch|tr|uname|uniq|wc|xargs|pip3?|npm|uv|[A-Z][a-z]+-[A-Z]\w+"
    r"|(?:md5|sha\d*|b2|ck)sum|md5|base64|cmp|gzip|hexdump|less|more|nl|od|strings|tar|xxd|zip"
)
# Commands inside these may fail, or never run, while the whole script succeeds.
_HIDES_FAILURE = (
    *("negated_command", "if_statement", "while_statement", "case_statement", "function_definition"),
    *("command_substitution", "process_substitution"),
)


def shell_name() -> str:
    if sys.platform == "win32":
        return "pwsh" if shutil.which("pwsh") else "powershell"
    return "bash" if shutil.which("bash") else "sh"


def shell_command(script: str, *, strict: bool = False) -> list[str]:
    """The arguments that run a script. With `strict`, the first step that fails ends it as a failure."""
    name = shell_name()
    if sys.platform == "win32":
        script = _UTF8_OUTPUT + _STRICT_POWERSHELL * strict + script
        return [name, "-NoProfile", "-NonInteractive", "-Command", script]
    options = (["-e", "-o", "pipefail"] if name == "bash" else ["-e"]) * strict
    return [shutil.which(name) or "/bin/sh", *options, "-c", script]


@dataclass(frozen=True)
class SimpleCommand:
    """A program and its arguments, unquoted, with forward slashes in paths.

    `decisive` says that a strict shell cannot succeed unless this command ran and succeeded.
    """

    words: tuple[str, ...]
    here_document: str = ""
    decisive: bool = True
    line: int = 0

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2].removesuffix(".exe")

    @property
    def is_interpreter(self) -> bool:
        return bool(_INTERPRETER.fullmatch(self.program))

    @property
    def is_inert(self) -> bool:
        return bool(_INERT.fullmatch(self.program))

    @property
    def is_basic(self) -> bool:
        """Whether it is a utility or an installer that belongs to no skill in particular."""
        return self.is_inert or bool(_BASIC.fullmatch(self.program))

    def unwrapped(self) -> SimpleCommand:
        """The command that `sudo`, `npx`, `uv run` and the like start."""
        if not (wrapper := _WRAPPER.match(" ".join(self.words[:3]))):
            return self
        rest = self.words[wrapper[0].count(" ") :]
        while rest and (rest[0].startswith("-") or "=" in rest[0]):
            rest = rest[2 if rest[0] == "--with" else 1 :]
        return replace(self, words=rest).unwrapped() if rest else self


def commands_in_page(page: str) -> Iterator[tuple[int, SimpleCommand]]:
    """The commands in a Markdown page's shell blocks and code spans, each with its line, counted from 1."""
    from ga_memory.text.markdown import blocks

    lines = split_lines(page)
    for block in blocks(page):
        if block.kind == "fence":
            lines[block.start : block.end] = [""] * len(lines[block.start : block.end])
            if block.info.partition(" ")[0].lower() in SHELL_FENCES:
                yield from ((block.start + 2 + one.line, one) for one in commands_in_block(block.content))
    for number, line in enumerate(lines, 1):
        for span in re.findall(r"`([^`]+)`", line):
            if re.match(r"[\w./$\"-][^\s=:(]*(?:=\S*)? +[^\s=:({]", span):
                yield from ((number, one) for one in simple_commands(_with_placeholders(span)))


def commands_in_block(code: str) -> list[SimpleCommand]:
    """The commands of a page's shell block, which may have prompts and placeholders."""
    return simple_commands(_with_placeholders(re.sub(r"(?m)^ *(?:\$|PS>) ", "", code)))


def _with_placeholders(script: str) -> str:
    """A page's `<input file>` becomes the one word `‹input_file›`, so that it is no redirection."""
    return re.sub(
        r"(?<!<)<([^\s<>(][^<>\n]{0,60})(?<! )>", lambda found: f"‹{found[1].replace(' ', '_')}›", script
    )


def simple_commands(script: str) -> list[SimpleCommand]:
    """The commands of a script, in order. PowerShell's simple commands parse as bash's do."""
    script = re.sub(r"(?<=[\w.:])\\(?=[\w.])(?![nt]\b)", "/", script.replace("\r\n", "\n"))
    found = []
    for node in _descendants(_parser().parse(script.encode("utf-8", "replace")).root_node):
        if node.type == "command" and (name := node.child_by_field_name("name")):
            words = tuple(map(_unquoted, [name, *node.children_by_field_name("argument")]))
            found.append(SimpleCommand(words, _here_document(node), _is_decisive(node), node.start_point[0]))
    undecided = _after_strictness_ends(found)
    return [replace(one, decisive=False) if number in undecided else one for number, one in enumerate(found)]


def _after_strictness_ends(commands: list[SimpleCommand]) -> range:
    """Nothing runs after `exit`, and after `set +e` only the last command's failure shows."""
    for number, command in enumerate(commands):
        if command.program == "exit" and command.decisive:
            return range(number + 1, len(commands))
        if command.program == "set" and re.search(r" \+(?:\w*e|o errexit)", " ".join(command.words)):
            return range(number + 1, len(commands) - 1)
    return range(0)


def _descendants(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def _unquoted(node: Node) -> str:
    if node.type in ("command_name", "concatenation"):
        return "".join(map(_unquoted, node.children))
    return _text(node)[1:-1] if node.type in ("string", "raw_string") else _text(node)


def _here_document(command: Node) -> str:
    statement = command.parent
    while statement and statement.type in ("list", "pipeline"):
        statement = statement.parent
    if statement is None or statement.type != "redirected_statement":
        return ""
    return "".join(_text(node) for node in _descendants(statement) if node.type == "heredoc_body")


def _is_decisive(node: Node) -> bool:
    is_condition = False
    while parent := node.parent:
        following = node.next_sibling.type if node.next_sibling else ""
        if parent.type in _HIDES_FAILURE or following == "&":
            return False
        if parent.type == "list" and any(child.type == "||" for child in parent.children):
            return False
        # A strict shell carries on after `failed && next`, so that counts only as the last statement.
        is_condition = is_condition or following == "&&"
        later = node.next_named_sibling
        if is_condition and parent.type == "program" and later and later.type != "comment":
            return False
        node = parent
    return True


@cache
def _parser() -> Parser:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))
