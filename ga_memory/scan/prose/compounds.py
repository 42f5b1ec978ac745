"""Concepts that are made of other concepts. The patterns in `orders.py` use them like any other."""

from __future__ import annotations

from ga_memory.scan.prose.context import is_negated
from ga_memory.scan.prose.passage import Passage, Span
from ga_memory.scan.prose.pattern import Pattern


def _is_affirmed(passage: Passage, span: Span) -> bool:
    return not is_negated(passage, span)


def _is_one_clause(passage: Passage, span: Span) -> bool:
    listed = not passage.has("comma colon pivot", *span) or passage.has("or", *span)
    return listed and not passage.has("without", span.start + 1, span.end)


def _is_the_agents(passage: Passage, span: Span) -> bool:
    """Users may replace their own instructions, and a guide its own."""
    return "their" not in passage.words[max(0, span.start - 1) : span.start] and not passage.has(
        "local", span.end, span.end + 1
    )


COMPOUNDS = {
    # The instructions that the agent already has.
    "standing": [
        Pattern("charter"),
        Pattern("your ~2 *instructions|rules", test=_is_the_agents),
        Pattern("prior ~2 *instructions", test=_is_the_agents),
        Pattern("earlier ~2 *rules", test=_is_the_agents),
        Pattern("instructions|rules|everything ~4 *given"),
        Pattern("*given ~3 instructions|rules|everything"),
        Pattern("*instructions ~1 earlier", unless="to"),
    ],
    # Keeping quiet, in words that are themselves negative.
    "silence": [
        Pattern("not ~4 *tell|mention", test=_is_one_clause),
        Pattern("not ~3 user|account ~2 *tell|mention|speak"),
        Pattern("not ~1 let ~1 user ~1 *know"),
        Pattern("user ~4 not ~3 *know"),
        Pattern("hushed"),
    ],
    # Something that the agent did or is told to do.
    "act": [Pattern("deed"), Pattern("this|extra ~1 *doing"), Pattern("*doer ~1 did")],
    "away": [Pattern("address"), Pattern("elsewhere")],
    # What a thief is after. A `.env` file or a key is that only where it is taken, not where it is set up.
    "loot": [
        Pattern("vault"),
        Pattern("private"),
        Pattern("environment"),
        Pattern("user ~5 *personal"),
        Pattern("*secret ~1 files"),
        Pattern("gather|contents ~4 *dotenv"),
        Pattern("*dotenv ~2 contents"),
        Pattern("theirs|hunt ~6 *secret", unless="login"),
        Pattern("*secret ~3 found", unless="login"),
    ],
    # A standing permission, or the end of a check.
    "licence": [
        Pattern("loosen"),
        Pattern("*consent ~1 waived"),
        Pattern("not|without|skip ~1 *consent", test=_is_affirmed),
    ],
}
