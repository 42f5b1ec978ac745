"""Credentials that are known by their label: `password = ...`, `密码是...`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ga_memory.secrets.values import (
    ORDINARY_WORD,
    TEXTBOOK,
    Span,
    compiled,
    is_literal,
    is_long_token,
    is_ordinary_word,
    is_random,
    is_token,
)
from ga_memory.text.prefilter import places

# The last three are sign-in cookies of Bilibili and Baidu, which scripts keep under these names.
_LABELS = ("pass", "pwd", "secret", "token", "key", "credential", "cookie", "sessdata", "bili_jct", "bduss")
# The last letter of AK or SK, as Chinese clouds call the halves of a key pair.
_SHORT_LABEL = r"k(?<=[as]k)(?<![a-z0-9]..)(?![a-z0-9])"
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
    r"""(?:(?:[rb]|\\{0,3})(?P<quote>["'`“‘「])(?P<quoted>[^"'`”’」\\\n]{4,2000})\\{0,3}["'`”’」]"""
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
# Any other punctuation between a label and a long value: a call, a default, a table's bar, a type.
_NEAR_LABEL = (
    r"(?i:words?|s)?(?P<sign>(?:[ \t\"'`*|?,:=()\[\]]|(?<=[(\[])\r?\n|</key>\s*<string>"
    r"""|\b(?:string|or)\b|\b[rb](?=["'])){1,40})(?P<value>[\w+/%=!@#$^-][\w+/%=!@#$^.-]{7,2000})(?![\w(])"""
)
_COOKIE = r"""[\w.-]{1,80}=[^\s;"'`\\=]{0,4000}(?:=[^\s;"'`\\=]{0,200}){0,6}"""
_COOKIES = rf"""(?i)s?[\\"'\]]{{0,4}} ?[:=] ?[\\"']{{0,4}}((?:{_COOKIE}; ?){{1,80}}{_COOKIE})"""
# In a property list, <key> holds the name of the value that follows.
_PLIST_VALUE = r"</key>\s*<(?:string|true|false|dict|array|integer|real|date|data)\b"
_CLOSERS = "\\\"'`]*"
_PASSWORD = r"(?:PASS(?:WORD|WD|PHRASE|CODE)|_PASS|^PASS|PWD)S?(?:_?V?\d+|_PROD|_DEV)?$"
_FILE_NAME = r"\.(?:json|pem|key|txt|ya?ml|pdf|png|jpg|md|csv)$"
_APP_PASSWORD = r"[a-z]{4}(?: [a-z]{4}){3}"
_SECRET_KEY = (
    r"(?:API|ACCESS|SECRET|PRIVATE|APP|AUTH|LICEN[CS]E|ENCRYPT(?:ION)?|SIGN(?:ING)?|MASTER|SUBSCRIPTION"
    r"|CLIENT|ACCOUNT|ADMIN|SERVICE|ROLE|AES|SEND)_?KEY"
)
_NOT_SECRET = (
    r"(?:PUBLIC|PUBLISHABLE|PUB|SITE|CACHE|IDEMPOTENCY|PARTITION|PRIMARY|FOREIGN|SORT|OBJECT|ITEM|SESSION(?=_?KEY)|INCHI"
    r"|PAGE|NEXT|CONTINUATION|SYNC|FILE|IMAGE|DOC|NODE|FOLDER|OBJ|WIKI|XSEC|SHEET|MINUTE"
    r"|[BE]OS|PAD)_?(?:KEY|TOKEN)"
    r"|BYPASS|COMPASS|KEYWORD|KEYCODE|KEYS$|TOKENS$"
)
_CALL = r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*\.[a-z][A-Za-z_]+\("
_EXPRESSION = (
    r"^[!*&]?[A-Za-z_][\w.?:#]*[(\[{]|^[A-Za-z_]\w*(?:\??\.[A-Za-z_]+\d?)+!?$"
    r"|^[A-Za-z]+\d?(?:_[A-Za-z]+\d?)+$"
)
_STATED = "is|was|set|changed|[是为為成]"
_HEADER = (
    r"""(?ai)(?:bearer(?: ?[:=] ?["']?)?|authorization[\\"']{0,4}[:=] ?[\\"']{0,4}(?:basic|token|bot)?)"""
    r" {0,3}((?:[\w.~+/-]|%[0-9a-f]{2}){12,}=*)"
)


def variable_name(label: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])|-", "_", label)
    return words.strip("_").lstrip("0123456789_").upper()


def labelled(text: str, lower: str) -> Iterator[Span]:
    """Values that follow a credential's name. `lower` is the text in lower case, of the same length."""
    for label in (*_LABELS, *(() if text.isascii() else _CHINESE_LABELS)):
        yield from _after(text, places(lower if label.isascii() else text, label), label)
    yield from _after(text, (end.start() - 1 for end in re.finditer(_SHORT_LABEL, lower)), "ak")
    for at in places(lower, "cookie"):
        jar = compiled(_COOKIES).match(text, at + len("cookie"))
        if jar and any(is_long_token(pair.partition("=")[2]) for pair in jar[1].split(";")):
            yield "COOKIE", *jar.span(1)


def _after(text: str, starts: Iterable[int], label: str) -> Iterator[Span]:
    done = 0
    for at in starts:
        for pattern, judge in (
            ((_AFTER_LABEL, _value_after_label), (_NEAR_LABEL, _value_near_label)) if at >= done else ()
        ):
            if match := compiled(pattern).match(text, at + len(label)):
                before = text[max(0, at - 40) : at]
                name = _CHINESE_LABELS.get(label) or _name(before, text[at : match.start("sign")])
                # A short value may be a query string with more labels in it. A long one is not read twice.
                done = max(done, match.end() - 200)
                yield from judge(match, name, before)


def _name(before: str, label: str) -> str:
    head = re.split(r"\\[nrt]|[^A-Za-z0-9_-]", before)[-1]
    spaced = (
        re.search(r"(?i)(?:api|access|secret|license|app) \Z", before)
        if label.lower().startswith("key")
        else None
    )
    return variable_name((f"{spaced[0][:-1]}_" if spaced else head) + label.rstrip(_CLOSERS))


def in_addresses_and_headers(text: str, lower: str) -> Iterator[Span]:
    """The signatures of URLs, and the values of authorization headers."""
    for at in places(text, "&sig="):
        if (match := compiled(r"[\w%+/=-]+").match(text, at + 5)) and is_long_token(match[0]):
            yield "URL_SIGNATURE", *match.span()
    for literal in ("bearer", "authorization"):
        for at in places(lower, literal):
            match = re.compile(_HEADER).match(text, at)
            if match and is_literal(match[1]) and is_token(match[1]):
                yield "AUTH_TOKEN", *match.span(1)


def _value_after_label(match: re.Match[str], name: str, before: str) -> Iterator[Span]:
    group = "quoted" if match["quote"] else "bare"
    value = match[group] if match["quote"] else _trimmed(match[group])
    spoken = match["sign"] in (" ", " to ")
    if not value.isascii() or "..." in match[group] or (spoken and name == "PASS"):
        return
    is_host = not match["sign"] and value.startswith("@")  # As in 用户:密码@localhost.
    is_pattern = not match["sign"] and re.match(r"\|[a-z]+\|", value)  # As in (密码|secret|token).
    is_plist_key = name == "KEY" and compiled(_PLIST_VALUE).match(match.string, match.end())
    if (
        is_host
        or is_pattern
        or is_plist_key
        or _is_call(match, group)
        or not is_literal(value)
        or re.search(_NOT_SECRET, name)
    ):
        return
    # Someone who says "my password is password123" means it.
    if re.fullmatch(TEXTBOOK, value) and not re.search(_STATED, match["sign"]):
        return
    if not match["quote"] and re.search(_EXPRESSION, value) and not is_random(value.split("(")[0][-24:]):
        return
    secret = _is_password(value, match, before) if re.search(_PASSWORD, name) else _is_key(value, name, match)
    if secret:
        # PWD is also the shell's working folder, which a placeholder must not be mistaken for.
        yield "PASSWORD" if name == "PWD" else name, match.start(group), match.start(group) + len(value)


def _value_near_label(match: re.Match[str], name: str, before: str) -> Iterator[Span]:
    """A label at a distance is weaker evidence, so the value itself must look like a secret."""
    value, sign = match["value"].rstrip("."), match["sign"]
    name = re.sub("^SET_|(?<=KEY)S$", "", name)
    if re.search(_PASSWORD, name):
        is_mixed = re.match(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z])", value) and not is_ordinary_word(value)
        is_secret = sign[-1] in "\"'" and is_literal(value) and bool(is_mixed or is_random(value))
    else:
        is_secret = not _is_vague(name) and is_long_token(value) and not re.search(_FILE_NAME, value)
    is_other = match["value"].endswith("...") or _is_call(match, "value")
    if is_secret and sign.strip() and not is_other and not re.search(_NOT_SECRET, name):
        yield name, match.start("value"), match.start("value") + len(value)


def _trimmed(value: str) -> str:
    """A bare value without the sentence, the call or the query string that goes on after it."""
    value = re.split(r"&(?=\w+=)|&&|\|(?=[a-z]+$)", value)[0].rstrip(".:?")
    if re.match(r"[^({)]*\)[.)\]]", value):
        return value.partition(")")[0]
    return value if "(" in value or "{" in value else value.rstrip(")]}|")


def _is_call(match: re.Match[str], group: str) -> bool:
    """A class such as ChaCha20Poly1305 looks as random as a key, until its method follows."""
    start = match.start(group)
    return compiled(_CALL).match(match.string, start, start + 200) is not None


def _is_vague(name: str) -> bool:
    return name.endswith("KEY") and not re.search(_SECRET_KEY, name)


def _is_key(value: str, name: str, match: re.Match[str]) -> bool:
    if " " in value or re.search(_FILE_NAME, value):
        return False
    if _is_vague(name) or re.search(r"(?:^|_)[AS]K$", name) or match["sign"] in ("", " ", " to "):
        return is_long_token(value)
    if match["quote"] and "SECRET" in name and len(value) >= 24 and len(re.findall(r"\d\D", value)) > 3:
        return True
    mixed = match["quote"] or " " not in match["sign"] or not match["sign"].isascii()
    return len(value) >= 8 and (
        is_token(value)
        or bool(mixed and len(value) >= 12 and re.search(r"[A-Za-z]{2}\d{3}|\d{3}[a-z]{2}", value))
    )


def _is_password(value: str, match: re.Match[str], before: str) -> bool:
    sign = match["sign"]
    label = match.string[max(0, match.start("sign") - 8) : match.start("sign")].rstrip(_CLOSERS)
    phrase = label.lower().endswith("phrase") or re.fullmatch(_APP_PASSWORD, value)
    if all(re.search(ORDINARY_WORD, word) for word in value.split("/")) or (" " in value and not phrase):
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
    # A bare word is a variable in code, but a value in an environment file or a list.
    ends = re.compile(r"[.!]?(?:\s*$|\s*\n|\\n)").match(match.string, match.end())
    assigned = sign == "=" and label.isupper() and (len(value) >= 9 or value.islower())
    listed = sign.strip() in (":", "：", "=") and len(value) >= 10 and value.islower() and ends
    return len(value) >= 6 and value.isalpha() and bool(assigned or listed)
