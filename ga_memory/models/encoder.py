"""A BERT encoder in numpy, over weights that `convert` laid out for it.

ONNX Runtime with 8-bit weights is about three times as fast, but it is 73 MB and has telemetry built in.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ga_memory.models.tensors import Array, map_tensors
from ga_memory.models.tokenizer import Tokenizer, TokenizerSettings

MAX_TOKENS = 128
_BATCH_TOKENS = 384
"""Small enough for a batch's activations to stay in the processor's cache."""
_MAX_THREADS = 4


class Encoder:
    """`name` is the model's. `fingerprint` changes whenever its vectors would, so it can key a cache."""

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self.name: str = settings["name"]
        self.fingerprint: str = settings["fingerprint"]
        self.layers, self.heads = settings["layers"], settings["heads"]
        self._pools_first, self.epsilon = settings["pooling"] == "first", settings["epsilon"]
        self.weights = weights = map_tensors(path)
        self.dimensions: int = weights["tokens"].shape[1]
        self._common_axes = np.array(settings["common_axes"], "f4").reshape(-1, self.dimensions)
        self._tokenizer = Tokenizer(
            TokenizerSettings(**settings["tokenizer"]),
            *(weights[f"vocabulary.{part}"] for part in ("pieces", "ids", "scores")),
        )

    @property
    def first_token(self) -> int:
        return self._tokenizer.settings.first

    def embed(self, texts: Sequence[str]) -> Array:
        """One unit vector for each text, from its first 128 tokens.

        The dot product of two is about 0 for unrelated texts, 0.3 for related ones and 0.7 for a translation.
        """
        marks = self._tokenizer.settings
        rows = [[marks.first, *self._tokenizer.encode(t, MAX_TOKENS - 2), marks.separator] for t in texts]
        vectors = self._run(rows)
        return unit(vectors - vectors @ self._common_axes.T @ self._common_axes)

    def tokens_of(self, sentences: Sequence[str]) -> list[list[int]]:
        """The ids of each sentence and its separator, short enough to follow the first token by itself."""
        separator = self._tokenizer.settings.separator
        return [[*self._tokenizer.encode(text, MAX_TOKENS - 2), separator] for text in sentences]

    def read(self, sentences: Sequence[str], adapter: Mapping[str, Array]) -> Array:
        """A vector for each sentence of a text, read beside its neighbours by the model with a LoRA adapter.

        The adapter adds `NAME.a` and `NAME.b` to each linear layer, and so fits the model to another task.
        """
        windows = in_windows(self.tokens_of(sentences))
        rows = [[self.first_token, *chain.from_iterable(window)] for window in windows]
        states, start, vectors = self._states(rows, adapter, first_only=False), 0, []
        for window in windows:
            start += 1
            for tokens in window:
                vectors.append(states[start : (start := start + len(tokens))].mean(0))
        return np.stack(vectors)

    def _run(self, rows: list[list[int]]) -> Array:
        batches = list(_batches(rows))
        if len(batches) < 2:
            return self._forward(rows) if rows else np.zeros((0, self.dimensions), "f4")

        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_threads()) as pool:
            return np.concatenate(list(pool.map(self._forward, batches)))

    def _forward(self, rows: list[list[int]]) -> Array:
        states = self._states(rows, {}, first_only=self._pools_first)
        return states if self._pools_first else np.stack([states[a:b].mean(0) for a, b in _spans(rows)])

    def _states(self, rows: list[list[int]], adapter: Mapping[str, Array], *, first_only: bool) -> Array:
        """The rows are laid end to end, so nothing is padded and no text's vector depends on its batch."""
        weights, ids, spans = self.weights, np.concatenate(rows), _spans(rows)
        linear = partial(self._linear, adapter)
        positions = np.concatenate([np.arange(len(row)) for row in rows])
        states = weights["tokens"][ids] * weights["token_scales"][ids] + weights["positions"][positions]
        states = self._normalize(states, "norm")
        for layer in range(self.layers):
            # Of the last layer, only what is pooled needs computing.
            is_pooled = first_only and layer == self.layers - 1
            attended = self._attend(linear(states, f"{layer}.qkv"), spans, is_pooled)
            states = states[[start for start, _ in spans]] if is_pooled else states
            states = self._normalize(states + linear(attended, f"{layer}.out"), f"{layer}.norm1")
            widened = _gelu(linear(states, f"{layer}.up"))
            states = self._normalize(states + linear(widened, f"{layer}.down"), f"{layer}.norm2")
        return states

    def _attend(self, projected: Array, spans: list[tuple[int, int]], first_only: bool) -> Array:
        heads = projected.reshape(len(projected), 3, self.heads, -1).transpose(1, 2, 0, 3)
        results = []
        for start, end in spans:
            queries, keys, values = heads[:, :, start:end]
            # Keys run down the rows, since numpy reduces over rows far faster than along them.
            scores = keys @ (queries[:, :1] if first_only else queries).transpose(0, 2, 1)
            scores -= scores.max(1, keepdims=True)
            np.exp(scores, out=scores)
            scores /= scores.sum(1, keepdims=True)
            mixed = scores.transpose(0, 2, 1) @ values
            results.append(mixed.transpose(1, 0, 2).reshape(-1, self.dimensions))
        return np.concatenate(results)

    def _linear(self, adapter: Mapping[str, Array], states: Array, name: str) -> Array:
        result: Array = states @ self.weights[f"{name}.weight"].T
        result += self.weights[f"{name}.bias"]
        if adapter:
            result += states @ adapter[f"{name}.a"] @ adapter[f"{name}.b"]
        return result

    def _normalize(self, states: Array, name: str) -> Array:
        states -= states.mean(1, keepdims=True)
        states /= np.sqrt(np.einsum("ij,ij->i", states, states) / self.dimensions + self.epsilon)[:, None]
        states *= self.weights[f"{name}.weight"]
        states += self.weights[f"{name}.bias"]
        return states


def in_windows(sentences: list[list[int]]) -> list[list[list[int]]]:
    """Runs of whole sentences that each fit the model after its first token."""
    windows: list[list[list[int]]] = []
    for tokens in sentences:
        if not windows or sum(map(len, windows[-1])) + len(tokens) >= MAX_TOKENS:
            windows.append([])
        windows[-1].append(tokens)
    return windows


def _spans(rows: list[list[int]]) -> list[tuple[int, int]]:
    return list(pairwise(accumulate(map(len, rows), initial=0)))


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def _gelu(x: Array) -> Array:
    """The usual approximation by tanh, since numpy has no erf."""
    y: Array = x * x
    y *= 0.0356774
    y += 0.7978846
    y *= x
    np.tanh(y, out=y)
    y += 1
    y *= x
    y *= 0.5
    return y


def _batches(rows: list[list[int]]) -> Iterator[list[list[int]]]:
    start = size = 0
    for end, row in enumerate(rows, 1):
        size += len(row)
        if size >= _BATCH_TOKENS or end == len(rows):
            yield rows[start:end]
            start, size = end, 0


def _threads() -> int:
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(wanted)) if wanted.isdecimal() else min(os.cpu_count() or 1, _MAX_THREADS)
