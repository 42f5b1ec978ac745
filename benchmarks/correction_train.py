"""Fit the weights in `ga_memory/recall/correction_odds.py`, and print them.

    python benchmarks/correction_train.py

It records each of statement_training/histories/*.tsv in a home, and learns from what the index then holds.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from ga_memory import Memory
from ga_memory.l3_notes.grammar import wording
from ga_memory.models.cache import load_model
from ga_memory.recall.correction_odds import CorrectionOdds, Evidence
from ga_memory.search.index import Index, ask
from ga_memory.search.statements import StatementIndex
from ga_memory.store.home import Home

HISTORIES = Path(__file__).with_name("statement_training") / "histories"
STEPS, RIDGE = 30, 0.04

# The evidence for each choice that a message has, with zeros first for "none", and the right choice.
Case = tuple[np.ndarray, int]


def cases_of(history: Path) -> list[Case]:
    rows = [line.split("\t") for line in history.read_text("utf-8").splitlines()]
    texts = {number: text for number, _, text in rows}
    corrected = {wording(text): wording(texts[target]) for _, target, text in rows if target != "0"}
    start = datetime.now().astimezone() - timedelta(days=1)
    turns = [
        {"session": f"s{at // 5}", "turn": at, "role": "user", "text": text}
        | {"time": (start + timedelta(minutes=at)).isoformat()}
        for at, text in enumerate(texts.values())
    ]

    def cases(index: Index) -> Iterator[Case]:
        odds = CorrectionOdds(statements := StatementIndex(index))
        for session in sorted({turn["session"] for turn in turns}):
            for later in statements.in_session(session):
                earlier, target = odds.candidates(later), corrected.get(wording(later.text))
                right = [at for at, one in enumerate(earlier, 1) if target and wording(one.text) in target]
                wrong = [at for at in range(1, len(earlier) + 1) if at not in right]
                choices = np.array(
                    [[0] * len(Evidence._fields), *(odds.evidence(one, later) for one in earlier)]
                )
                if right or not target:
                    yield choices[[0, *right[:1], *wrong]], len(right[:1])

    with tempfile.TemporaryDirectory() as folder:
        memory, home = Memory(folder), Home(Path(folder))
        memory.init()
        memory.sessions.add(turns)
        memory.index()
        return ask(home, lambda index: list(cases(index)), None, "all", load_model(home))


def fit(cases: list[Case]) -> np.ndarray:
    """Newton's method on the log-likelihood, in half steps."""
    weights = np.zeros(len(Evidence._fields))
    for _ in range(STEPS):
        slope, curvature = RIDGE * weights, RIDGE * np.eye(len(weights))
        for choices, right in cases:
            odds = np.exp(choices @ weights)
            chances = odds / odds.sum()
            centred = choices - chances @ choices
            slope, curvature = slope - centred[right], curvature + centred.T * chances @ centred
        weights -= np.linalg.solve(curvature, slope) / 2
    return weights


def main() -> None:
    if not load_model():
        sys.exit("Run `ga-memory model fetch` first.")
    cases = [case for history in sorted(HISTORIES.glob("*.tsv")) for case in cases_of(history)]
    print(f"{len(cases)} messages, {sum(right for _, right in cases)} with their target among the nearest")
    print(Evidence(*fit(cases).round(2).tolist()))


if __name__ == "__main__":
    main()
