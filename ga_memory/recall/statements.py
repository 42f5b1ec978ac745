"""The user's own earlier statements that bear on a request, each with what may outdate it."""

from __future__ import annotations

import math
from collections.abc import Collection

from ga_memory.l3_notes.grammar import Act, wording
from ga_memory.recall.revisions import Revisions, newest_first
from ga_memory.search.statements import StatementIndex, UserStatement, telling_words

_RELEVANT, _RELEVANT_BY_WORDS = 0.3, 0.22
"""Among a few dozen statements. Chance likeness grows with their number, and the threshold with it."""
_PER_DOUBLING, _FEW = 0.022, 40
_ONE_OFF = 0.25
"""How much more relevant an order must be, since most orders were for their moment only."""
_DOUBTFUL, _LASTING = 0.1, 0.5
"""How much more relevant any other turn must be, if the model thinks it less likely than this to last."""
_BEHIND_THE_BEST = 0.12
_MAX_CANDIDATES = 3


def recall_statements(
    revisions: Revisions, request: str, triggered: Collection[str], room: int
) -> list[UserStatement]:
    """Newest first. The notes that are `triggered` come in any case, and the best note may exceed `room`."""
    index = revisions.statements
    if not (size := index.size()):
        return []
    chance = _PER_DOUBLING * math.log2(max(size / _FEW, 1))
    asked = wording(request[:4000])
    margins = [
        (relevance - chance * by_meaning - _threshold(index, statement, by_meaning), statement)
        for relevance, by_meaning, statement in (index.bearing_on(request) if telling_words(request) else ())
    ]
    relevant = [
        (margin, statement)
        for margin, statement in sorted(margins, key=lambda entry: -entry[0])
        if margin >= 0 and (statement.note or wording(statement.text) not in asked)  # Else it is an echo.
        if telling_words(statement.text) and revisions.holds_here(statement)
    ]
    forced = [note for note in index.notes.values() if note.note in triggered]
    shown: dict[str, UserStatement] = {}
    least, taken = 0.0, 0
    for margin, statement in [*((math.inf, note) for note in forced), *relevant]:
        if margin < least or taken == _MAX_CANDIDATES:
            break
        said = revisions.with_revisions(statement, request)
        said = [one for one in said if one.note or wording(one.text) not in asked]
        # Where a turn and its revisions are too many, the newest do.
        group = {wording(one.text): one for one in reversed(said if statement.note else said[:room])}
        if group and (not shown or len(shown | group) <= room):
            shown, taken = group | shown | {k: one for k, one in group.items() if one.in_doubt}, taken + 1
            least = least or (margin - _BEHIND_THE_BEST if margin < math.inf else 0)
    return newest_first(list(shown.values()))


def _threshold(index: StatementIndex, statement: UserStatement, by_meaning: bool) -> float:
    least = _RELEVANT if by_meaning else _RELEVANT_BY_WORDS
    act, *chances = index.reading(statement)
    if act == Act.ORDER:
        return least + _ONE_OFF
    is_doubtful = not statement.note and all(one is not None and one < _LASTING for one in chances)
    return least + _DOUBTFUL * is_doubtful
