"""Moved; goes once its importers follow."""

from ga_memory.skills.sources.git import Address as Address
from ga_memory.skills.sources.git import checkout as checkout
from ga_memory.skills.sources.git import parse_address as parse_address
