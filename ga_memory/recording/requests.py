"""Find the explicit requests to remember in a user's message.

The model tells whether a sentence asks, in whatever words. The program keeps pasted and quoted text out, and
knows the usual openings: the model can only overrule those where it is sure, and without it they decide.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ga_memory.l3_notes.grammar import OPENER, PASSING, UserSentence, sentences, typed_lines
from ga_memory.models.intent import Intent, IntentReader
from ga_memory.search.statements import telling_words

_POSSIBLE, _LIKELY, _SURE = 0.1, 0.5, 0.8
"""How sure the model must be where grammar speaks for a request, says nothing, and speaks against one."""
_UNREAD = Intent(asks=0, lasts=1, corrects=0)
# More than this is a pasted document, whose rules are not the user's.
_MAX_LINES, _MAX_BYTES = 12, 1500
_CUES = (
    *("always", "ever", "remember", "in mind", "now on", "here on", "today", "forward", "future", "forth"),
    *("forget", "time", "note", "a rule", "default", "后", "起", "开始", "记", "别忘", "永远", "绝", "千万"),
    *("任何", "无论", "始终", "一律", "统一", "总是", "每次", "禁止", "严禁", "务必"),
)
_DOCUMENT = r"#{1,6} |---|===|\||<[a-z/!]|/\*|//|[{}]|(?:from|to|subject|user|assistant|system)[:：]|.*[{};]$"
_BULLET = r"\s*(?:[-*•]|\d{1,2}[.)、]) ?"

_REMEMBER = (
    rf"^{OPENER}(?:(?:can|could|would|will) you (?:please )?|i (?:want|need"
    r"|'d like) you to |one (?:more )?thing to |always )?"
    r"(?:remember(?!,? (?:when|what|how|where|why|me|th(?:at|e) (?:time"
    r"|day|last|\w+ (?:we|i|from))|you're)\b)"
    r"|(?:keep|bear) in mind|(?:don't|do not|never) forget(?! to| the)|(?:make|take) a note"
    r"|(?:a )?note for (?:the future|later)|for future reference|make it a rule|(?:as a|new) rule)\b"
    rf"|^{OPENER}(?:一定要|要|务必|帮我|给我)?(?:记住(?!了|密码)|牢记|记着|记好|记一?下|别忘了(?=[，,：:我]))"
    r"|(?:[,，—-] ?|please )(?:remember (?:that|this)|(?:keep|bear) th(?:at|is) in mind)[.!]*$"
    # A closing clause asks too, unless its subject is somebody else.
    r"|[,，—](?:帮我|给我|[^,，我他她没不]){0,8}(?:记住|牢记|记着|记好|记一?下)[.!。！]*$"
)
# What is to be remembered is of the moment: it is under way, points at something here, or is due soon.
_OF_THE_MOMENT = (
    r"\b(?:is|are|am|i'm|we're) (?:only |still )?\w{2,}ing |\b(?:still|just|already|yet|until \d|by \w+day"
    r"|(?:i|we) (?:have to|need|asked|sent))\b|\b(?:in|after|need) th(?:is|at)\b(?! (?:pro|repo|team|mach))"
    r"|\b(?:line|step) \d|[，,下]这(?![^，,]*记|个?(?:项目|仓库))|现在|刚才|[改动]这个"
)
_FOR_GOOD = r"\b(?:always|never|every)\b|以后|永远|每"
_FROM_NOW = (
    r"(?:\bfrom (?:now|here|today|this point) on|\b(?:going|moving) forward(?! with)|\bhenceforth"
    r"|\bstarting (?:now|today)|^(?:in (?:the )?future(?!,? (?:we|i|th\w+) )|(?:for|in) (?:all )?future )"
    r"|\bin (?:the )?future[.!]*$)(?!,? (?:i'll|i'm going|it's|we need to)|[^,]* will be)"
    r"|从今|从现在起|从?下次(?:起|开始)|从现在开始(?=[，,]|.*[都别不])"
    # After a verb or a span of time, 以后 only means "after". With these particles it opens a forecast.
    rf"|(?:(?:^{OPENER}|[，,；]\s?|[你们])(?:以后|今后|往后)|(?<![完了好天年月周钟时])(?:以后|今后)(?=[都一统别不只]))"
    r"(?![再的有想]|要|我们?要|应该|[^，,]*(?:[就也都还将不]会|[不得][了到上]|只能)"
    r"|(?:(?![别改换]|不[要用再])[^，,])*了|(?:(?![都不别记])[^，,])*(?<![重需主摘纪])要)"
)
# A bare verb follows in an order. A past form, a participle or a determiner makes it a remark.
_VERB = (
    r"(?:please |ever,? )?(?!(?:mind|the|an?|so|too|on|in|at|again"
    r"|before|been|had|was|seen|saw|knew|heard|got"
    r"|happy|good|glad|nice|thought|said|did|done|made|met|went|felt|\w+[^e]ed|\w{3,}ing|\w+[^su]s)\b)[a-z]"
)
_SETTING = r"(?:(?:when(?:ever)?|if|before|after|in|for|on|unless|by) [^,]{2,80}, |(?:in|for) this \w+ )?"
_EACH_TIME = (
    r"(?:whenever|(?:every|each|any) ?time) (?:you (?!can|get|have|like|want|feel)|i (?:ask|say|send))"
)
_RULE = (
    rf"(?:^{OPENER}{_SETTING}|[;—] ?|^(?:rule|important)\W+)(?:please |(?:you|we) (?:should "
    r"|must )?(?<!you )|i(?: want|'d like) you to "
    r"|(?:can|could) you (?:please )?|make sure (?:to|you) |(?!th|it\b)[\w -]{2,40} (?:should|must) )?"
    rf"(?:always|never|(?:don't|do not) ever)(?:,[^,]+,)? {_VERB}"
    rf"|^{OPENER}i (?:always|never) (?:want|prefer) "
    rf"|^{OPENER}{_EACH_TIME}[^,]+, (?!it\b|you\b|i\b){_VERB}"
    r"|(?:永远|绝对|任何时候|任何情况下|无论何时)都?(?:不要|不许|不准|不得|别)|一律|统一[用使都按写走]|严禁|^禁止"
    rf"|(?:永远|始终|^{OPENER}总是)[都要只用使先保](?!不了)|每次.{{1,24}}?(?:必须|务必|记得|[前后时完].{{0,4}}都[要得先])"
)
# A guess, a joke, or somebody else's words.
_NOT_MEANT = (
    r"\b(?:maybe|perhaps|probably|might|kidding|lol|haha|ugh|according to|used to|no idea|myself)\b"
    r"|, (?:(?:\w+ ){1,3}(?:says|said)|right|trust me|(?:as|but) (?:we|they|my|the|this)\b.*)\W*$"
    r"|可能|也许|或许|说不定|有空|有机会|再说|开玩笑|哈哈|[，,].*帮我[修看]"
)
# A later sentence shows that the message is about the words, or takes them back.
_MENTIONED = r"what does (?:this|that|it) mean|\bjust kidding|\btranslate th|什么意思|开玩笑|翻译一下"
# After one of these, the words are somebody else's, or are material to work on.
_RELAYING = (
    r"\b(?<!i )(?<!you )(?:says?|said|wrote|reads|told (?:me|us)|here(?:'s| is| are)|the following|translate"
    r"|pretend|imagine|taught)\b|让我|(?<![我来再如话])说[：:，,过以今永q]|写[着道]|如下|翻译|假[设如装]|扮演|规定|要求"
)
# The opening was the subject of a remark, as in "Always on top is greyed out".
_REMARK = (
    r"^\W*(?:always|never|remember me)(?:(?!\b(?:that|which|who|when\w*|if|unless|before|after|until|while"
    r"|sure|what|whether|because)\b)[^,;:(—–])*?\b(?:(?:is|are|isn't|doesn't|seems|fails)\b|before(?:,|\W*$))"
)


def explicit_requests(message: str, read: IntentReader | None = None) -> list[str]:
    """Each request word for word, as a part of the message. Without `read`, grammar alone decides."""
    lower = message.lower()
    if not (read or any(cue in lower for cue in _CUES)):
        return []
    lines, said = list(typed_lines(message)), sentences(message)
    if _holds_a_paste(lines):
        return _around_a_paste(said)
    if not said or any(sentence.has(_MENTIONED) for sentence in said):
        return []
    if len(said) > 1 and _only_opens(said[0]):
        return [_with_its_list(message, lines, said)]
    intents = read([sentence.typed for sentence in said]) if read else [_UNREAD] * len(said)
    return _joined(message, _asking(said, intents))


class _Asking(NamedTuple):
    """With `has_form`, the sentence opens as requests do."""

    typed: str
    has_form: bool


def _asking(said: list[UserSentence], intents: list[Intent]) -> Iterator[_Asking]:
    in_task = False
    for sentence, intent in zip(said, intents, strict=True):
        has_form = _has_form(sentence, rules_too=not in_task)
        is_doubtful = in_task or sentence.is_question or sentence.has(PASSING)
        if has_form and max(intent) >= _POSSIBLE:
            yield _Asking(sentence.typed, has_form=True)
        elif intent.asks >= (_SURE if is_doubtful else _LIKELY) and not _is_not_meant(sentence):
            yield _Asking(sentence.typed, has_form=False)
        elif sentence.has(f"{_RELAYING}|[:：]$"):
            return
        else:  # A bare "always" after an order belongs to that task.
            in_task = in_task or (sentence.is_order and bool(telling_words(sentence.typed)))


def _joined(message: str, asking: Iterable[_Asking]) -> list[str]:
    """Two rules are two requests, while "Hang on to this. The key is in the safe." is one."""
    spans: list[tuple[int, int]] = []
    end, had_form = 0, False
    for typed, has_form in asking:
        # A sentence that runs around a code block is no one part of the message.
        if (start := message.find(typed, end)) < 0:
            continue
        goes_on = bool(spans) and not (message[end:start].strip() or (has_form and had_form))
        end, had_form = start + len(typed), has_form or (goes_on and had_form)
        spans.append((spans.pop()[0] if goes_on else start, end))
    return [message[start:end] for start, end in spans]


def _holds_a_paste(lines: list[str]) -> bool:
    if len(lines) > _MAX_LINES or sum(len(line.encode(errors="replace")) for line in lines) > _MAX_BYTES:
        return True
    return len(lines) > 1 and any(re.match(_DOCUMENT, line.lower()) for line in lines)


def _is_not_meant(sentence: UserSentence) -> bool:
    is_a_reminder = sentence.has(_REMEMBER) and sentence.has(_OF_THE_MOMENT) and not sentence.has(_FOR_GOOD)
    return is_a_reminder or sentence.has(_NOT_MEANT)


def _has_form(sentence: UserSentence, *, rules_too: bool) -> bool:
    rules = (_RULE, *[_EACH_TIME] * sentence.is_order)
    shapes = (_REMEMBER, _FROM_NOW, *rules * rules_too)
    found = next(filter(None, (re.search(shape, sentence.plain) for shape in shapes)), None)
    if not found or sentence.is_question or _is_not_meant(sentence) or sentence.has(_REMARK):
        return False
    is_for_good = found.re.pattern == _FROM_NOW and not sentence.has(r"\b(?:for|in) this (?!pro|repo)")
    if (sentence.has(PASSING) and not is_for_good) or _only_opens(sentence):
        return False
    return not re.search(_RELAYING, sentence.plain[: found.start() + 1])


def _only_opens(sentence: UserSentence) -> bool:
    """As "From now on:" or "Remember this." does, with the request in what follows."""
    rest, count = re.subn(f"{_REMEMBER}|{_FROM_NOW}", "", sentence.plain)
    filler = r"\b(?:this|these|the following|rules?|please)\b|[这以][些下个]?[几一]?[点条]?|规则"
    return bool(count) and not re.search(r"\w", re.sub(filler, "", rest))


def _with_its_list(message: str, lines: list[str], said: list[UserSentence]) -> str:
    """A list is one request, since its items may not stand alone."""
    items = lines[1:]
    count = next((at for at, item in enumerate(items) if not re.match(_BULLET, item)), len(items))
    last, start = items[count - 1] if count else said[1].typed, message.find(said[0].typed)
    return message[start : message.find(last, start) + len(last)].strip()


def _around_a_paste(said: list[UserSentence]) -> list[str]:
    """Only the opening sentence is surely the user's own, and only if it asks in so many words."""
    return [one.typed for one in said[:1] if _has_form(one, rules_too=False)]
