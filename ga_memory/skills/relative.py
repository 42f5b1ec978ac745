"""Moved; goes once its importers follow."""

from ga_memory.skills.rewrite.wording import said as said
