"""Windows batch files, respelled line by line as shell."""

from __future__ import annotations

import re

from ga_memory.scan.code.languages import shell
from ga_memory.scan.code.syntax import Lowered

_IGNORED = re.compile(
    r"(?:rem\b|:|echo\s+o(?:n|ff)\b|goto\b|setlocal\b|endlocal\b|exit\b|pause\b)", re.IGNORECASE
)
_CONDITION = re.compile(
    r"\)?\s*(?:else\b\s*)?(?:if\s+(?:/i\s+)?(?:not\s+)?"
    r'(?:(?:exist|defined|errorlevel)\s+(?:"[^"]*"|\S+)|\S{1,200}?\s*(?:==|equ|neq|geq|gtr|lss|leq)\s*\S+))?\s*\(?',
    re.IGNORECASE,
)
_LOOP = re.compile(r"for\s[^(]{0,200}%%?(\w)\s+in\s*\((.{0,2000}?)\)\s*do\s*\(?", re.IGNORECASE)
_SET = re.compile(r'set\s+(?:/[ap]\s+)?"?(\w+)=(.*?)"?$', re.IGNORECASE)
_VARIABLE = re.compile(r"%(\w+)(?::[^%\s]{0,40})?%|!(\w+)!|%%?~?[a-z]{0,4}?(\w)\b")


def lower(text: str) -> Lowered:
    lines = [_respell(line.strip().lstrip("@")) for line in text.replace("^\n", " ").split("\n")]
    # Respelling is loose, so errors in its result say nothing about the file.
    return Lowered(shell.lower("\n".join(lines)).node)


def _respell(line: str) -> str:
    if _IGNORED.match(line):
        return ""
    line = _CONDITION.sub("", line, count=1).replace("\\", "/").replace("^", "").replace("$", r"\$")
    head = ""
    if loop := _LOOP.match(line):
        values = _variables(loop[2])
        values = f"$({values[1:-1]})" if values[:1] in ("'", "`") else f"({values})"
        head, line = f"{loop[1].upper()}={values}; ", line[loop.end() :]
    if assignment := _SET.match(line):
        return f'{head}{assignment[1].upper()}="{_variables(assignment[2])}"'
    return head + _variables(line.removesuffix(")") if line.count(")") > line.count("(") else line)


def _variables(text: str) -> str:
    text = text.replace("%~dp0", "${CLAUDE_SKILL_DIR}/")
    return _VARIABLE.sub(lambda match: "${" + (match[1] or match[2] or match[3]).upper() + "}", text)
