"""Small weights that fit the default embedding model to two tasks. See `benchmarks/statement_training`."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from ga_memory.models.encoder import Encoder
    from ga_memory.models.tensors import Array

Task = Literal["intent", "matter"]
FITTED_TO = "ibm-granite/granite-embedding-107m-multilingual"


def weights_path(task: Task) -> Path:
    return Path(__file__).with_name(f"{task}.safetensors")


def fitted_weights(model: Encoder, task: Task) -> dict[str, Array] | None:
    """None for any other model."""
    return _read(task) if model.name == FITTED_TO else None


@cache
def _read(task: Task) -> dict[str, Array]:
    from ga_memory.models.tensors import as_float, map_tensors

    return {name: as_float(array) for name, array in map_tensors(weights_path(task)).items()}
