"""Read a file of any layer as documents."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from ga_memory.l3_notes.grammar import Act, act_of
from ga_memory.l3_notes.summaries import clip, gist, headword, masked_note, title_of
from ga_memory.l4_sessions.turns import parse_turns
from ga_memory.search.model import Document, Passage
from ga_memory.search.passages import WINDOWS, of_message, of_page
from ga_memory.search.relevance import is_telling, skill_aspects, text_aspects
from ga_memory.search.schema import Tier
from ga_memory.search.sources import Area
from ga_memory.search.sql_filter import plain
from ga_memory.secrets import masked
from ga_memory.store.home import Home
from ga_memory.store.projects import project_named
from ga_memory.text.plain import decode, decode_or_none, split_lines
from ga_memory.text.times import parse_time

HISTORIES = "all_histories.txt"
MAX_PROSE_BYTES = 64 << 20
MAX_OTHER_BYTES = 1 << 20
_PROSE = (".md", ".markdown", ".txt")
_SCRIPTS = (".py", ".sh", ".ps1", ".js", ".mjs", ".ts", ".bat", ".cmd")
_CARD = "card"
_HEAD_CHARACTERS = 4000
_OPENING_TOKENS = 24
_LOOSE_DEFINITION = r"[＝(（]|——| (?:is|are|refers to) |就是|表示|代表|即|指|是"


def read_documents(home: Home, area: Area, path: Path) -> Iterator[Document]:
    """A document's passages last until the next document is taken."""
    kind = place(home, area, path)[1]
    if kind == "note":
        yield _note(home, path)
    elif kind == "turn":
        yield from _turns(home, path)
    elif kind == "log":
        yield from _histories(path) if path.name == HISTORIES else _logs(path)
    else:
        yield from _page(home, area, path)


def place(home: Home, area: Area, path: Path) -> tuple[str, str]:
    """A file's layer and type. Any note's type is `note` until it has been read."""
    suffix = path.suffix.lower()
    if area.kind in ("notes", "retired"):
        return "L3" if area.kind == "notes" else "L4", "note"
    if area.kind == "turns":
        return "L4", "turn" if suffix == ".jsonl" else "file"
    if area.kind in ("cold", "logs"):
        return "L4", "log" if area.kind == "logs" or path.name == HISTORIES or is_archive(path) else "file"
    if path in (home.l1, home.l2):
        return ("L1", "index") if path == home.l1 else ("L2", "fact")
    if suffix in _SCRIPTS:
        return "L3", "script"
    in_sop = area.kind == "top" or path.name.upper() == "SKILL.MD" or re.fullmatch(r"part\d+\.md", path.name)
    return "L3", "sop" if suffix == ".md" and in_sop else "file"


def _timestamp(text: str) -> float | None:
    moment = parse_time(text)
    return moment.timestamp() if moment else None


def _note(home: Home, path: Path) -> Document:
    from ga_memory.l3_notes.ledger import read_note

    stored = read_note(home, path)
    note = masked_note(stored)
    text, title, tags = note.text, note.title, note.tags
    head = [title if stored.title != title_of(stored.text) else _opening(text), *tags, note.purpose]
    named = [] if path.stem.endswith(note.id) else [path.stem]
    time = note.updated.timestamp()
    triggers = [*tags, _defined_term(title)] if note.type == "term" else tags
    passages = of_page(text, note.line, " ".join([*head, *map(masked, named)]))
    if not note.is_digest:  # A daily log repeats what has vectors already.
        passages = [passage._replace(windows=WINDOWS) for passage in passages]
        if stored.title != title_of(stored.text):
            aspects = text_aspects(f"{title}: {passages[0].text}", WINDOWS)
            passages[0] = passages[0]._replace(aspects=json.dumps(aspects, ensure_ascii=False))
    if note.author == "user":
        passages[0] = passages[0]._replace(act=int(max(act_of(text), Act.STATEMENT)))
    return Document(
        note.layer,
        note.type,
        title,
        note=note.id,
        author=note.author,
        scope=note.scope,
        project=plain(home.label(note.project)) if note.project else "",
        session=plain(note.session),
        tags="".join(f"\n{tag.casefold()}\n" for tag in tags),
        time=time,
        expires=note.expires.timestamp() if note.expires else None,
        status="retired" if note.retired and note.status == "active" else note.status,
        pinned=note.pinned,
        ours=note.is_digest,
        summary=gist(note),
        tier=Tier.COLD if note.retired else Tier.NOTES,
        passages=passages,
        triggers=() if note.retired else triggers,
        whole_note=note,
    )


def _defined_term(title: str) -> str:
    """The term that a glossary entry defines, as in `SLA: ...` or `灰度是指...`."""
    term = re.split("[(（]", headword(title))[0]
    return term or re.split(_LOOSE_DEFINITION, title, maxsplit=1)[0] or title


def _project_label(home: Home, recorded: str) -> str:
    project = project_named(home, recorded)
    return plain(home.label(project)) if project else ""


def _turns(home: Home, path: Path) -> Iterator[Document]:
    sessions: dict[str, list[Passage]] = {}
    projects: dict[str, str] = {}
    for line, turn in parse_turns(path.read_bytes(), path):
        projects[turn.session] = turn.project
        passages = sessions.setdefault(turn.session, [])
        passages += of_message(
            masked(turn.text), line, turn.role, _timestamp(turn.time), json.dumps(turn.turn)
        )
    for session, passages in sessions.items():
        name, project = masked(session), _project_label(home, projects[session])
        yield Document(
            "L4",
            "turn",
            name,
            name,
            scope="session",
            project=project,
            session=name,
            tier=Tier.TURNS,
            passages=passages,
        )


def is_archive(path: Path) -> bool:
    from ga_memory.l4_sessions.logs import is_archive_name

    return is_archive_name(path.name)


def _logs(path: Path) -> Iterator[Document]:
    from ga_memory.l4_sessions.logs import read_logs

    for log, entries in read_logs(path):
        member, name, title = plain(log.member or ""), masked(log.name), masked(log.title)
        stamp = f"{log.size} {log.mtime} {log.origin.sha256 if log.origin else ''} {title}" if member else ""
        yield Document(
            "L4",
            "log",
            title or name,
            member,
            stamp,
            scope="session",
            session=name,
            time=log.mtime,
            summary=title,
            entries=entries,
        )


def _histories(path: Path) -> Iterator[Document]:
    # GenericAgent appends UTF-8 to this file, and one torn character must not hide all the rest.
    data = path.read_bytes()
    decoded = decode_or_none(data)
    text = masked(decoded.text if decoded else data.decode("utf-8", "replace"))
    name = path.name
    sessions: dict[str, list[Passage]] = {name: []}
    for number, line in enumerate(split_lines(text), 1):
        if line.startswith("SESSION: "):
            name = line.removeprefix("SESSION: ").strip()
        elif line.strip("= "):
            label = re.match(r"\[USER\]: ?|\[Agent\] ?|", line)
            role = {"[U": "user", "[A": "assistant"}.get(label[0][:2], "") if label else ""
            # The prompts' vectors are what finds an archived session by meaning.
            sessions.setdefault(name, []).extend(
                passage._replace(windows=min(passage.windows, role == "user"))
                for passage in of_message(line[label.end() if label else 0 :], number, role, None)
            )
    for name, passages in sessions.items():
        yield Document("L4", "log", name, name, scope="session", session=name, passages=passages)


def _page(home: Home, area: Area, path: Path) -> Iterator[Document]:
    from ga_memory.l1_index.catalog import CATALOG_TITLE

    status = path.stat()
    suffix = path.suffix.lower()
    readable = status.st_size <= (MAX_PROSE_BYTES if suffix in _PROSE else MAX_OTHER_BYTES)
    data = path.read_bytes() if readable else b""
    decoded = decode(data, home.label(path)) if suffix in _PROSE else decode_or_none(data)
    text = masked("\n".join(split_lines(decoded.text))) if decoded else ""
    if text.startswith(CATALOG_TITLE):
        return
    name = masked(path.relative_to(area.folder).as_posix())
    title = _title(text) if suffix in _PROSE else ""
    layer, kind = place(home, area, path)
    head = f"{name.removesuffix(path.suffix)} {title or _opening(text)}" if layer not in ("L1", "L2") else ""
    tier = Tier.COLD if layer == "L4" else Tier.PAGES if area.kind == "top" else Tier.TREES
    page = Document(layer, kind, title or name, time=status.st_mtime, tier=tier)
    page = page._replace(ours=area.kind == "top" and _is_bundled(home, path, data))
    if layer == "L2":
        yield page._replace(tier=Tier.NOTES, passages=_facts(text))
        return
    yield page._replace(passages=of_page(text, 1, head))
    if layer == "L3" and suffix in (*_PROSE, *_SCRIPTS):
        yield from _card(home, page, path, text)


def _facts(text: str) -> Iterator[Passage]:
    """Each line of L2 is a fact of its own, and its section says what it is about."""
    section = ""
    for number, line in enumerate(split_lines(text), 1):
        if line.startswith("#"):
            section = line.strip("#[] ") if line.startswith("##") else ""
        elif line.strip():
            for passage in of_page(line, number, section):
                aspects = text_aspects(f"{section.lower()} {passage.text}".replace("_", " "), WINDOWS)
                yield passage._replace(head=section, aspects=json.dumps(aspects, ensure_ascii=False))


def _is_bundled(home: Home, path: Path, data: bytes) -> bool:
    from ga_memory.store.home import bundled_files

    source = bundled_files(home).get(path)
    return source is not None and source.read_bytes() == data


def _opening(text: str) -> str:
    """A text's first words mostly say what it is about."""
    return clip(title_of(text), _OPENING_TOKENS)


def _title(text: str) -> str:
    heading = re.search(r"^# +(\S.*)", text[:2000], re.MULTILINE)
    return title_of(heading[1]) if heading else ""


def _card(home: Home, page: Document, path: Path, text: str) -> Iterator[Document]:
    """What an SOP or script is for: its name, title and `Use when:` line. Other files have no card."""
    from ga_memory.l1_index.catalog import entry_for, front_page
    from ga_memory.l1_index.triggers import stated_triggers

    folder = path.parent
    if folder == home.memory:
        entry = entry_for(path.name, path, text[:_HEAD_CHARACTERS])
    elif (
        folder.parent == home.memory
        and not folder.with_name(f"{folder.name}.md").exists()
        and front_page(folder) == path
    ):
        entry = entry_for(f"{folder.name}/", path, text[:_HEAD_CHARACTERS])
    else:
        return
    name = re.sub(r"(?i)([_ -]sop)?(\.\w+|/)?$", "", masked(entry.name))
    # The entry has only the start of a long line.
    lines, start = text.split("\n"), entry.triggers[:40]
    at = next((at for at, line in enumerate(lines[:200]) if start in " ".join(line.split())), 0)
    use = " ".join(lines[at].split())
    use = use[max(use.find(start), 0) :][:_HEAD_CHARACTERS].rstrip("\"'") if start else ""
    # In a migrated SOP, the lines that follow say what it needs and where its files are.
    after = re.sub(r"(?s)\ANeeds: .*?\n\n", "", "\n".join(lines[at + 1 :]))
    body = re.sub(r"(?m)^(?:This is part \d+ of |.*\.\./memory/).*", "", after) if page.type == "sop" else ""
    aspects = json.dumps(skill_aspects(name, use, body), ensure_ascii=False)
    head = f"{name} {page.title.removesuffix(path.name)}"
    yield page._replace(
        member=_CARD,
        summary=entry.triggers,
        guessed=not entry.stated,
        tier=Tier.CARDS,
        passages=[Passage(at + 1, use, head, aspects=aspects)],
        # A name of one word, such as `scan`, is in many a request that is about something else.
        triggers=[
            masked(entry.name).removesuffix(".md"),
            *[name] * bool(re.search(r"\w[_ -]\w|[^\0-\xff]", name)),
            *filter(is_telling, stated_triggers(use) if entry.stated else ()),
        ],
    )
