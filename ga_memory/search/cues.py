"""What makes `recall` think of a note or an SOP: its keys and the words about it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ga_memory.search.terms import is_dense, pairs, runs
from ga_memory.search.words import is_everyday, is_stop_word

_MAX_KEYS = 60
_KEY_TERMS = 3
_LIST_MARKS = r"[,，、;；|/。]|\.(?: |$)| or |或者?"
_QUOTED = r'["“「]([^"“”「」\n]{2,40})["”」]'


def cue_terms(text: str) -> list[str]:
    """Words and pairs of Chinese characters. A single character is a term only where it stands alone."""
    terms = (term for run in runs(text) for term in ((pairs(run) or [run]) if is_dense(run) else [run]))
    return list(dict.fromkeys(term for term in terms if not is_stop_word(term)))


def as_keys(phrases: Iterable[str]) -> list[str]:
    """A key is a few terms. A text that has all of them triggers it."""
    return list(dict.fromkeys(filter(None, (" ".join(cue_terms(phrase)) for phrase in phrases))))[:_MAX_KEYS]


def as_about(text: str) -> str:
    return " ".join(term for term in cue_terms(text) if not is_everyday(term))


def trigger_phrases(use_when: str) -> list[str]:
    """The quoted phrases of a sentence, or the items of what is a list of trigger words."""
    items = [item for item in re.split(_LIST_MARKS, use_when) if item.strip()]
    is_list = all(len(cue_terms(item)) <= _KEY_TERMS + 2 * (not item.isascii()) for item in items)
    return [phrase for phrase in (items if is_list else re.findall(_QUOTED, use_when)) if as_about(phrase)]
