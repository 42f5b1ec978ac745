"""What the user means by each sentence, as the embedding model reads it with an adapter fitted to that.

Hooks import this: keep it light.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ga_memory.models.fitted import fitted_weights

if TYPE_CHECKING:
    from ga_memory.models.encoder import Encoder


class Intent(NamedTuple):
    """The chances that a sentence is part of a request to remember, tells something lasting, and corrects."""

    asks: float
    lasts: float
    corrects: float


IntentReader = Callable[[Sequence[str]], list[Intent]]
# A hook asks up to four times about its prompt. A cached function would keep the model's file mapped.
_last_read: dict[tuple[str, ...], list[Intent]] = {}


def intent_reader(model: Encoder | None) -> IntentReader | None:
    """None unless it is the model that the adapter fits."""
    if not (model and (adapter := fitted_weights(model, "intent"))):
        return None

    def read(texts: Sequence[str]) -> list[Intent]:
        sentences = tuple(texts)
        if (intents := _last_read.get(sentences)) is None:
            logits = model.read(sentences, adapter) @ adapter["head.weight"].T + adapter["head.bias"]
            intents = [Intent(*(1 / (1 + math.exp(-logit)) for logit in row)) for row in logits.tolist()]
            _last_read.clear()
            _last_read[sentences] = intents
        return intents

    return read
