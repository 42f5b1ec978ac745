"""Credentials that give themselves away by what they are called: `password = ...`, `密码是...`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from ga_memory.store.sieve import places

Span = tuple[str, int, int]

_LABELS = ("pass", "pwd", "secret", "token", "key", "credential", "cookie", "sessdata")
_CHINESE_LABELS = {
    "密码": "PASSWORD",
    "密碼": "PASSWORD",
    "口令": "PASSWORD",
    "授权码": "PASSWORD",
    "密钥": "API_KEY",
    "秘钥": "API_KEY",
    "金鑰": "API_KEY",
    "私钥": "PRIVATE_KEY",
    "令牌": "TOKEN",
    "凭证": "TOKEN",
}
_VALUE = (
    r"""(?:\\{0,3}(?P<quote>["'`“‘「])(?P<quoted>[^"'`”’」\\\n]{4,2000})\\{0,3}["'`”’」]"""
    r"""|(?P<bare>[!#-&(-+\--:=?-\[\]-_a-~]{4,2000}))"""
)
_AFTER_LABEL = (
    r"(?i:words?|wd|phrase|code|s|_?(?:base|value|prod|dev|v?\d{1,2}))?"
    r"""(?:\\{0,3}["'`]\]?|\*\*)?"""
    r"(?P<sign>(?:: ?str)?[ \t]{0,20}(?::=|=>|[=:：＝])(?:\*\*)?[ \t]{0,20}"
    r"|(?: (?:for|of|to|on)(?: [\w.@'-]{1,30}){1,4}?)? (?:is(?: now)?|was"
    r"|(?:has been )?(?:set|changed) to):? "
    r"| to | ?(?:已经?|就|都|还)?(?:是|为|為|[修更]?改[成为]了?|设置?[成为]|换成)[:：]? ?"
    r"|>(?=[^<\n]{4,200}</)| (?![A-Za-z]{0,40}[\s.,])|(?<![ -~]))" + _VALUE
)
_CLOSERS = "\\\"'`]*"
_PASSWORD = r"(?:PASS(?:WORD|WD|PHRASE|CODE)|_PASS|^PASS|PWD)S?(?:_?V?\d+|_PROD|_DEV)?$"
_APP_PASSWORD = r"[a-z]{4}(?: [a-z]{4}){3}"
_SECRET_KEY = (
    r"(?:API|ACCESS|SECRET|PRIVATE|APP|AUTH|LICEN[CS]E|ENCRYPT(?:ION)?|SIGN(?:ING)?|MASTER|SUBSCRIPTION"
    r"|CLIENT|ACCOUNT|ADMIN|SERVICE|ROLE|AES|SEND)_?KEY"
)
_NOT_SECRET = (
    r"(?:PUBLIC|PUBLISHABLE|PUB|SITE|CACHE|IDEMPOTENCY|PARTITION|PRIMARY|FOREIGN|SORT|OBJECT|ITEM|SESSION(?=_?KEY)|INCHI"
    r"|PAGE|NEXT|CONTINUATION|SYNC|FILE|IMAGE|DOC|NODE|FOLDER|OBJ|WIKI|SHEET|MINUTE|[BE]OS|PAD)_?(?:KEY|TOKEN)"
    r"|BYPASS|COMPASS|KEYWORD|KEYCODE|KEYS$|TOKENS$"
)
_STAND_IN = (
    r"(?i:example|placeholder|redacted|change[_-]?(?:me|this|it)|replace[_-]?(?:me|with|this)|x{5}|[_-]x{3})"
    r"|(?<![A-Za-z])(?i:your|dummy|fake|sample|mock|insert|xxx)|(?:[_-]here|_HERE|Here)$|\.\.\.|…|\*\*\*|0{12}"
)
_REFERENCE = (
    r"^[$%@~/.#&*!-]?[{(<\[]|^\$[A-Za-z_][\w:]*$|^\$\d|^%\w+%$|^%\(?s|\$[{(]|\{\w*\}|://|^[~.]{0,2}/\w+/|^--"
)
_EXPRESSION = (
    r"^[!*&]?[A-Za-z_][\w.?:#]*[(\[{]|^[A-Za-z_]\w*(?:\??\.[A-Za-z_]+\d?)+!?$"
    r"|^[A-Za-z]+\d?(?:_[A-Za-z]+\d?)+$"
)
_ORDINARY_WORD = (
    r"(?i)pass(?:word|wd|phrase)?$|^(?:pwd|(?:my)?secret|none|null|true|false|string!?|anything|postgres|mysql|redis|admin"
    r"|root|test|user|guest|hidden|wrong|(?:in)?correct|(?:in)?valid|strong|weak|empty|blank|optional|unknown"
    r"|secure|different|similar|simple|short|always|never|still|already|really|probably|undefined|default"
    r"|required|bcrypt|argon2\w*|scrypt|sha-?\d+|md5|base64|pbkdf2|aes-?\d+|utf-?8|oauth2?)$"
)
_TEST_PASSWORD = r"(?i)(?:test|new|old|user|owner|wrong|valid)[_-]?(?:pass(?:word)?|secret)?123[!@#]*"
_PASSWORD_AFTER = {
    "://": r"""[^\s:/@"'<>]{0,100}:([^\s/"'<>]{3,200})@[\w\[]""",
    " -u ": r"""["']?[A-Za-z][\w.@-]{0,60}:(?=[A-Za-z]{0,99}[^A-Za-z\s"'])([^\s/"'<>]{6,200})""",
    "sshpass -p": r""" ?["']?([^\s"'<>]{4,200})""",
    "mysql ": r"""(?:[^\n]{0,100}? )?-p["']?([^\s"'<>]{4,200})""",
}
_HEADER = (
    r"""(?ai)(?:bearer|authorization[\\"']{0,4}[:=] ?[\\"']{0,4}(?:basic|token|bot)?)"""
    r" {0,3}([\w.~+/-]{12}(?:[\w.~+/-]|%[0-9a-f]{2})*=*)"
)


def is_stand_in(value: str) -> bool:
    """Whether the value is an example or a placeholder."""
    return re.search(_STAND_IN, value) is not None


def is_random(value: str) -> bool:
    """Whether the value has a stretch that is no word, number or name made of words."""
    return any(
        len(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", part)) >= max(4, len(part) // 5)
        and (not part.isalpha() or len(re.findall(r"[A-Z]{2}", part)) > 1)
        for part in re.findall(r"[A-Za-z0-9]{8,200}", value)
    )


def variable_name(label: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])|-", "_", label)
    return words.strip("_").lstrip("0123456789_").upper()


def labelled(text: str, lower: str) -> Iterator[Span]:
    """Values that follow a credential's name. `lower` is the text in lower case, of the same length."""
    for label in (*_LABELS, *(() if text.isascii() else _CHINESE_LABELS)):
        done = 0
        for at in places(lower if label.isascii() else text, label):
            if at >= done and (match := _after_label().match(text, at + len(label))):
                before = text[max(0, at - 40) : at]
                name = _CHINESE_LABELS.get(label) or _name(before, text[at : match.start("sign")])
                # A short value may be a query string with more labels in it. A long one is not read twice.
                done = match.end() - 200
                yield from _judged(match, name, before)


@cache
def _after_label() -> re.Pattern[str]:
    return re.compile(_AFTER_LABEL, re.ASCII)


def _name(before: str, label: str) -> str:
    head = re.split(r"\\[nrt]|[^A-Za-z0-9_-]", before)[-1]
    spaced = (
        re.search(r"(?i)(?:api|access|secret|license|app) \Z", before)
        if label.lower().startswith("key")
        else None
    )
    return variable_name((f"{spaced[0][:-1]}_" if spaced else head) + label.rstrip(_CLOSERS))


def in_addresses_and_headers(text: str, lower: str) -> Iterator[Span]:
    """Passwords in URLs and on command lines, and the values of authorization headers."""
    for literal, pattern in _PASSWORD_AFTER.items():
        for at in places(text, literal):
            match = re.compile(pattern).match(text, at + len(literal))
            if match and _is_literal(match[1]) and not re.search(_ORDINARY_WORD, match[1]):
                yield "PASSWORD", *match.span(1)
    for literal in ("bearer ", "authorization"):
        for at in places(lower, literal):
            match = re.compile(_HEADER).match(text, at)
            if match and _is_literal(match[1]) and _is_token(match[1]):
                yield "AUTH_TOKEN", *match.span(1)


def _judged(match: re.Match[str], name: str, before: str) -> Iterator[Span]:
    group = "quoted" if match["quote"] else "bare"
    value = match[group] if match["quote"] else _trimmed(match[group])
    spoken = match["sign"] in (" ", " to ")
    if not value.isascii() or "..." in match[group] or (spoken and name == "PASS"):
        return
    if not _is_literal(value) or re.search(_NOT_SECRET, name):
        return
    if not match["quote"] and re.search(_EXPRESSION, value) and not is_random(value.split("(")[0][-24:]):
        return
    secret = _is_password(value, match, before) if re.search(_PASSWORD, name) else _is_key(value, name, match)
    if secret:
        # PWD is also the shell's working folder, which a placeholder must not be mistaken for.
        yield "PASSWORD" if name == "PWD" else name, match.start(group), match.start(group) + len(value)


def _trimmed(value: str) -> str:
    """A bare value without the sentence, the call or the query string that goes on after it."""
    value = re.split(r"&(?=\w+=)", value)[0].rstrip(".:?")
    return value if "(" in value or "{" in value else value.rstrip(")]}|")


def _is_literal(value: str) -> bool:
    return not is_stand_in(value) and not re.search(_REFERENCE, value)


def _is_token(value: str) -> bool:
    return is_random(value) or re.fullmatch(r"[0-9a-fA-F-]{24,}", value) is not None


def _is_key(value: str, name: str, match: re.Match[str]) -> bool:
    if " " in value or re.search(r"\.(?:json|pem|key|txt|ya?ml|pdf|png|jpg|md|csv)$", value):
        return False
    vague = name.endswith("KEY") and not re.search(_SECRET_KEY, name)
    if vague or match["sign"] in ("", " ", " to "):
        return len(value) >= 20 and _is_token(value)
    if match["quote"] and "SECRET" in name and len(value) >= 24 and len(re.findall(r"\d\D", value)) > 3:
        return True
    mixed = match["quote"] or " " not in match["sign"] or not match["sign"].isascii()
    return len(value) >= 8 and (
        _is_token(value)
        or bool(mixed and len(value) >= 12 and re.search(r"[A-Za-z]{2}\d{3}|\d{3}[a-z]{2}", value))
    )


def _is_password(value: str, match: re.Match[str], before: str) -> bool:
    sign = match["sign"]
    label = match.string[max(0, match.start("sign") - 8) : match.start("sign")].rstrip(_CLOSERS)
    phrase = label.lower().endswith("phrase") or re.fullmatch(_APP_PASSWORD, value)
    if re.search(_ORDINARY_WORD, value) or (" " in value and not phrase):
        return False
    if match["quote"] and re.fullmatch(_TEST_PASSWORD, value):
        return False
    strong = re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#$%^&*+]\w|\w[!@#$%^&]", value)
    if not label[-1].isascii():
        return bool(strong) or len(value) >= 6 or (value.isdigit() and sign not in ("", " "))
    # "Pass" is also a verb and a test's result.
    loose = label.lower().endswith("pass") and not label.endswith("_PASS")
    if sign in (" ", " to ") or loose:
        return bool(strong) and len(value) >= 7 and not re.search(r"[-/=]|^#", value)
    if strong or value.isdigit() or match["quote"]:
        return len(value) >= 6 or (value.isdigit() and "is" in sign)
    # A bare word is a variable in code, but a value in an environment file or in "my password is ...".
    ends = re.compile(r"[.!]?(?:\s*$|\s*\n|\\n)").match(match.string, match.end())
    spoken = (
        " is" in sign and re.search(r"(?i)\b(?:my|our) ", before) and not re.search(r"(?:ed|ing)$", value)
    )
    assigned = sign == "=" and label.isupper() and len(value) >= 9
    listed = sign.strip() in (":", "：", "=") and len(value) >= 10 and value.islower() and ends
    return len(value) >= 6 and value.isalpha() and bool((spoken and ends) or assigned or listed)
