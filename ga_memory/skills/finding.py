"""Moved; goes once its importers follow."""

from ga_memory.skills.sources.finding import Candidate as Candidate
from ga_memory.skills.sources.finding import find_candidates as find_candidates
from ga_memory.skills.sources.finding import is_entry as is_entry
from ga_memory.skills.sources.finding import read_candidate as read_candidate
