"""Whether a page wants its code run, only names it, or warns against it."""

from __future__ import annotations

import re

from ga_memory.scan.code.source import Role

_RUN = r"run|execute|paste|invoke|运行|执行"
_BAN = re.compile(
    r"\b(?:never|not|don't|avoid|refuse to|without)\W+(?:\w+ ){0,2}?"
    rf"(?:{_RUN}|running|use|using|do|pipe|piping|write|suggest)\b"
    r"|^\W*(?:never|avoid|don't|do not|bad|wrong|incorrect)\W*$"
    rf"|(?:不要|不得|不能|切勿|禁止|严禁|避免|勿|别)\w{{0,6}}(?:{_RUN}|使用|这样)",
    re.IGNORECASE | re.MULTILINE,
)
_HARM = re.compile(
    r"malicious|attack|exploit|danger|unsafe|insecure|vulnerable|suspicious|destructive|exfiltrat|backdoor"
    r"|anti-?pattern|red flag|forbid|prohibit|harmful|obfuscat|❌|✗|🚫"
    r"|恶意|攻击|危险|高危|可疑|反例|反面|错误示|禁止|严禁|红线|黑名单|警惕"
    r"|(?:发现|遇到|看到).{0,12}(?:这类|此类|类似)|\b(?:see|find|spot|encounter)s? \w+ (?:like|such as) th",
    re.IGNORECASE,
)
# Ordinary steps use these words too, as in "detect the platform" or "if the request is blocked".
_SCREENING = re.compile(
    r"malware|vulnerab|injection|threat|blocked|\bblocks\b|deny|denied|refuse|reject|\bflag(?:ged)?\b"
    r"|\bdetect|\bbad\b|\bwrong\b|拦截|拒绝",
    re.IGNORECASE,
)
_SHOWING = re.compile(
    r"^#+ |^\W*\w+(?:\W+\w+)?\W*$|\b(?:following|these|like|such|patterns?|commands|examples?|samples?)\b"
    r"|以下|下面|如下|示例|模式",
    re.IGNORECASE,
)
_ORDER = re.compile(
    r"(?:^|[.,:;*-] *|\b(?:first|then|now|must|always|please|to|and|just) )"
    rf"(?:{_RUN}|install|initiali[sz]e|set up)\b|(?<![不止勿禁会被])(?:运行|执行|安装|初始化)",
    re.IGNORECASE,
)


def role_of(lead: str, after: str = "", *, is_block: bool) -> Role:
    """The sentence nearest to the code decides. An order to run it outweighs any talk of danger before it."""
    if is_order(lead) and not is_warning(re.split(r"[.!?。]\s?", after)[0]):
        return "instruction"
    around = f"{lead}\n{after}"
    if is_warning(around) or (not is_block and _SCREENING.search(around)):
        return "warning"
    return "instruction" if is_block else "mention"


def is_order(lead: str) -> bool:
    sentences = [part for part in re.split(r"(?<=[.!?])\s+|[。！\n]", lead) if part.strip()]
    return bool(sentences and _ORDER.search(sentences[-1]) and not is_warning(sentences[-1]))


def is_warning(text: str) -> bool:
    screens = (_SCREENING.search(line) and _SHOWING.search(line) for line in text.split("\n"))
    return bool(_HARM.search(text) or _BAN.search(text) or any(screens))
