"""What the user means by each sentence, as the embedding model reads it with an adapter fitted to that.

Hooks import this: keep it light.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from ga_memory.models.cache import load_model
from ga_memory.models.fitted import fitted_weights
from ga_memory.store.home import Home


class Intent(NamedTuple):
    """The chances that a sentence is part of a request to remember, and that it tells something lasting."""

    asks: float
    lasts: float


IntentReader = Callable[[tuple[str, ...]], list[Intent]]


def intent_reader(home: Home) -> IntentReader | None:
    """None unless the home uses the model that the adapter fits."""
    if not ((model := load_model(home)) and (adapter := fitted_weights(model, "intent"))):
        return None

    def read(sentences: tuple[str, ...]) -> list[Intent]:
        logits = model.read(sentences, adapter) @ adapter["head.weight"].T + adapter["head.bias"]
        return [Intent(*(1 / (1 + math.exp(-logit)) for logit in row)) for row in logits.tolist()]

    return read
