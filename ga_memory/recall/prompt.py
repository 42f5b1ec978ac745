"""What a request calls for: search with a threshold and a budget. Hooks import this, so keep it light."""

from __future__ import annotations

import os
import sqlite3
import time
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from ga_memory.i18n import english
from ga_memory.l3_notes.summaries import clip
from ga_memory.l4_sessions.long_prompts import full_request
from ga_memory.models.cache import load_model
from ga_memory.recall.revisions import Revisions, date_of, how_to_settle
from ga_memory.recall.statements import recall_statements
from ga_memory.search.index import Index, ask
from ga_memory.search.query import as_hit, distinct_rows, ranked_passages
from ga_memory.search.rank import Ranked
from ga_memory.search.refresh import Reach
from ga_memory.search.relevance import RELEVANT, request_parts
from ga_memory.search.schema import POSITION_BITS, Tier, unpacked
from ga_memory.search.sql_filter import View, in_scope, plain
from ga_memory.search.statements import UserStatement
from ga_memory.search.terms import query_terms, runs
from ga_memory.search.triggers import triggered
from ga_memory.store.home import Home
from ga_memory.store.pause import require_reading
from ga_memory.text.plain import estimate_tokens, shorten

NOTHING_KNOWN = english("Nothing is known about this.")
MAX_ITEMS = 5
MAX_TOKENS = 260
"""With the tags and a line of the hook's own, a prompt gains about 300."""
_PER_KIND = {"pinned": 3, "term": 3, "other": 3, "sop": MAX_ITEMS}
"""In the order in which they are shown, after the user's own statements."""
_RELEVANT_NOTE, _RELEVANT_NOTE_BY_WORDS = 0.4, 0.34
"""Higher than for an SOP: a note's vector comes from one text, so chance likeness is greater."""
_RELEVANT_VAGUE = 0.4
"""For SOPs that are somewhat like any request: ours, which quote requests, and those that state no use."""
_RELEVANT_RECORD = 0.48
_MOST_WORDS = 0.6
_RUNNER_UP_GAP, _RUNNER_UP_SLACK = 0.15, 0.08
"""An SOP this close to the best is offered with it, even from this far below the threshold."""
_SOP_CHARACTERS = 400
"""For the descriptions of all the SOPs together."""
_RECORDS = 3
_TURN_SECONDS = 3600


@dataclass(frozen=True)
class Recalled:
    """`id` is what `get` takes. `text` is a note's words, an SOP's use, or a line from an older record.

    The user's statements have a `date`, and are `outdated` if one that comes with them may replace them.
    """

    id: str
    type: str
    layer: str
    path: str
    title: str
    text: str
    author: str | None = None
    historical: bool = False
    date: str | None = None
    outdated: bool = False


class _Candidate(NamedTuple):
    relevance: float
    is_triggered: bool
    row: sqlite3.Row


def recall(
    home: Home,
    text: str,
    *,
    project: Path | None = None,
    session: str = "",
    quick: bool = False,
    inbox: bool = True,
) -> list[Recalled]:
    """The user's statements, pins, terms, other notes and facts, and SOPs; failing notes, old records.

    `quick` is for hooks. It leaves the old records out, and only glances at the files.
    Without `inbox`, it may pass over the turns that are not filed yet.
    """
    require_reading(home)
    request, model = full_request(home, text), load_model(home)
    view = in_scope(home, project, session)

    def question(index: Index) -> list[Recalled]:
        candidates = _candidates(index, request, view.active())
        others = [one for one in candidates if not _is_statement(one.row)]
        triggered_notes = {
            one.row["note"] for one in candidates if _is_statement(one.row) and one.is_triggered
        }
        room = MAX_ITEMS - len(_within_budget(others, 2))
        said = recall_statements(Revisions(index, project, session), request, triggered_notes, room)
        found = list(map(as_recalled, said))
        found += _within_budget(others, MAX_ITEMS - len(found))
        if not quick and all(item.type in ("sop", "script", "file") for item in found):
            records = _old_records(index, request, view, project, session)
            found = found[: MAX_ITEMS - len(records)] + records
        return _within_tokens(home, found)

    # Turns are indexed as they come, so that a user who only ever runs hooks gets their vectors too.
    reach: Reach = "all" if not quick else "quick with turns" if model or inbox else "quick"
    return ask(home, question, project, reach, model)


def as_recalled(said: UserStatement) -> Recalled:
    text, layer = shorten(said.text, 400), "L3" if said.note else "L4"
    return Recalled(
        said.id, said.type, layer, said.path, said.title, text, "user", False, date_of(said), said.in_doubt
    )


def _is_statement(row: sqlite3.Row) -> bool:
    return bool(row["author"] == "user" and row["type"] != "todo")


def _within_tokens(home: Home, items: list[Recalled]) -> list[Recalled]:
    """Cut the longest texts first."""
    for width in (80, 60, 45, 35, 25, 18):
        if estimate_tokens(render(home, items)) <= MAX_TOKENS:
            break
        items = [replace(item, text=clip(item.text, width)) for item in items]
    return items


def without_current_turn(db: sqlite3.Connection, view: View, session: str) -> View:
    """Leave out the prompt that is being answered, and in GenericAgent's log all that followed it.

    That is the session's last message if it is the user's or, with no session named, a prompt that a hook has
    just recorded.
    """
    since = time.time() - _TURN_SECONDS
    last = db.execute(
        "SELECT d.id, p.line, p.author = 'user' AND (d.session = ?1 OR instr(d.path, ?3))"
        f" FROM passages p INDEXED BY passages_by_time JOIN documents d ON d.id = p.id >> {POSITION_BITS}"
        " WHERE p.time > ?2 AND d.type = 'turn' AND ?1 IN ('', d.session)"
        " ORDER BY p.time DESC, d.path DESC, p.id DESC LIMIT 1",
        [plain(session), since, b"/turns/inbox/"],
    ).fetchone()
    in_log = db.execute(
        "SELECT d.id, max(b.last_line), 1 FROM blocks b JOIN documents d ON d.id = b.document"
        " WHERE b.author = 'user' AND d.member = '' AND d.time > ?"
        " GROUP BY d.id ORDER BY d.session = ? DESC, d.time DESC LIMIT 1",
        [since, plain(session)],
    ).fetchone()
    for document, line, is_current in filter(None, (last, in_log)):
        if is_current:
            view = view.also("d.id != ? OR p.line < ?", document, line, reads_passages=True)
    return view


def render(home: Home, items: list[Recalled], host: str = "") -> str:
    """One statement a line, with paths that work for the host. It is empty if there are no items."""
    in_doubt = [item.id for item in items if item.outdated and item.layer == "L3"]
    advice = [how_to_settle(in_doubt[0] if len(in_doubt) == 1 else "ID")] if in_doubt else []
    if host not in ("", "ga") and any(item.type == "sop" for item in items):
        advice.append("In an SOP, `../memory/` means the folder that the SOP is in.")
    return "\n".join([*(f"- {_statement(home, item, host)}" for item in items), *advice])


def host_path(home: Home, label: str, host: str) -> str:
    """GenericAgent (`ga`) works in the home's temp/; any other host could be anywhere."""
    return f"../{label}" if host == "ga" and not os.path.isabs(label) else home.locate(label).as_posix()


def _statement(home: Home, item: Recalled, host: str) -> str:
    path = host_path(home, item.path, host)
    if item.type in ("sop", "script", "file") and not item.historical:
        what = {"sop": "An SOP", "script": "A script", "file": "A file"}[item.type]
        return f"{what} for this is at {path}" + (f": {item.text}" if item.text else "")
    if item.historical:
        return f"An old record says (it may be out of date; id {item.id}): {item.text}"
    if item.date:
        source = f"The user's {item.type} ({item.id})" if item.layer == "L3" else "The user said"
        return f"{source} on {item.date}{', maybe outdated by later words' * item.outdated}: {item.text}"
    if item.layer != "L3":
        return f"{path} says: {item.text}"
    who = {"user": "The user's", "repository": "The repository's"}.get(
        item.author or "", "An agent's unconfirmed"
    )
    return f"{who} {'definition' if item.type == 'term' else item.type} ({item.id}): {item.text}"


def _candidates(index: Index, request: str, view: View) -> list[_Candidate]:
    """The SOPs, notes and facts that are relevant or nearly so, the best first."""
    view = view.tiers(Tier.NOTES, Tier.CARDS).also(
        "d.type != 'state' AND (d.note = '' OR NOT d.ours)"
        " AND d.path NOT IN (SELECT path FROM choices WHERE disabled)"
    )
    by_part = (ranked_passages(index, part, view, MAX_ITEMS) for part in request_parts(request))
    found = {  # Of the parts of a long request, the one that fits best comes last and counts.
        ranked.passage: ranked
        for ranked in sorted(chain.from_iterable(by_part), key=lambda one: one.relevance)
        if ranked.relevance >= RELEVANT - _RUNNER_UP_SLACK
    }
    fired = triggered(index.db, request)
    for path in fired:
        query = f"SELECT max(d.id) FROM documents d WHERE d.path = ? AND d.layer = 'L3' AND {view.condition}"
        if document := index.db.execute(query, [path, *view.values]).fetchone()[0]:
            passage = document << POSITION_BITS
            found.setdefault(passage, Ranked(0, passage, 0, None, 0))
    pinned = {path for (path,) in index.db.execute("SELECT path FROM choices WHERE pinned")}
    candidates = [
        _Candidate(ranked.relevance + fired.get(row["path"], 0), row["path"] in fired, row)
        for ranked, row in distinct_rows(index, sorted(found.values(), key=lambda one: -one.relevance))
        if row["path"] in fired or ranked.relevance >= _least_relevance(row, ranked)
    ]
    return sorted(
        candidates,
        key=lambda one: (round(one.relevance, 2), one.row["path"] in pinned, one.row["time"]),
        reverse=True,
    )


def _least_relevance(row: sqlite3.Row, ranked: Ranked) -> float:
    if (row["ours"] or row["guessed"]) and ranked.similarity is not None:
        return _RELEVANT_VAGUE
    if _kind(row) == "sop":
        return RELEVANT - _RUNNER_UP_SLACK
    by_words = ranked.similarity is None or ranked.coverage >= _MOST_WORDS
    return _RELEVANT_NOTE_BY_WORDS if by_words else _RELEVANT_NOTE


def _within_budget(candidates: list[_Candidate], room: int) -> list[Recalled]:
    kinds = {kind: [one for one in candidates if _kind(one.row) == kind] for kind in _PER_KIND}
    best = max((one.relevance for one in kinds["sop"]), default=0)
    least = best - _RUNNER_UP_GAP if best >= RELEVANT else RELEVANT
    kinds["sop"] = [one for one in kinds["sop"] if one.is_triggered or one.relevance >= least]
    # What a trigger fired has its place for certain, and the best of each kind before the second of any.
    queues = [
        sorted(group, key=lambda one: not one.is_triggered)[: _PER_KIND[kind]]
        for kind, group in kinds.items()
    ]
    in_turn = [one for level in zip_longest(*queues) for one in level if one]
    kept = sorted(in_turn, key=lambda one: not one.is_triggered)[:room]
    width = min(_SOP_CHARACTERS // max(sum(one in kept for one in kinds["sop"]), 1), 160)
    return [_item(one.row, width) for group in kinds.values() for one in group if one in kept]


def _kind(row: sqlite3.Row) -> str:
    if not row["note"]:
        return "other" if row["type"] == "fact" else "sop"
    if row["type"] == "term" and not row["pinned"]:
        return "term"
    return "pinned" if row["pinned"] else "other"


def _item(row: sqlite3.Row, sop_width: int) -> Recalled:
    path = unpacked(row["path"])
    if row["type"] == "fact":
        said = shorten(f"[{row['head']}] {row['text']}" if row["head"] else row["text"], 200)
        return Recalled(f"{path}#{row['line']}", "fact", "L2", path, row["title"], said)
    text = row["summary"] if row["note"] else shorten(row["summary"], sop_width)
    if row["note"] and row["passage"] != row["id"] << POSITION_BITS:  # It is a later part that fits.
        text = shorten(row["text"], 400)
    return Recalled(
        row["note"] or path, row["type"], row["layer"], path, row["title"], text, row["author"] or None
    )


def _old_records(
    index: Index, request: str, view: View, project: Path | None, session: str
) -> list[Recalled]:
    """Messages and retired notes. The user's statements have been looked at, and questions answer nothing."""
    here = plain(index.home.label(project)) if project else ""
    view = view.tiers(Tier.COLD, Tier.TURNS).active(retired_too=True)
    view = view.also("NOT d.ours AND (d.project IN ('', ?) OR d.note != '')", here)
    view = view.also("d.type NOT IN ('turn', 'log') OR p.author != ''", reads_passages=True)
    view = view.also("d.type != 'turn' OR p.author != 'user'")
    view = without_current_turn(index.db, view, session)
    query = " ".join(request_parts(request))
    relevant = [
        ranked
        for ranked in ranked_passages(index, query, view, 4 * _RECORDS)
        if (ranked.coverage >= _MOST_WORDS and ranked.relevance >= RELEVANT)
        or (ranked.similarity is not None and ranked.relevance >= _RELEVANT_RECORD)
    ]
    asked, terms = runs(request), query_terms(query)
    found: dict[str, Recalled] = {}
    for ranked, row in distinct_rows(index, relevant):
        is_question = row["speaking"] == "user" and row["text"].rstrip().endswith(("?", "？"))
        if not is_question and runs(row["text"]) != asked:
            hit = as_hit(row, ranked.score, terms)
            item = Recalled(hit.id, hit.type, hit.layer, hit.path, hit.title, hit.snippet, hit.author, True)
            found.setdefault(hit.snippet, item)  # Old records repeat one another.
            if len(found) == _RECORDS:
                break
    return list(found.values())
