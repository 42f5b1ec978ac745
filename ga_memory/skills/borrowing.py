"""Files that a skill cites elsewhere in its own repository or plugin, and so needs to take along.

The skill is untrusted and chooses what it cites, so anything that may be the user's own stays behind.
"""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from ga_memory.skills import git
from ga_memory.store.names import first_free
from ga_memory.store.text import decode_or_none
from ga_memory.store.tree import MAX_BYTES, MAX_FILES, TooLargeError, TreeFile, tree_file

_MARKERS = (".git", ".claude-plugin", ".codex-plugin", "gemini-extension.json", "openclaw.plugin.json")
_CITING_SUFFIXES = frozenset(
    {".md", ".markdown", ".mdc", ".txt", ".py", ".sh", ".bash", ".ps1", ".js", ".mjs", ".cjs", ".ts", ""}
)
_MAX_CITING_BYTES = 1_000_000
_MAX_FOLDER_FILES = 100
_WORD = re.compile(r"(?<![\w./\\%@+~$:{}-])(?:\$\{?\w+\}?|\{\w+\})?[\w.%@+-]*[/\\][\w./\\%@+-]+")
_LINK = re.compile(r"\]\(<?([^()<>#\n]{1,300})")
_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+\.?(\w+)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"(?:\$\{?\w+\}?|\{\w+\}|@)/?")
_PRIVATE_NAME = re.compile(
    r"(?:.*[._-])?(?:secrets?|credentials?|passwords?|tokens?|cookies|accounts|keys?|auth|local|private)"
    r"(?:\.(?:json|ya?ml|toml|txt|ini|csv|conf))?|id_(?:rsa|dsa|ecdsa|ed25519).*|mykey\..*"
    r"|.*\.(?:env|pem|p12|pfx|kdbx|sqlite3?|db|jsonl|log)",
    re.IGNORECASE,
)
# What agent hosts keep about their user, at the top of a workspace that also holds skills.
_PERSONAL = frozenset(
    {"MEMORY.md", "USER.md", "SOUL.md", "IDENTITY.md", "TOOLS.md", "HEARTBEAT.md", "memory", "sessions"}
)


def collection_of(folder: Path, named: Path, *, confined: bool) -> Path | None:
    """The plugin or repository that a skill is part of; else the folder that the user named around it."""
    for ancestor in (folder, *folder.parents):
        if _is_personal(ancestor):
            break
        if any(os.path.lexists(ancestor / marker) for marker in _MARKERS):
            if ancestor == folder or not git.ignored(ancestor, [folder.relative_to(ancestor).as_posix()]):
                return ancestor
            break
        if confined and ancestor == named:
            return named
    around = [named] if named.is_dir() and folder.is_relative_to(named) else []
    if folder.parent.name == "skills" and any(folder.parent.parent.glob("README*")):
        around.append(folder.parent.parent)
    return min((path for path in around if not _is_personal(path)), key=lambda p: len(p.parts), default=None)


def _is_personal(folder: Path) -> bool:
    user = Path.home().resolve()
    return (
        user.is_relative_to(folder)
        or (folder.parent == user and folder.name.startswith("."))
        or os.path.exists(folder / "agentmain.py")
        or os.path.isdir(folder / "memory" / ".ga_memory")
    )


def borrow(files: list[TreeFile], folder: Path, collection: Path) -> list[TreeFile]:
    """What the files cite in the collection, and what that cites in turn. Folders keep their shape."""
    tops = {file.path.partition("/")[0].casefold() for file in files}
    shelf = first_free("_shared", tops.__contains__)
    seen = {file.source for file in files}
    shared_with_others = any(file.mode & 0o044 for file in files)
    borrowed: list[TreeFile] = []
    citing = files
    while citing:
        cited = {path for file in citing for path in _cited(file, folder, collection, bool(borrowed))} - seen
        seen |= cited
        inside = {path.relative_to(collection).as_posix(): path for path in sorted(cited)}
        public = [name for name, path in inside.items() if _is_public(path, name, shared_with_others)]
        ignored = git.ignored(collection, public)
        citing = [
            tree_file(
                path,
                path.relative_to(folder).as_posix() if path.is_relative_to(folder) else f"{shelf}/{name}",
            )
            for name in public
            if name not in ignored and (path := inside[name])
        ]
        borrowed += citing
        if len(files) + len(borrowed) > MAX_FILES or sum(f.size for f in (*files, *borrowed)) > MAX_BYTES:
            raise TooLargeError(folder)
    return borrowed


def _cited(file: TreeFile, folder: Path, collection: Path, is_borrowed: bool) -> Iterator[Path]:
    suffix = file.source.suffix.lower()
    if file.size > _MAX_CITING_BYTES or suffix not in _CITING_SUFFIXES:
        return
    decoded = decode_or_none(file.read())
    text = decoded.text if decoded else ""
    mentions = {*_WORD.findall(text), *(link.split(' "')[0] for link in _LINK.findall(text))}
    if suffix == ".py" and is_borrowed:
        mentions.update(f"./{module}.py" for module in ("__init__", *_IMPORT.findall(text)))
    for mention in mentions:
        yield from _resolve(mention, file.source.parent, folder, collection, is_borrowed)


def _resolve(mention: str, here: Path, folder: Path, collection: Path, is_borrowed: bool) -> Iterator[Path]:
    mention = unquote(mention).replace("\\", "/").rstrip(". ")
    placeholder = _PLACEHOLDER.match(mention)
    path = mention[placeholder.end() if placeholder else 0 :]
    from_root = "PLUGIN_ROOT" in mention
    # `$(dirname "$0")/../lib.sh` leaves only its second half here.
    path = path[1:] if path.startswith("/../") else path
    if not path or path.startswith("/") or "\0" in path:
        return
    explicit = from_root or path.startswith("../")
    bases = [collection] if from_root else [here, folder]
    if not (explicit or placeholder or is_borrowed):
        bases.append(collection)  # Only for the skill itself, or a repository's pages would all follow.
    for base in dict.fromkeys(bases):
        target = os.path.normpath(os.path.join(base, path))
        if os.path.exists(target):
            if (real := Path(os.path.realpath(target))).is_relative_to(collection):
                yield from [real] if real.is_file() else _small_folder(real, folder) if explicit else []
            return


def _small_folder(cited: Path, folder: Path) -> list[Path]:
    """A folder of shared material. One that is large or holds skills is only being mentioned."""
    if folder.is_relative_to(cited) or cited.is_relative_to(folder):
        return []
    found: list[Path] = []
    for parent, _, names in os.walk(cited):
        found += [Path(parent, name) for name in names]
        if len(found) > _MAX_FOLDER_FILES or "skill.md" in map(str.lower, names):
            return []
    return [path for path in found if path.suffix != ".pyc"]


def _is_public(path: Path, name: str, shared_with_others: bool) -> bool:
    parts, mode = name.split("/"), path.lstat().st_mode
    return (
        stat.S_ISREG(mode)
        and (bool(mode & 0o044) or not shared_with_others)
        and parts[0] not in _PERSONAL
        and parts[-1].lower() != "skill.md"
        and not any(part.startswith(".") or _PRIVATE_NAME.fullmatch(part) for part in parts)
    )
