"""Carry a home to another machine in one file."""

from ga_memory.upkeep.backup.creating import Backup, backup
from ga_memory.upkeep.backup.restoring import RestoredHome, restore

__all__ = ["Backup", "RestoredHome", "backup", "restore"]
