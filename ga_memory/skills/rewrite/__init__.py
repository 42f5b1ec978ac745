"""Rewrite a skill as if it had been written for GenericAgent."""

from __future__ import annotations

from collections.abc import Callable

from ga_memory.skills.model import Placement, Rewrite, Skill
from ga_memory.skills.rewrite.assemble import assemble
from ga_memory.skills.rewrite.draft import Draft
from ga_memory.skills.rewrite.limits import fits_one_read

__all__ = ["fits_one_read", "rewrite"]

# Where two steps want the same text, the earlier one has it.
STEPS: tuple[Callable[[Draft], None], ...] = ()


def rewrite(skill: Skill, placement: Placement) -> Rewrite:
    """The files to store. The same skill and placement always give the same bytes, and nothing is written."""
    draft = Draft(skill, placement)
    for step in STEPS:
        step(draft)
    return assemble(draft)
