"""The days that a query names, such as `in May 2023`, `2023年5月7日` or `last week`."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from ga_memory.search.terms import fold

_DAY = 86400
_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_DAYS_BACK = {
    ("today", "今天"): (0, 1),
    ("前天",): (2, 1),
    ("yesterday", "昨天"): (1, 1),
    ("last week", "上周", "上星期"): (14, 14),
    ("last month", "上个月", "上月"): (61, 54),
}
_YEARS_BACK = 30


class Period(NamedTuple):
    """Seconds since 1970. `weight` is lower for a whole year, which says little."""

    start: float
    end: float
    weight: float = 1.0

    def fit(self, time: float) -> float:
        # What happened on a day is often told of in the days after it.
        return self.weight * (1 if self.start <= time < self.end else 0.6 * (self.end <= time < self.told_by))

    @property
    def told_by(self) -> float:
        return self.end + 8 * _DAY


def named_periods(query: str) -> list[Period]:
    """One period, or one in each recent year if the query names a month without its year."""
    text = fold(query)
    today = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    year, month, day = _date(text)
    if year or month:
        years = [year] if year else range(today.year - _YEARS_BACK, today.year + 1)
        return [period for year in years if (period := _period(year, month, day))]
    for words, (back, length) in _DAYS_BACK.items():
        if any(word in text for word in words):
            start = (today - timedelta(days=back)).timestamp()
            return [Period(start, start + length * _DAY)]
    return []


def _date(text: str) -> tuple[int, int, int]:
    """Year, month and day, with 0 for each that is not named."""
    has_digit = any(map(str.isdigit, text))
    if has_digit and (
        found := re.search(r"(?a)(?<!\d)(\d{4}) ?[-/年] ?(\d\d?)(?: ?[-/月] ?(\d\d?))?(?!\d)", text)
    ):
        return int(found[1]), int(found[2]), int(found[3] or 0)
    if "月" in text and (found := re.search(r"(?a)(?<!\d)(\d\d?) ?月(?: ?(\d\d?) ?[日号])?", text)):
        return 0, int(found[1]), int(found[2] or 0)
    words = re.findall("[0-9a-z]+", text)
    year = next((int(word) for word in words if len(word) == 4 and word.isdigit() and word[:2] == "20"), 0)
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        month = next((number for number, name in enumerate(_MONTHS, 1) if word in (name, name[:3])), 0)
        numbered = before[:1].isdigit() or after[:1].isdigit()
        if month and (numbered or len(word) > 3 or before in ("in", "of")):
            return year, month, _day(before) or _day(after)
    return year, 0, 0


def _day(word: str) -> int:
    digits = word.rstrip("stndrh")
    return int(digits) if digits.isdigit() and len(digits) <= 2 else 0


def _period(year: int, month: int, day: int) -> Period | None:
    try:
        start = datetime(year, month or 1, day or 1).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
    return Period(start, start + _DAY * (1 if day else 31 if month else 365), 1.0 if month else 0.5)
