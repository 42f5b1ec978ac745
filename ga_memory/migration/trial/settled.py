"""A skill's needs as the writer of its distilled SOP settled them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import NamedTuple

from ga_memory.l3_skills.model import Needs, SkillNeeds
from ga_memory.l3_skills.provenance import Settled
from ga_memory.migration.rewrite.needs.catalog import DISTRIBUTIONS
from ga_memory.migration.rewrite.needs.evidence import folded


class Need(NamedTuple):
    """`kind` is a field of `Needs`, and `name` may be a choice, `a or b`."""

    kind: str
    name: str

    def overlaps(self, other: Need) -> bool:
        return not spellings(self.name).isdisjoint(spellings(other.name))


def spellings(name: str) -> set[str]:
    return {folded(DISTRIBUTIONS.get(one, one)) for one in name.split(" or ")}


def each_need(needs: Needs) -> list[Need]:
    """Any of the systems will do, so they are one need."""
    names = {kind.name: getattr(needs, kind.name) for kind in fields(Needs)}
    names["systems"] = [" or ".join(needs.systems)] * bool(needs.systems)
    return [Need(kind, name) for kind, listed in names.items() for name in listed]


def as_needs(listed: Iterable[Need]) -> Needs:
    needs = Needs()
    for kind, name in dict.fromkeys(listed):
        getattr(needs, kind).extend(name.split(" or ") if kind == "systems" else [name])
    return needs


def with_settled(guessed: SkillNeeds, settled: Settled) -> SkillNeeds:
    """A guess that is newer than the SOP stays required."""
    added, dismissed = each_need(settled.added), each_need(settled.dismissed)

    def kept(needs: Needs) -> list[Need]:
        return [one for one in each_need(needs) if one not in dismissed and not is_added(one)]

    def is_added(need: Need) -> bool:
        return any(one.kind == need.kind and spellings(one.name) == spellings(need.name) for one in added)

    optional = each_need(guessed.optional) + each_need(settled.optional)
    return replace(
        guessed,
        **vars(as_needs(kept(guessed) + added)),
        optional=as_needs(one for one in optional if not any(map(one.overlaps, added))),
        by_system={system: as_needs(kept(one)) for system, one in guessed.by_system.items() if kept(one)},
        installers=settled.installers | guessed.installers,
    )
