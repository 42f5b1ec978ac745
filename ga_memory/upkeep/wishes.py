"""Find the standing wishes in a user's message. Missing one is better than storing a wrong one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from ga_memory.store.text import estimate_tokens, split_lines
from ga_memory.upkeep import wish_words as words

# People type little and paste much.
MAX_MESSAGE_TOKENS = 250
MAX_MESSAGE_LINES = 12
MAX_WISH_TOKENS = 90
_MAX_CHARACTERS = 50_000
_QUOTED = (
    r"""`[^`\n]*`|"[^"]*"|“[^“”]*”|「[^「」]*」|『[^『』]*』|《[^《》]*》|‘[^‘’]*’|(?<!\w)'[^'\n]*'(?!\w)"""
)
_SENTENCE = r"\S.*?(?:(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)[.!?]+(?=\s|$)|(?<!记住)[。！？]+|$)"
_BULLET = r"\s*(?:[-*•]|\d{1,2}[.)、]) ?"
_DOCUMENT = (
    r"#{1,6} |---|===|\||<[a-z/!]|/\*|//|[{}]|\[?\d\d[\d:/-]{3}|(?:from|to|subject|dear|user|assistant"
    r"|system)[:：]|dear |.*[{};]$"
)


def find_wishes(message: str) -> list[str]:
    """Each wish word for word, as a part of the message."""
    if len(message) > _MAX_CHARACTERS or not _has_cue(message):
        return []
    lines = list(_typed_lines(message))
    typed = "\n".join(lines)
    if len(lines) > MAX_MESSAGE_LINES or estimate_tokens(typed) > MAX_MESSAGE_TOKENS or not _has_cue(typed):
        return []
    if any(_pattern(_DOCUMENT).match(line.lower()) for line in lines):
        return []
    if len(lines) > 1 and _pattern(words.LIST_OPENER).fullmatch(_blur(lines[0]).strip()):
        return _listed(lines, message)
    return _in_sentences(list(_sentences(lines)))


def _has_cue(text: str) -> bool:
    lower = text.lower()
    return any(cue in lower for cue in words.CUES)


def _typed_lines(message: str) -> Iterator[str]:
    """The lines outside code blocks and block quotes."""
    fenced = False
    for line in split_lines(message.strip(" ") if "\n" not in message else message):
        fence = (line.count("```") + line.count("~~~")) % 2 == 1
        if line.strip() and not (
            fenced or fence or line.startswith(("    ", "\t")) or line.lstrip()[0] == ">"
        ):
            yield line.rstrip()
        fenced ^= fence


def _blur(text: str) -> str:
    """Lower case with quotations blanked out, every character staying in its place."""
    lower = "".join(char.lower()[0] for char in text)
    hidden = _pattern(_QUOTED).sub(lambda quote: re.sub(r"[^\n]", "q", quote[0]), lower)
    return hidden.replace("’", "'").replace("\u00a0", " ").replace("\u3000", " ")


def _sentences(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each sentence as typed, and blurred. A line that starts in lower case may continue the one before."""
    typed = "\n".join(lines)
    blurred = _blur(typed)
    for wrap in re.finditer(r"(?<=[\w,，])\n(?!always|never|from now|remember)(?=[a-z])", typed):
        blurred = f"{blurred[: wrap.start()]} {blurred[wrap.end() :]}"
    for sentence in _pattern(f"(?m){_SENTENCE}").finditer(blurred):
        yield typed[sentence.start() : sentence.end()], " ".join(sentence[0].split())


def _listed(lines: list[str], message: str) -> list[str]:
    """A list under "From now on:" is one wish, since its items may not stand alone."""
    first, *items = lines
    count = next((at for at, item in enumerate(items) if not re.match(_BULLET, item)), len(items)) or 1
    start = message.index(first)
    wish = message[start : message.index(items[count - 1], start) + len(items[count - 1])].strip()
    return [] if _has(f"{words.QUESTION}|{words.PASSING}", _blur(wish)) else [wish]


def _in_sentences(sentences: list[tuple[str, str]]) -> list[str]:
    wishes = []
    relayed = in_task = in_change = False
    for typed, blurred in sentences:
        specifying = in_task or (in_change and _has(words.BEHAVIOUR, blurred))
        if (
            not relayed
            and _is_wish(blurred, in_task=specifying)
            and estimate_tokens(typed) <= MAX_WISH_TOKENS
        ):
            wishes.append(typed)
        elif _has(words.HANDLING, blurred):
            return []
        else:
            relayed = relayed or blurred.endswith((":", "：")) or _has(words.RELAYING, blurred)
            in_task = in_task or _has(words.TASK, blurred)
            in_change = in_change or _has(words.CHANGE, blurred)
    return wishes


def _is_wish(sentence: str, *, in_task: bool) -> bool:
    if not _has_cue(sentence) or sentence.endswith((":", "：")):
        return False
    shapes = words.EXPLICIT + (() if in_task else words.PLAIN)
    if not sentence.isascii():
        shapes += words.EXPLICIT_ZH + (() if in_task else words.PLAIN_ZH)
    if _has(words.QUESTION, sentence) or _has(words.PASSING, sentence):
        return False
    marked = _pattern(words.VERBS).sub(lambda verb: verb[0].upper(), sentence)
    match = next(filter(None, (_pattern(shape).search(marked) for shape in shapes)), None)
    if match is None:
        return False
    lead = marked[: match.start() + 1]
    return not _has(f"{words.RELAYING}|{words.HANDLING}|[:：]", lead)


def _has(source: str, text: str) -> bool:
    return _pattern(source).search(text) is not None


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)
