"""Fit the adapter with which the embedding model reads what the user means. Needs PyTorch.

    python benchmarks/intent_train.py [--leave-out FILE...] [--out FILE]

It learns from the cases in statement_training, and rewrites the adapter that ships. Files of requests that
are left out are judged instead.
"""

from __future__ import annotations

import argparse
import math
import random
import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ga_memory.l3_notes.grammar import sentences
from ga_memory.models.cache import load_model
from ga_memory.models.encoder import Encoder, in_windows
from ga_memory.models.fitted import weights_path
from ga_memory.models.tensors import write_tensors

CASES = Path(__file__).with_name("statement_training")
LINEAR_LAYERS = ("qkv", "out", "up", "down")
RANK, EPOCHS, BATCH, LEARNING_RATE, DROPOUT = 8, 5, 32, 1.5e-3, 0.1
# The chances that a message is joined to another, typed carelessly, or has a token blanked.
JOIN, CARELESS, BLANK = 0.15, 0.25, 0.03


class Message(NamedTuple):
    """`asks` says of each sentence whether it is part of a request. It is NaN where no label tells."""

    said: list[str]
    asks: list[float]
    lasts: bool
    corrects: bool


def read_requests(path: Path) -> list[Message]:
    messages = []
    for line in path.read_text("utf-8").splitlines():
        label, text = line.replace("\\n", "\n").split("\t")
        marked = "\n".join(re.findall("(?s)⟦(.*?)⟧", text)) or text
        said = [one.typed for one in sentences(re.sub("[⟦⟧]", "", text))]
        asks = [label == "R" and (one in marked or marked in one) for one in said]
        if said and any(asks) == (label == "R"):
            messages.append(Message(said, asks, label != "O", label == "C"))
    return messages


def read_corrections(path: Path) -> list[Message]:
    return [
        Message(said, [math.nan] * len(said), True, bool(side))
        for line in path.read_text("utf-8").splitlines()
        for side, text in enumerate(line.split("\t"))
        if (said := [one.typed for one in sentences(text)])
    ]


class Network(nn.Module):
    """Mirrors `Encoder.read`. Only the adapter and the head learn."""

    def __init__(self, model: Encoder) -> None:
        super().__init__()
        self.model = model
        self.frozen = {
            name: torch.tensor(array) for name, array in model.weights.items() if "vocabulary" not in name
        }
        self.names = [f"{layer}.{part}" for layer in range(model.layers) for part in LINEAR_LAYERS]
        shapes = [self.frozen[f"{name}.weight"].shape for name in self.names]
        self.a = nn.ParameterList(torch.randn(inputs, RANK) / inputs**0.5 for _, inputs in shapes)
        self.b = nn.ParameterList(torch.zeros(RANK, outputs) for outputs, _ in shapes)
        self.head, self.dropout = nn.Linear(model.dimensions, 3), nn.Dropout(DROPOUT)

    def forward(self, windows: list[list[list[int]]]) -> torch.Tensor:
        """Three logits for each sentence of each window, in order."""
        rows = [[self.model.first_token, *(token for one in window for token in one)] for window in windows]
        ids = nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)
        mask = torch.arange(ids.shape[1]) < torch.tensor(list(map(len, rows)))[:, None]
        states = self.frozen["tokens"][ids] * self.frozen["token_scales"][ids]
        if self.training:
            states = states * (torch.rand(*ids.shape, 1) > BLANK)
        states = self._normalize(states + self.frozen["positions"][: ids.shape[1]], "norm")
        for layer in range(self.model.layers):
            heads = self._linear(states, f"{layer}.qkv").unflatten(2, (3, self.model.heads, -1))
            attended = functional.scaled_dot_product_attention(
                *heads.permute(2, 0, 3, 1, 4), mask[:, None, None], scale=1
            )
            mixed = self._linear(attended.transpose(1, 2).flatten(2), f"{layer}.out")
            states = self._normalize(states + self.dropout(mixed), f"{layer}.norm1")
            widened = functional.gelu(self._linear(states, f"{layer}.up"))
            narrowed = self._linear(widened, f"{layer}.down")
            states = self._normalize(states + self.dropout(narrowed), f"{layer}.norm2")
        logits = self.head(states)
        parts = (
            row[1 : len(all_)].split(list(map(len, window)))
            for row, all_, window in zip(logits, rows, windows, strict=True)
        )
        return torch.stack([tokens.mean(0) for part in parts for tokens in part])

    def _linear(self, states: torch.Tensor, name: str) -> torch.Tensor:
        at = self.names.index(name)
        plain = functional.linear(states, self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"])
        return plain + states @ self.a[at] @ self.b[at]

    def _normalize(self, states: torch.Tensor, name: str) -> torch.Tensor:
        weight, bias = self.frozen[f"{name}.weight"], self.frozen[f"{name}.bias"]
        return functional.layer_norm(states, weight.shape, weight, bias, self.model.epsilon)

    def export(self) -> dict[str, np.ndarray]:
        weights = {"head.weight": self.head.weight, "head.bias": self.head.bias}
        for name, a, b in zip(self.names, self.a, self.b, strict=True):
            weights |= {f"{name}.a": a, f"{name}.b": b}
        return {name: weight.detach().numpy().astype("<f2") for name, weight in weights.items()}


def varied(message: Message, others: list[Message], draw: random.Random) -> Message:
    """Joined to a task in its own language, a request teaches where it starts and ends."""
    if draw.random() < JOIN:
        alike = (one for one in draw.sample(others, 20) if one.said[0].isascii() == message.said[0].isascii())
        first, second = draw.sample([message, next(alike, others[0])], 2)
        message = message._replace(said=first.said + second.said, asks=first.asks + second.asks)
    if draw.random() < CARELESS:
        message = message._replace(said=[*message.said[:-1], message.said[-1].rstrip(".。!！")])
        return message._replace(said=[one.lower() for one in message.said])
    if draw.random() < CARELESS and message.said[-1][-1].isalnum():
        stop = "." if message.said[-1].isascii() else "。"
        return message._replace(said=[*message.said[:-1], message.said[-1] + stop])
    return message


def judge(network: Network, batch: list[Message]) -> tuple[torch.Tensor, ...]:
    """The logit of a request for each sentence, and of anything lasting and a correction for each message."""
    logits = network([one for message in batch for one in in_windows(network.model.tokens_of(message.said))])
    by_message = logits[:, 1:].split([len(message.said) for message in batch])
    return logits[:, 0], *torch.stack([one.amax(0) for one in by_message]).T


def loss_of(logits: torch.Tensor, labels: list[float]) -> torch.Tensor:
    wanted = 0.01 + 0.98 * torch.tensor(labels)
    known = ~wanted.isnan()
    total = functional.binary_cross_entropy_with_logits(logits[known], wanted[known], reduction="sum")
    return total / len(labels)


def fit(network: Network, messages: list[Message]) -> None:
    draw, tasks = random.Random(0), [one for one in messages if not one.lasts]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    steps = EPOCHS * -(-len(messages) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, steps, pct_start=0.1)
    for epoch in range(EPOCHS):
        examples = [varied(message, tasks, draw) for message in messages]
        # Batches of like length waste little on padding.
        examples.sort(key=lambda one: sum(map(len, network.model.tokens_of(one.said))) + draw.uniform(0, 8))
        batches, total = [examples[at : at + BATCH] for at in range(0, len(examples), BATCH)], 0.0
        for batch in draw.sample(batches, len(batches)):
            asks, lasts, corrects = judge(network, batch)
            loss = (
                loss_of(asks, [one for message in batch for one in message.asks])
                + loss_of(lasts, [one.lasts for one in batch]) / 2
                + loss_of(corrects, [one.corrects for one in batch]) / 2
            )
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"Epoch {epoch + 1} of {EPOCHS}: loss {total / len(batches):.3f}", flush=True)


def report(network: Network, path: Path) -> None:
    messages = read_requests(path)
    with torch.no_grad():
        highest = np.array([judge(network.eval(), [one])[0].max().sigmoid() for one in messages])
    asks = np.array([any(one.asks) for one in messages])
    passing = np.array([not one.lasts for one in messages])
    for least in (0.3, 0.5, 0.7, 0.9):
        kept, taken = (100 * (highest[group] >= least).mean() for group in (asks, passing))
        print(f"{path.name} from {least}: {kept:.1f}% of requests, {taken:.1f}% of passing messages")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--leave-out", nargs="*", type=Path, default=[])
    parser.add_argument("--out", type=Path, default=weights_path("intent"))
    given = parser.parse_args()
    if not (model := load_model()):
        sys.exit("Run `ga-memory model fetch` first.")
    torch.manual_seed(0)
    left_out = {path.name for path in given.leave_out}
    network = Network(model)
    requests = [path for path in sorted(CASES.glob("requests/*.tsv")) if path.name not in left_out]
    cases = [*map(read_requests, requests), *map(read_corrections, sorted(CASES.glob("corrections/*.tsv")))]
    fit(network, [message for messages in cases for message in messages])
    write_tensors(given.out, network.export())
    for path in given.leave_out:
        report(network, path)


if __name__ == "__main__":
    main()
