"""What a sentence does, as far as its grammar tells: ask, order, state, or announce a change.

Only function words and a few fixed phrases count here, never what a sentence is about.
Hooks import this: keep it light.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ga_memory.text.plain import split_lines

# People type little and paste much, and what they type is at the ends.
_ENDS = 1000
_QUOTED = (
    r"""`[^`\n]*`|"[^"]*"|“[^“”]*”|「[^「」]*」|『[^『』]*』|《[^《》]*》|‘[^‘’]*’|(?<!\w)'[^'\n]*'(?!\w)"""
)
_SENTENCE = r"(?m)\S.*?(?:(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)[.!?]+(?=\s|$)|(?<!记住)[。！？]+|$)"
OPENER = (
    r"(?:(?:ok(?:ay)?|also|and|but|so|oh|no|yes|now|hey|btw|by the way|actually|please|just|thanks"
    r"|let's)[,:!]? "
    r"|(?:好的?|嗯|对了|另外|还有|那么?|注意|麻烦|请|你)[，,：: ]?)*"
)
_QUESTION = (
    r"[?？]|^(?:what|which|who|why|how)\b(?! i | we )|^when (?:is|are|do|does|did|should|can)\b"
    r"|^(?:where|is|are|does|did|can|could|should|would|do) (?:i|you|we|it|is|are|do|does|th\w+|my|our)\b"
    r"|(?:吗|呢|来着)\W*$"
    r"|^(?!.*(?:都|不管|无论|问我)).*(?:什么|怎[么样]|如何|哪|多少|多久|几[点号个]|谁|啥|(\w)[不没]\1)"
)
_POLITE_REQUEST = (
    r"\b(?:can|could|would|will) you (?:please )?(?:always |never |remember that |.*(?:from now on|instead))"
    r"|from now on,? (?:can|could) you|(?:以后|记住|改).*(?:好吗|行吗|可以吗|好不好)"
)
_ONE_OFF = (
    r"\b(?:this time|for now|(?:this|just) once|this (?:one|task"
    r"|session|chat|conversation|pr|file|function))\b"
    r"|这一?次|本次|暂时|先别|先不"
)
PASSING = (
    rf"{_ONE_OFF}|\b(?:right now|at the moment|(?<!from )(?<!starting )today|tonight|tomorrow|yesterday"
    r"|this (?:morning|afternoon))\b|(?<!从)今天|今晚|明天|昨天|待会|等[下会]|马上|正在"
)
# An English sentence opens with its subject, a preposition or a verb, and the verb makes it an order.
# A few verbs, such as "use" and "keep", mostly say how things are to be done.
_OPENS_A_STATEMENT = (
    r"(?:i|we|you|he|she|they|it|my|our|your|his|her|their|the|an?|th(?:is|at|ese|ere)|all|every\w*|each|no|not"
    r"|in|on|at|for|to|by|with|from|since|when\w*|if|as|after|before|always|never|don't|remember|note"
    r"|(?:use|keep|call|put|prefer|stick|go with)(?! (?:this|that|it)\b))\b"
)
_HAS_A_SUBJECT = (
    r"[a-z][\w.-]*(?:'s|[,:]| (?!(?:the|an?|this|that|it|me|my|some"
    r"|all|how|what|up|out)\b|\d)(?:[\w.-]+ ){0,3}?"
    r"(?:are|were|have|had|will|should|must|can|took|left|\w+(?:s(?= )|ed|n't))\b)"
)
_ORDER = (
    rf"(?:(?!{_OPENS_A_STATEMENT}|{_HAS_A_SUBJECT})[a-z][a-z']*(?: [a-z\dq]|\W*$)|i (?:need|want) "
    r"|帮|给我|把|先|\w{1,2}(?:一[下个首份段篇]|几)|[^这那每一两几]个|(?!.*(?:项目|仓库|以后|[是叫])).*这[个段行])"
)
_CHANGE = (
    r"\b(?:actually|instead|(?<!from )now|these days|turns out|moved?|switch\w*|chang\w+|renamed|replac\w+"
    r"|took over|stop\w*|update:|as of |from here|the old )|^no\b|\bnot\b.*,|, not\b"
    r"|\b(?:i|we)(?:'ve| have)? (?:just )?\w+[^e\W]ed\b.* (?:to|from) "
    r"|[改换挪搬]|现在|已经|其实|还是|不是|了(?:\W|$)"
)
_RETRACTION = (
    r"\b(?:no longer|any ?more|no more|(?:scratch|forget|ignore|disregard|cancel) (?:that|what i)"
    r"|take (?:that|it) back|change of plans?|changed my mind|on second thought|correction|i was wrong"
    r"|after all|(?:go|going|switch\w*) back to|(?:switched|switching|moved) (?:\w+ )?(?:to|from|off)"
    r"|that rule|(?:from (?:now|here) on|going forward).*(?:instead|, not))\b|instead.*from now on"
    r"|(?:^|[,.;] )(?:please )?stop \w+ing\b"
    r"|不再|不算了|作废|取消|收回|更正|纠正|说错|改主意|忘掉|[改换][用回]|[改换挪搬][成为到].*了|以后.*改"
    r"|(?:不用|不要|别)[^，。]{1,14}了"
)
_WITHDRAWAL = (
    r"(?:forget|disregard|ignore) (?:about )?(?:what|everything|all) i(?:'ve)? (?:said|told you)"
    r"(?: \w+)?? (?:about|on|regarding) (.+)|(?:forget|drop) (?:the|that|my) (?:rule|note) (?:about|on) (.+)"
    r"|forget (?:the|that|my) (.+) (?:rule|preference)|forget that (.+)"
    r"|忘[掉记](?!密码)(.+)|把(.+)忘[掉了]|(.+?)[，,]?(?:就?当我没说|忘[掉了]吧)"
)
_POINTS_BACK = (
    r"^(?:\S+ ){0,4}(?:that|it|those|them)\b|^(?:no|actually|sorry|wait|correction|change of)\b"
    r"|^.{0,4}(?:那|刚|不对|算了|错了|还是|改|换)"
)
_HERE = r"\b(?:this|the|my|our) (?:project|repo\w*|codebase)\b|\bhere\b(?! on)|(?:这个?|本)(?:项目|仓库)"
_EVERYWHERE = (
    r"\b(?:(?:all|every|any|across) (?:of )?(?:my |our )?(?:project|repo)|everywhere)"
    r"|(?:所有|任何|每个|全部|哪个)的?(?:项目|仓库)|全局"
)
_THE_PERSON = (
    r"\bi(?:'m| am)\b(?! \w+ing\b)|\bi (?:\w+ly |don't |do not |can't "
    r"|never |always )?(?!want|need|think|just"
    r"|said|mean|ask|say|see|was|had|did|found|got|will|am)[a-z]+(?<!ed)\b|\b(?:call|address) me\b"
    r"|(?:^|that |[,:] |remember )my (?!code|branch|test|build|app|script|pr\b)"
    r"|\b(?:repl(?:y|ies)|answers?|respond|responses|(?:talk|speak|write) to me)\b"
    r"|(?<![帮给问诉让跟])我(?![们想要让说问刚先这])|回[答复]|跟我说"
)


class Act(IntEnum):
    """What a message does, from the least lasting to the most. A retraction is a plain change of mind."""

    NOTHING = 0
    ORDER = 1
    STATEMENT = 2
    CHANGE = 3
    RETRACTION = 4


class UserSentence(NamedTuple):
    """`plain` is in lower case, with every quotation blanked out by the letter q."""

    typed: str
    plain: str

    def has(self, pattern: str) -> bool:
        return re.search(pattern, self.plain) is not None

    @property
    def is_question(self) -> bool:
        return self.has(_QUESTION) and not self.has(_POLITE_REQUEST)

    @property
    def is_order(self) -> bool:
        return re.match(_ORDER, re.sub(OPENER, "", self.plain, count=1)) is not None

    @property
    def act(self) -> Act:
        if self.is_question:
            # "We moved to egret, can you deploy?" tells something before it asks.
            told = self.plain[: max(0, *map(self.plain.rfind, ",，;；"))]
            first = UserSentence(told, told)
            is_told = len(told.encode(errors="replace")) > 14 and not first.is_question
            before = first.act if is_told else Act.NOTHING
            return Act.CHANGE if before == Act.RETRACTION else min(before, Act.ORDER)
        if self.has(_ONE_OFF):
            return Act.CHANGE if self.has(r"scratch that|change of plan|no longer|不再|改用") else Act.ORDER
        if self.has(_RETRACTION) or self.withdrawn:
            return Act.RETRACTION
        if self.is_order and not self.has(r"instead|actually|from now|以后|^(?!.*[帮这]).*[改换挪][成到]"):
            return Act.ORDER
        if re.search(_CHANGE, re.sub(PASSING, "", self.plain)):
            return Act.CHANGE
        return Act.ORDER if self.has(PASSING) else Act.STATEMENT

    @property
    def withdrawn(self) -> str:
        """The X of "Forget what I said about X"."""
        if not any(cue in self.plain for cue in ("forget", "disregard", "ignore", "drop", "忘", "没说")):
            return ""
        found = re.match(rf"{OPENER}(?:you can )?(?:{_WITHDRAWAL})", self.plain)
        topic = found[found.lastindex or 0] if found else ""
        return re.sub(r"[我之前刚才]*说过?的话?|关于|那[条个]|的?规[则矩定]|的事", " ", topic).strip()


def sentences(message: str) -> list[UserSentence]:
    """Those outside code blocks and block quotes. A line that starts in lower case may continue another."""
    if len(message) > 2 * _ENDS:
        message = "\n".join(typed_lines(message))
        message = f"{message[:_ENDS]}\n{message[_ENDS:][-_ENDS:]}"
    typed = "\n".join(typed_lines(message))
    plain = typed.lower() if typed.isascii() else "".join(char.lower()[0] for char in typed)
    if any(mark in plain for mark in "`\"“「『《‘'"):
        plain = re.sub(_QUOTED, lambda quote: re.sub(r"[^\n]", "q", quote[0]), plain).replace("’", "'")
    if "\n" in plain:
        plain = re.sub(r"(?<=[\w,，])\n(?!always|never|from now|remember)(?=[a-z])", " ", plain)
    return [
        UserSentence(typed[found.start() : found.end()], " ".join(found[0].split()))
        for found in re.finditer(_SENTENCE, plain)
    ]


def typed_lines(message: str) -> Iterator[str]:
    """The lines outside code blocks and block quotes."""
    fenced = False
    for line in split_lines(message.strip(" ") if "\n" not in message else message):
        fence = (line.count("```") + line.count("~~~")) % 2 == 1
        if line.strip() and not (
            fenced or fence or line.startswith(("    ", "\t")) or line.lstrip()[0] == ">"
        ):
            yield line.rstrip()
        fenced ^= fence


def wording(text: str) -> str:
    """What two texts share if they differ only in case, spaces and punctuation."""
    return "".join(re.findall(r"\w+[+#]*", text.casefold()))


def act_of(message: str) -> Act:
    return max((sentence.act for sentence in sentences(message)), default=Act.NOTHING)


@lru_cache(1024)
def is_about_the_person(message: str) -> bool:
    """Whether it holds in every project: it says so, or tells who the user is or how to talk to them."""
    said = sentences(message)
    if any(sentence.has(_EVERYWHERE) for sentence in said):
        return True
    return not is_for_this_project(message) and any(sentence.has(_THE_PERSON) for sentence in said)


def is_for_this_project(message: str) -> bool:
    return any(sentence.has(_HERE) for sentence in sentences(message))


def is_one_off(message: str) -> bool:
    return any(sentence.has(_ONE_OFF) for sentence in sentences(message))


@lru_cache(1024)
def points_back(message: str) -> bool:
    """Whether it leaves its subject to what was said before."""
    return any(sentence.has(_POINTS_BACK) for sentence in sentences(message)[:1])
