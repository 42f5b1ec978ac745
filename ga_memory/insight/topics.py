"""The few words that tell an agent when to look at an SOP."""

from __future__ import annotations

import heapq
import re
from collections import defaultdict
from collections.abc import Sequence

from ga_memory.insight.catalog import Entry
from ga_memory.store.text import CJK

_FILLER = frozenset(
    """a about across after all also an and any anything are as ask asked asking asks at based be before best
    build building but by can claude code codex complete comprehensive create creates creating do does each
    etc every for from full get gets give guide guidance has have help helps how if in include includes
    including into is it its like make makes master md mention mentions more must need needs new not of on one
    or other out own pattern patterns practices provide provides py says should skill skills so some someone
    sop such task tasks than that the their them then there these they this through to tool toolkit tools
    trigger triggers turn turns up use used user users uses using via want wants what when whenever where
    which who will with without work working works you your""".split()  # noqa: SIM905
)
# Chinese has no spaces, so phrases are cut apart at the words that carry no topic.
_CHINESE_FILLER = re.compile(
    "当用户|用户|适用于|用于|需要|想要|要求|使用|提到|支持|通过|根据|进行|提供|一份|一个|以及|或者|可以|帮助|帮我"
    "|技能|触发词?|包括|自动|时$|^[当把将从为在用]|[的和与及或并等]"
)
_WORD = re.compile(f"[A-Za-z][A-Za-z0-9]+|[0-9][A-Za-z][A-Za-z0-9]*|[{CJK}]+")
_LONGEST = 20
_LONGEST_CHINESE = 8


def keywords(text: str) -> list[str]:
    """The text's topic words in order. Only letters and digits, so a skill cannot write sentences into L1."""
    words = []
    for word in _WORD.findall(text):
        if word.isascii():
            words.append(word.lower())
        else:
            words += [part[:_LONGEST_CHINESE] for part in _CHINESE_FILLER.split(word) if len(part) > 1]
    return [word for word in dict.fromkeys(words) if word not in _FILLER and len(word) <= _LONGEST]


def triggers_beyond_name(entry: Entry, count: int) -> list[str]:
    """Words for the parentheses after a name. Only an SOP that states when to use it gets any."""
    name = entry.name.lower()
    fresh = [word for word in keywords(entry.triggers) if word.rstrip("s") not in name]
    return fresh[:count] if entry.stated else []


def topic_words(entries: Sequence[Entry], budget: int) -> str:
    """Words that between them lead to as many entries as the budget, in characters, allows."""
    leads_to: dict[str, set[int]] = defaultdict(set)
    for number, entry in enumerate(entries):
        for word in keywords(entry.name):
            leads_to[word].add(number)
        # A Chinese skill often has an English name, which a Chinese request would not bring to mind.
        chinese = [word for word in triggers_beyond_name(entry, 3) if not word.isascii()]
        for word in chinese[:1]:
            leads_to[word].add(-1 - number)
    # First the words that reach the most entries not yet reached; with room left, the commonest of the rest.
    queue = [(-len(targets), -len(targets), len(word), word) for word, targets in leads_to.items()]
    heapq.heapify(queue)
    chosen: list[str] = []
    reached: set[int] = set()
    while queue:
        gain, reach, length, word = heapq.heappop(queue)
        fresh = leads_to[word] - reached
        if len(fresh) < -gain:
            heapq.heappush(queue, (-len(fresh), reach, length, word))
        elif length < budget:
            chosen.append(word)
            reached |= fresh
            budget -= length + 1
    return "/".join(sorted(chosen))
