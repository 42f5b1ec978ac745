"""Keep L1's pointers in step with L2 and L3, and keep every word that its owner wrote.

We add one line of our own for L3, and names to the owner's line for L2. `index.json` records the items
that we wrote there, so whatever else appears on those lines is the owner's, and stays.
"""

from __future__ import annotations

import locale
import os
import re
from collections.abc import Collection
from dataclasses import dataclass

from ga_memory.insight import catalog, layout, pointers
from ga_memory.insight.catalog import Entry
from ga_memory.insight.catalog_pages import plan_catalog
from ga_memory.insight.layout import Line
from ga_memory.insight.topics import topic_words, triggers_beyond_name
from ga_memory.store.bundled import bundled_files
from ga_memory.store.formats import Format, Json
from ga_memory.store.home import Home
from ga_memory.store.secrets import mask_secrets
from ga_memory.store.text import Text, decode, decode_or_none
from ga_memory.store.transaction import Transaction

INDEX = Format("index")
MAX_ADDED = 1200
SECTION = re.compile(r"^#{2,3}[ \t]*\[([^\]\r\n]+)\]", re.MULTILINE)

_MAX_ADDED_FOR_L2 = 300
_MORE_SECTIONS = "more in global_mem.txt"
_CATALOG_ITEM = re.compile(r"sop_catalog[_\d]*\.md\(lists all .*\)")
_NEW_L1 = """\
# [Global Memory Insight]
Facts are in global_mem.txt (L2); SOPs and scripts (L3) are files in ../memory/
L0(META-SOP): memory_management_sop
L2: currently empty
L4: L4_raw_sessions/ past sessions

[RULES]
"""


@dataclass(frozen=True)
class Indexed:
    """L1 after indexing. `catalog` is the catalog's path if L1 leads to one."""

    text: str
    pruned: list[str]
    catalog: str | None


def read_l1(tx: Transaction) -> Text:
    """L1 as it is, or as a new one starts: in a GA home from GA's template, which a stub would suppress."""
    text = tx.read_text(tx.home.l1)
    if text and text.text.strip():
        return text
    language = os.environ.get("GA_LANG") or (locale.getlocale()[0] or "").lower()
    suffixes = ("", "_en") if language.startswith(("zh", "chinese")) else ("_en", "")
    for suffix in suffixes:
        template = tx.home.root / "assets" / f"global_mem_insight_template{suffix}.txt"
        if tx.home.is_ga and template.is_file():
            return decode(template.read_bytes(), template)
    return Text(_NEW_L1)


def read_l2(tx: Transaction) -> str:
    text = decode_or_none(tx.read(tx.home.l2) or b"")
    return text.text if text else ""


def l3_entries(tx: Transaction) -> list[Entry]:
    return catalog.describe(tx.home, tx.files_in(tx.home.memory), tx.read)


def plan_index(
    tx: Transaction, *, removed: Collection[str] = (), prune: bool = False, rebuild: bool = False
) -> Indexed:
    home, record_path = tx.home, tx.home.state / "index.json"
    source, l2_text = read_l1(tx), read_l2(tx)
    record = INDEX.load(tx.read(record_path), record_path, check=False)
    lines = layout.parse(source.text)
    _withdraw(lines, record)

    pruned = _prune(tx, lines, l2_text, None if prune else removed)
    if rebuild:
        pruned += _prune(tx, lines, l2_text, None, spare_scenes=True)
        _reset_lists(lines, source.newline)
    ours = next((line for line in lines if line.kind == "ours"), None)
    if ours is None:
        ours = Line(layout.OUR_LABEL, "", "ours", layout.OUR_LABEL)
        layout.insert(lines, layout.place_for_pointers(lines), ours, source.newline)

    named = pointers.mentions(lines)
    size_before = len(layout.render(lines)) - len(ours.lead + ours.end)
    record = _add_sections(lines, ours, l2_text)
    budget = MAX_ADDED - (len(layout.render(lines)) - size_before) - len(" | ")
    entries = l3_entries(tx)
    items, catalog_name = _l3_items(
        tx, entries, [e for e in entries if not pointers.is_named(e, named)], budget
    )
    ours.set_items([*ours.items, *items])
    record["l3"] = record.get("l3", []) + items
    if not ours.items:
        layout.remove(lines, ours)

    text = layout.render(lines)
    tx.write(home.l1, source.encode(text))
    tx.write(record_path, INDEX.dump(record, check=False))
    return Indexed(text, pruned, home.label(home.memory / catalog_name) if catalog_name else None)


def _withdraw(lines: list[Line], record: Json) -> None:
    """Take our earlier items out again, leaving what the owner wrote."""
    written = set(record.get("l3", []))
    for line in lines:
        if line.kind == "ours":
            line.set_items([i for i in line.items if i not in written and not _CATALOG_ITEM.fullmatch(i)])
    listing = [line for line in lines if line.kind == "l2"]
    tail = record.get("l2_suffix", "")
    for line in listing:
        rest = line.body.removesuffix(tail)
        # A tail without a separator was the whole list: `INTERNET` does not end in our `NET`.
        if rest != line.body and (tail.startswith(" | ") or not layout.split_items(rest)):
            line.text = line.lead + rest
        elif not set(line.items).isdisjoint(record.get("l2", [])):
            line.set_items([item for item in line.items if item not in record["l2"]])
    if listing and not listing[0].items and "l2_placeholder" in record:
        listing[0].text = listing[0].lead + record["l2_placeholder"]


def _prune(
    tx: Transaction,
    lines: list[Line],
    l2_text: str,
    only: Collection[str] | None,
    *,
    spare_scenes: bool = False,
) -> list[str]:
    """Remove the ghosts, or only those that point to one of the given files or sections."""
    if only is not None and not only:
        return []
    ghosts = {(ghost.name, id(lines[ghost.line - 1])) for ghost in pointers.ghosts(tx, lines, l2_text)}
    if only is not None:
        stems = {_stem(name) for name in only}
        ghosts = {ghost for ghost in ghosts if _stem(ghost[0]) in stems}
    return pointers.prune(
        lines, lambda name, line: (name, id(line)) in ghosts and not (spare_scenes and line.kind == "other")
    )


def _stem(name: str) -> str:
    return re.sub(r"\+?\.(md|py)$", "", name).casefold()


def _reset_lists(lines: list[Line], newline: str) -> None:
    """Fold the lists of L2 and L3 into one line each. Items with words of the owner's in them survive."""
    position = next((index for index, line in enumerate(lines) if line.kind in ("l2", "l3", "ours")), None)
    position = layout.place_for_pointers(lines) if position is None else position
    kept: dict[str, list[str]] = {"l2": [], "l3": []}
    for line in [line for line in lines if line.kind in ("l2", "l3", "ours")]:
        worded = [item for item in line.items if not (found := layout.as_pointer(item)) or found.gloss]
        kept["l2" if line.kind == "l2" else "l3"] += worded
        layout.remove(lines, line)
    if kept["l3"]:
        layout.insert(
            lines, position, Line("L3: " + " | ".join(dict.fromkeys(kept["l3"])), "", "l3", "L3: "), newline
        )
    sections = " | ".join(dict.fromkeys(kept["l2"])) or layout.EMPTY_L2[0]
    layout.insert(lines, position, Line("L2: " + sections, "", "l2", "L2: "), newline)
    if not any("L4" in line.text for line in lines):
        layout.insert(lines, layout.place_for_pointers(lines), Line("L4: L4_raw_sessions/", ""), newline)


def unnamed_sections(lines: list[Line], l2_text: str) -> list[str]:
    listed = " ".join(line.text for line in lines if line.kind in ("l2", "ours") or "global_mem" in line.text)
    words = {word.casefold() for word in re.findall(r"[\w.-]+", listed)}
    names = (" ".join(re.findall(r"[\w.-]+", mask_secrets(name))) for name in SECTION.findall(l2_text))
    return [name for name in dict.fromkeys(names) if not words.issuperset(name.casefold().split())]


def lists_sections_in_part(lines: list[Line]) -> bool:
    return any(_MORE_SECTIONS in line.text for line in lines)


def _add_sections(lines: list[Line], ours: Line, l2_text: str) -> Json:
    """Name L2's sections on the owner's `L2:` line or, without one, on ours. Returns the record of it."""
    names = unnamed_sections(lines, l2_text)
    if len(" | ".join(names)) > _MAX_ADDED_FOR_L2:
        fitting = " | ".join(names)[: _MAX_ADDED_FOR_L2 - len(_MORE_SECTIONS)].split(" | ")[:-1]
        names = [*fitting, _MORE_SECTIONS]
    line = next((line for line in lines if line.kind == "l2"), None)
    if not names:
        return {}
    if line is None:
        item = f"global_mem.txt(L2: {' / '.join(names)})"
        ours.set_items([*ours.items, item])
        return {"l3": [item]}
    record: Json = {"l2": names}
    if line.body.strip() in layout.EMPTY_L2:
        record["l2_placeholder"] = line.body
        line.text = line.lead
    record["l2_suffix"] = (" | " if line.items else "") + " | ".join(names)
    line.text += record["l2_suffix"]
    return record


def _l3_items(
    tx: Transaction, entries: list[Entry], unnamed: list[Entry], budget: int
) -> tuple[list[str], str]:
    """The richest pointers that fit: names with triggers, names alone, or topic words and a catalog."""
    for count in (4, 2, 0):
        items = _named_items(unnamed, count)
        if len(" | ".join(items)) <= budget and all(
            len(layout.split_items(item + "|x")) == 2 for item in items
        ):
            plan_catalog(tx, [])
            return items, ""
    name = plan_catalog(tx, entries)
    ours = _bundled(tx.home, unnamed)
    items = _named_items(ours, 0)
    frame = f"{name}(lists all {len(entries)} SOPs and scripts; read it for: )"
    topics = topic_words([e for e in unnamed if e not in ours], budget - len(" | ".join([*items, frame])))
    return [*items, f"{frame[:-1]}{topics})"], name


def _bundled(home: Home, entries: list[Entry]) -> list[Entry]:
    paths = bundled_files(home)
    return [entry for entry in entries if entry.path in paths]


def _named_items(entries: list[Entry], trigger_count: int) -> list[str]:
    names = {entry.name for entry in entries}
    items = []
    for entry in entries:
        if entry.name.endswith(".py") and entry.name.removesuffix(".py") + "_sop" in names:
            continue
        has_script = entry.name.endswith("_sop") and entry.name.removesuffix("_sop") + ".py" in names
        triggers = "/".join(triggers_beyond_name(entry, trigger_count))
        items.append(entry.name + "+.py" * has_script + (f"({triggers})" if triggers else ""))
    return items
