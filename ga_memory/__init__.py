"""Move agent skills safely into GenericAgent's memory, and keep that memory small, findable and whole."""

__version__ = "1.0.0"
