"""Text and queries as FTS5 terms.

Create a table with `tokenize='{TOKENIZER}'`, insert `index_text(text)`, and match `match_term(term)`
for each of `query_terms(query)`.
SQLite stems English. Chinese has no spaces, so each character and each pair of characters is a term.
"""

from __future__ import annotations

import re
import unicodedata

from ga_memory.search.words import forms_of, is_stop_word

TOKENIZER = "porter unicode61 remove_diacritics 2"
MAX_QUERY_TERMS = 96

# `store.text.CJK` as a class takes milliseconds to compile; the class of all else that is a letter does not.
_SPACED = "0-9a-z\u00aa-\u1fff"
_RUN = f"[{_SPACED}]+|[^\\W_{_SPACED}]+"


def fold(text: str) -> str:
    """Lower case, with full-width and other compatibility forms made plain."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).lower()


def runs(text: str) -> list[str]:
    """The folded words of a text. A stretch of Chinese is one run."""
    return re.findall("[0-9a-z]+" if text.isascii() else _RUN, fold(text))


def is_dense(run: str) -> bool:
    """Whether a run is in a script that is written without spaces."""
    return run[0] > "\u1fff"


def pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def index_text(text: str) -> str:
    """What to insert into an FTS5 column for this text."""
    if text.isascii():
        return text
    return " ".join(" ".join([*run, *pairs(run)]) if is_dense(run) else run for run in runs(text))


def query_terms(query: str) -> list[str]:
    """The distinct terms of a query. Stop words count only when there is nothing else."""
    terms: list[str] = []
    for run in runs(query):
        terms += [*pairs(run), *run] if is_dense(run) else [run]
    telling = [term for term in terms if not is_stop_word(term)]
    return list(dict.fromkeys(telling or terms))[:MAX_QUERY_TERMS]


def match_term(term: str) -> str:
    """An FTS5 expression for one term, in all its forms. Terms hold only letters and digits."""
    return " OR ".join(f'"{form}"' for form in forms_of(term))
