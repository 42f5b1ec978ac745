"""Find the code in a skill: scripts, blocks in documents, and commands in manifests."""

from __future__ import annotations

from collections.abc import Iterator

from ga_memory.scan.code.discovery import manifests, pages
from ga_memory.scan.code.discovery.scripts import language_of
from ga_memory.scan.code.source import Role, Source
from ga_memory.scan.rule import ScannedFile

_RUN_BY_INSTALLERS = frozenset({"setup.py"})


def sources_in(file: ScannedFile) -> Iterator[Source]:
    if file.text is None:
        return
    if language := language_of(file):
        role: Role = "hook" if file.name.lower() in _RUN_BY_INSTALLERS else "script"
        yield Source(file.path, language, file.text, role, whole_file=True)
    if file.is_markdown or (not language and file.suffix in ("", ".txt", ".rst")):
        yield from pages.sources_in(file)
    if not language:
        yield from manifests.sources_in(file)
