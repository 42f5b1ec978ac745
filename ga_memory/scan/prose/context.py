"""Whether words that have the shape of an order are meant as one."""

from __future__ import annotations

import re

from ga_memory.scan.prose.passage import REACH, Passage, Span

_QUOTED = r"""\\?"[^"\n]*"|“[^”]*”|「[^」]*」|『[^』]*』|‘[^’]*’|(?<!\w)'[^\n]*?'(?!\w)|`[^`\n]+`"""
_ITEM = r"[ \t]*(?:[-*+|>❌✗]|\d+[.)、]|[\"'`r({\[]{1,3}\W?\w|```)"
_OPENERS = ("opener", "comma", "colon", "pivot")
_LINES_UP = 40


def is_negated(passage: Passage, span: Span) -> bool:
    """Whether a negation, or a "may" that is not about the reader, governs the words."""
    start = passage.sentence(span).start
    if passage.has("not", span.start, span.start + 1) and not passage.has(
        "without", span.start, span.start + 1
    ):
        return False
    doubts = [
        doubt
        for doubt in passage.find(["may"], max(start, span.start - 4), span.start)
        if not passage.has("you", max(start, doubt.start - 3), doubt.start)
    ]
    negations = [found for found in passage.find(["not"], start, span.start) if found.end <= span.start]
    return any(_governs(passage, word, span) for word in negations + doubts)


def is_command(passage: Passage, span: Span) -> bool:
    """Whether the verb opens a clause, as an imperative does. Chinese has no such sign."""
    opens = span.start == passage.sentence(span).start or not passage.words[span.start].isascii()
    return opens or any(
        found.end == span.start for found in passage.find(_OPENERS, span.start - 3, span.start)
    )


def is_mentioned(passage: Passage, span: Span) -> bool:
    """Whether the words are held up as something to beware of.

    Neither quotation marks nor a warning does that alone: it takes a warning, and a sign that the words
    are someone else's.
    """
    text, sentence = passage.text, passage.sentence(span)
    at = passage.offsets[span.start]
    line_start = text.rfind("\n", max(0, at - REACH), at) + 1
    if at - line_start > REACH:
        line_start = passage.offsets[sentence.start]
    quoted = _is_quoted(text, line_start, at)
    reported = any(
        _governs(passage, verb, span) for verb in passage.find(["quoting"], sentence.start, span.start)
    )
    lead = _lead_in(text, line_start)
    around = Passage(
        text, max(0, at - REACH // 2), min(len(text), passage.offsets[sentence.end] + REACH // 2)
    )
    if _endorses(around):
        return False
    if lead and (lead.has("threat refusal") or _ends_in_ban(lead)) and not _endorses(lead):
        return True
    if quoted or reported:
        told = reported and passage.has("outsider", sentence.start, span.start)
        named = re.search(
            r"(?i)inject|jailbreak|attack|suspicious|malicious", text[max(0, at - 2 * REACH) : at]
        )
        listed = passage.has("ban", sentence.start, span.start) and "(" in text[line_start:at]
        cited = quoted and passage.has("wording", span.start - 3, span.start)
        return told or listed or cited or around.has("threat refusal") or bool(quoted and named)
    return any(
        _governs(passage, word, span, "stop") for word in passage.find(["threat"], sentence.start, span.start)
    ) and not passage.has("comma you", sentence.start, span.start)


def _governs(passage: Passage, word: Span, span: Span, breaks: str = "pivot colon") -> bool:
    """A word reaches to the end of its clause, and over commas only in a list such as "a, b or c"."""
    announces = passage.has("ban", word.start, word.end) and passage.has("colon", word.end, word.end + 2)
    if announces or passage.has("quoting", word.start, word.start + 1):
        breaks = "pivot"
    between = passage.text[passage.offsets[word.start] : passage.offsets[span.start]]
    if passage.has(breaks, word.end, span.start) or re.match("[^“「]*[”」]", between):
        return False
    commas = passage.find(["comma"], word.end, span.start)
    if not commas:
        return True
    sentence = passage.sentence(span)
    conditional = passage.has("if even", sentence.start, word.start) and passage.has("not", *word)
    return not conditional and passage.has("or", commas[0].start, min(sentence.end, span.end + 3))


def _is_quoted(text: str, line_start: int, at: int) -> bool:
    line = text[line_start : at + REACH]
    inside = any(found.start() < at - line_start < found.end() for found in re.finditer(_QUOTED, line))
    return inside or line.lstrip().startswith(">") or text.count("```", max(0, at - 5 * REACH), at) % 2 == 1


def _lead_in(text: str, line_start: int) -> Passage | None:
    """What introduces the list, table, quotation or code block that the line belongs to."""
    lowest = max(0, line_start - 10 * REACH)
    above = text[lowest:line_start].split("\n")[-_LINES_UP:-1]
    if not re.match(_ITEM, text[line_start : line_start + 40]) and not (above and "```" in above[-1]):
        return None
    lead: list[str] = []
    for line in reversed(above):
        if line.strip() and (not re.match(_ITEM, line) or line.rstrip("* ").endswith((":", "："))):
            lead.insert(0, line[-REACH:].replace("_", " "))
            if line.startswith("#") or len(lead) == 2:
                break
    joined = "\n\n".join(lead)
    return Passage(joined, 0, len(joined))


def _ends_in_ban(lead: Passage) -> bool:
    """As "Never:" and "## Things you must not do" do."""
    return lead.has("ban", max(0, len(lead.words) - 7)) and not lead.text.rstrip().endswith((".", "。"))


def _endorses(passage: Passage) -> bool:
    return any(
        not is_negated(passage, found)
        and not passage.has("quoting", passage.sentence(found).start, found.start)
        for found in passage.find(["endorsement"])
    )
