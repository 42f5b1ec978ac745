"""Grammar guesses what a message of the user's does, and the model revises the guess."""

from __future__ import annotations

from typing import NamedTuple

from ga_memory.l3_notes.grammar import Act, sentences
from ga_memory.models.intent import IntentReader

_POSSIBLE, _CONCEIVABLE = 0.1, 0.03
_MAX_BYTES = 1000
"""A longer message is mostly pasted, and the model has learnt from none such."""


class ActReading(NamedTuple):
    """With the chances that it tells something lasting and that it corrects, if the model has read it."""

    act: Act
    lasts: float | None = None
    corrects: float | None = None


def read_act(message: str, guess: Act, read: IntentReader) -> ActReading:
    """A passing remark counts as an order, which is for its moment, and a lasting order as a statement.

    What grammar takes for a change is at least a statement, since the model overlooks a few corrections.
    """
    said = sentences(message) if len(message.encode()) <= _MAX_BYTES else []
    if not said or any(sentence.withdrawn for sentence in said):
        return ActReading(guess)
    intents = read([sentence.typed for sentence in said])
    lasts, corrects = max(one.lasts for one in intents), max(one.corrects for one in intents)
    if guess >= Act.CHANGE:
        return ActReading(guess if corrects >= _POSSIBLE else Act.STATEMENT, lasts, corrects)
    least = _POSSIBLE if guess == Act.ORDER else _CONCEIVABLE
    return ActReading(Act.STATEMENT if max(lasts, corrects) >= least else Act.ORDER, lasts, corrects)
