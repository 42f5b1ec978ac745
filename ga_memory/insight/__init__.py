"""L1: the index that is always loaded."""

from collections.abc import Collection

from ga_memory.store.transaction import Transaction


def update_index(tx: Transaction, *, removed: Collection[str] = ()) -> None:
    """Bring L1 in step with L2 and L3 as planned. `removed` names files or sections whose pointers go."""
