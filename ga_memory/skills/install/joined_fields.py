"""YAML can break a line inside a word, so a field may say what no line of the scanned file does."""

from __future__ import annotations

import re

from ga_memory.scan.model import Report
from ga_memory.scan.rule import ScannedFile
from ga_memory.skills.model import Skill
from ga_memory.store.errors import GaMemoryError
from ga_memory.store.text import decode


def refuse_hidden_orders(skill: Skill, report: Report) -> None:
    """Judge the fields as the SOP's head will show them. What the scan found is left to its verdict."""
    source = decode(next(file for file in skill.files if file.path == skill.entry).read(), skill.entry).text
    if not re.search(r"\\[\r\n]", source[: len(source) - len(skill.page.body)]):
        return
    from ga_memory.scan import prose

    text = "\n\n".join(skill.page.text(key) or ", ".join(skill.page.words(key)) for key in skill.page.fields)
    known = {finding.rule for finding in report.findings if finding.accepted}
    for hit in prose.check(ScannedFile(skill.entry, len(text), 0o644, None, b"", text, "utf_8")):
        if hit.severity in ("high", "critical") and hit.rule.id not in known:
            raise GaMemoryError(
                f"The front matter hides {hit.rule.id} behind escaped line breaks; nothing was stored.",
                f"If you trust the skill, write each field of {skill.entry} on one line and try again.",
            )
