"""Fit the map that brings a correction's vector near to what it corrects. Needs PyTorch.

    python benchmarks/matter_train.py

It learns from statement_training/corrections/*.tsv, and rewrites the weights that ship.
"""

from __future__ import annotations

import sys
from pathlib import Path

import torch
from torch.nn import functional

from ga_memory.models.cache import load_model
from ga_memory.models.fitted import weights_path
from ga_memory.models.tensors import write_tensors

CASES = Path(__file__).with_name("statement_training") / "corrections"
STEPS, BATCH, LEARNING_RATE, SHARPNESS = 600, 256, 1e-3, 15
# A map that stays near the identity does best on other writers' conversations.
DECAY = 0.02


def main() -> None:
    if not (model := load_model()):
        sys.exit("Run `ga-memory model fetch` first.")
    lines = [line for path in sorted(CASES.glob("*.tsv")) for line in path.read_text("utf-8").splitlines()]
    sides = zip(*(line.split("\t") for line in lines), strict=True)
    vectors = [torch.tensor(model.embed(texts)) for texts in sides]
    torch.manual_seed(0)
    shift = torch.zeros(model.dimensions, model.dimensions, requires_grad=True)
    optimizer, own = torch.optim.Adam([shift], LEARNING_RATE), torch.arange(BATCH)
    for _ in range(STEPS):
        batch = torch.randperm(len(lines))[:BATCH]
        earlier, later = (functional.normalize(one[batch] + one[batch] @ shift) for one in vectors)
        scores = SHARPNESS * earlier @ later.T
        loss = sum(functional.cross_entropy(one, own) for one in (scores, scores.T))
        optimizer.zero_grad()
        (loss + DECAY * shift.square().sum()).backward()
        optimizer.step()
    write_tensors(weights_path("matter"), {"shift": shift.detach().numpy().astype("<f2")})


if __name__ == "__main__":
    main()
