"""Full-text search over skills' cards, with the terms that memory search uses."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing

from ga_memory.hubs.model import Card, Query
from ga_memory.search.terms import TOKENIZER, index_text, is_dense, match_term, query_terms, runs

CREATE_WORDS = f"CREATE VIRTUAL TABLE words USING fts5(name, description, body, tokenize='{TOKENIZER}')"
INSERT_WORDS = "INSERT INTO words(rowid, name, description, body) VALUES (?, ?, ?, ?)"
SCORE = "-bm25(words, 8, 3, 1)"


def words_row(number: int, card: Card, body: str = "") -> tuple[int, str, str, str]:
    described = " ".join([card.description, card.category, *card.tags])
    return number, index_text(card.name), index_text(described), index_text(body)


def expression(query: str) -> str:
    """Matches cards with any term of the query. Without terms it matches none."""
    return " OR ".join(map(match_term, _terms(query))) or '""'


def best_cards(cards: Sequence[Card], query: Query) -> list[Card]:
    """Search for a source that only lists its skills."""
    cards = [card for card in cards if query.category in ("", card.category)]
    with closing(_indexed(cards)) as database:
        found = database.execute(
            f"SELECT rowid FROM words WHERE words MATCH ? ORDER BY {SCORE} DESC LIMIT ?",
            (expression(query.text), query.limit),
        )
        return [cards[number] for (number,) in found]


def coverage(cards: Sequence[Card], query: str) -> list[float]:
    """The share of the query's terms on each card, from 0 to 1. One in the name counts for more."""
    terms = _terms(query)
    points: Counter[int] = Counter()
    with closing(_indexed(cards)) as database:
        for term in map(match_term, terms):
            for place, worth in ((term, 2), (f"name: ({term})", 1)):
                found = database.execute("SELECT rowid FROM words WHERE words MATCH ?", (place,))
                points.update({number: worth for (number,) in found})
    return [points[number] / (3 * len(terms) or 1) for number in range(len(cards))]


def _terms(query: str) -> list[str]:
    """Among many short cards, one character of a Chinese word matches by chance, so only its pairs count."""
    terms, typed = query_terms(query), runs(query)
    return [term for term in terms if len(term) > 1 or not is_dense(term) or term in typed] or terms


def _indexed(cards: Sequence[Card]) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    database.execute(CREATE_WORDS)
    database.executemany(INSERT_WORDS, (words_row(number, card) for number, card in enumerate(cards)))
    return database
