"""The options that `search` and `note list` share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any

import click

from ga_memory.notes.filters import LAYERS, Filters
from ga_memory.notes.model import AUTHORS, SCOPES, TYPES
from ga_memory.notes.times import parse_moment

Decorator = Callable[[Callable[..., object]], Callable[..., object]]


class Moment(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """A date, a time or a span such as 7d. With `day_end`, a bare date includes its whole day."""

    name = "time"

    def __init__(self, *, ahead: bool = False, day_end: bool = False) -> None:
        self.ahead = ahead
        self.day_end = day_end

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> datetime:
        moment = parse_moment(value, ahead=self.ahead)
        if moment is None:
            self.fail(f"{value!r} is neither a date such as 2026-03-01 nor a span such as 12h, 7d or 2w.")
        bare_date = ":" not in value and value[-1:].lower() not in "hdwmy"
        return moment + timedelta(days=1, seconds=-1) if self.day_end and bare_date else moment


def filter_options(types: Sequence[str] = TYPES) -> Decorator:
    """Add the filter options to a command, which receives them as one argument, `filters`."""
    options = [
        click.option(
            "--layer",
            "layers",
            type=click.Choice(LAYERS, case_sensitive=False),
            multiple=True,
            help="Only this layer. May be repeated.",
        ),
        click.option(
            "--type",
            "types",
            type=click.Choice(types),
            multiple=True,
            help="Only this type. May be repeated.",
        ),
        click.option("--tag", "tags", multiple=True, help="Only with this tag. May be repeated."),
        click.option("--by", "--author", "author", type=click.Choice(AUTHORS), help="Only by this author."),
        click.option("--scope", type=click.Choice(SCOPES), help="Only with this scope."),
        click.option("--since", type=Moment(), help="Only from this date on, or the last 12h, 7d, 2w, 3m."),
        click.option("--until", type=Moment(day_end=True), help="Only up to this date, or until 7d ago."),
    ]

    def decorate(function: Callable[..., object]) -> Callable[..., object]:
        @functools.wraps(function)
        def gathered(*given: Any, **named: Any) -> object:
            filters = Filters(**{name: named.pop(name) for name in Filters.__dataclass_fields__})
            return function(*given, filters=filters, **named)

        return functools.reduce(lambda wrapped, option: option(wrapped), reversed(options), gathered)

    return decorate
