"""How near sentences are in meaning, which sees through a translation or a paraphrase."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from ga_memory.models.cache import load_model
from ga_memory.store.home import Home

if TYPE_CHECKING:
    from ga_memory.models.encoder import Encoder
    from ga_memory.models.tensors import Array

_MOST_SENTENCES = 1000
# A label such as "CRITICAL:" would outweigh a short sentence, and a translation may drop it.
_MARKUP = re.compile(r"^\W*(?:[A-Z]{4,}|[^\W\da-zA-Z]{2})\**[:：]|\.\./memory/\S*/|[*`⚠\ufe0f]")


class Meanings:
    """Nothing is embedded until it is asked for, since words settle most questions."""

    def __init__(self, home: Home, sentences: Sequence[str]) -> None:
        self._model = load_model(home)
        self._sentences = tuple(dict.fromkeys(sentences))[:_MOST_SENTENCES]

    def nearest(self, text: str) -> tuple[float, str]:
        """The cosine of the nearest sentence, and that sentence. Without the model, none is near."""
        if not (self._model and self._sentences):
            return 0, ""
        closeness = _vectors(self._model, self._sentences) @ _vectors(self._model, (text,))[0]
        return float(closeness.max()), self._sentences[int(closeness.argmax())]


@lru_cache(maxsize=64)
def _vectors(model: Encoder, sentences: tuple[str, ...]) -> Array:
    """Kept, since a second try asks about the same source."""
    return model.embed([_MARKUP.sub("", sentence) for sentence in sentences])
