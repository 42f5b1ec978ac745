"""Read and write the labelled `Needs:` line: `programs git, magick or convert; variables A_KEY`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ga_memory.l3_skills.model import Needs
from ga_memory.migration.rewrite.phrases import Phrases

_LABELS = {
    "optional": r"optional(?:ly)?(?: \w+(?=:))?|可选(?:依赖)?",
    "programs": "programs?|程序",
    "npm_packages": "(?:npm|node|js) ?(?:packages?|包)",
    "packages": "(?:(?:python|pip) ?)?(?:packages?|包)",
    "variables": "(?:environment |env )?variables?|(?:环境)?变量",
    "abilities": "from the host|abilit(?:y|ies)|宿主能力",
    "hosts": "made for|hosts?|专为|宿主",
    "systems": "OS|systems?|(?:操作)?系统",
}
_KIND = "|".join(f"(?P<{kind}>{label})" for kind, label in _LABELS.items())
_LABEL = re.compile(rf"[\s*]*(?:{_KIND})(?:\**\s*:[\s*]*|\**\s+|(?<![ -~])(?=[ -~]))", re.IGNORECASE)
_TO_ASCII = str.maketrans("，、；：（）【】。", ",,;:()[].", "`")
_REMARK = re.compile(r"\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]")
_FOR_ONE_SYSTEM = re.compile(r"on \w+:|\w+ 上另需")
_HOST_TAIL = re.compile(r", so it may not work here| ?编写(?:,在此可能无法使用)?")
_VERSION = re.compile(r"(?: ?[<>=~^≥]+ ?| v?|(?<=\w)@)\d[\d.x-]*\+?$|@latest$")
_NOTHING = re.compile(
    r"(?:nothing(?: declared or found)?|none|n/a|无|未声明|也未发现|[-—–…]*)", re.IGNORECASE
)


@dataclass(frozen=True)
class NeedsLine:
    """`required` has each need with its kind, as written. `remarks` is whatever else the line says.

    A line without labels is all remarks.
    """

    is_labelled: bool = False
    required: list[tuple[str, str]] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    remarks: str = ""


def read_needs_line(line: str) -> NeedsLine:
    plain = line.translate(_TO_ASCII)
    required, optional, remarks = list[tuple[str, str]](), list[str](), _REMARK.findall(plain)
    plain = _REMARK.sub(
        lambda remark: "?" * bool(re.match(f"(?i).(?:{_LABELS['optional']})", remark[0])), plain
    )
    is_labelled = bool(_LABEL.match(f"{plain} ") or (line and not listed_names(plain.partition(";")[0])))
    for part in _HOST_TAIL.sub("", plain).split(";"):
        kind = ""
        for item in part.split(","):
            while label := _LABEL.match(f"{item} "):
                # The optional part may have labels of its own.
                kind, item = kind if kind == "optional" else str(label.lastgroup), item[label.end() :]
            if kind == "optional" or (kind and "?" in item):
                optional += listed_names(item)
                remarks.append(item)
            elif kind and not _FOR_ONE_SYSTEM.match(item.strip()):
                required += [(kind, name) for name in listed_names(item)]
            else:
                remarks.append(item)
    if not (is_labelled or required):
        return NeedsLine(remarks=line)
    return NeedsLine(True, required, optional, "; ".join(remarks))


def listed_names(text: str) -> list[str]:
    """The names in a list, without remarks, labels and versions. A choice is one name, `a or b`."""
    names = []
    for item in re.split(
        r"[,;]|\band |和|及", _HOST_TAIL.sub("", _REMARK.sub("", text.translate(_TO_ASCII)))
    ):
        label = _LABEL.match(item)
        choices = re.split(r"\bor |或者?|\|| / ", item[label.end() if label else 0 :])
        kept = [_VERSION.sub("", one.strip(" *$?").rstrip(".")) for one in choices]
        names.append(" or ".join(name for name in kept if not _NOTHING.fullmatch(name)))
    return list(filter(None, names))


def labelled(needs: Needs, words: Phrases) -> str:
    kinds = ("programs", "packages", "npm_packages", "variables", "systems", "abilities", "hosts")
    return words.semicolon.join(
        getattr(words, kind).format(words.comma.join(names))
        for kind in kinds
        if (names := getattr(needs, kind))
    )
