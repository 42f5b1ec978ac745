"""Invented details: paths, flags, variables, addresses, versions and names in code that no source has."""

from __future__ import annotations

import builtins
import keyword
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from ga_memory.i18n import english, tr
from ga_memory.l3_skills.trials import with_dependencies
from ga_memory.migration.distill.draft import DraftFault
from ga_memory.migration.distill.material import Material
from ga_memory.migration.rewrite.layout import MEMORY
from ga_memory.shell import SHELL_FENCES, SimpleCommand, commands_in_page
from ga_memory.text.markdown import blocks
from ga_memory.text.plain import shorten, split_lines

# What any SOP may name: GenericAgent's tools and folders, and the languages' own words.
_COMMON = " ".join(
    [
        f"{MEMORY}/ temp/ code_run file_read file_write file_patch ask_user web_scan web_execute_js",
        "ga-memory --help $HOME $PATH $PWD /dev/null",
        "install then done const let function new require console.log",
        *keyword.kwlist,
        *dir(builtins),
    ]
)
_GAP = "\ue000"
_PLACEHOLDER = re.compile(r"<(?![<\s]|https?:)[^<>\n]{1,60}(?<! )>|(?<!\$)\{[^{}\s\"':]{1,60}\}|\.{3}|…")
_ADDRESS = re.compile(r"[a-z][a-z0-9+]*://[!#-&*-;=?-Z_a-z~]+|[\w.+-]+@[a-z][\w-]*(?:\.[a-z]+)+", re.ASCII)
_SEGMENT_ENDS = r"(?![\w-]|\.\w)"
_VARIABLE = re.compile(
    r"(?<![\w/.-])(?:\$\{?(?:env:)?([A-Za-z_]\w+)\}?|([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)\b(?![./]\w))", re.ASCII
)
_FLAG = re.compile(rf"(?<![\w{_GAP}*)\]-])--?[A-Za-z][\w-]*", re.ASCII)
_SEGMENT = rf"[\w.~@*{_GAP}-]+"
_PATH = re.compile(
    rf"(?:[A-Z]:)?(?:{_SEGMENT})?(?:/{_SEGMENT})+/?|{_SEGMENT}/|[\w.-]*\w\w\.[A-Za-z]\w{{0,7}}\b(?![(-])"
)
_ASCII_PATH = re.compile(_PATH.pattern, re.ASCII)
_VERSION = re.compile(
    r"(?<![\w.])v?(\d+(?:\.\d+)+|\d{4,})(?!\.?\d)|(?:\bv|[@:]|[<>=~]= ?)(\d+)\b(?!\.\d)", re.ASCII
)
_NUMBER = re.compile(r"(?<![\w.,#-])\d{2,}(?![\d,]|\.\d)", re.ASCII)
_WORD = re.compile(rf"(?<![\w{_GAP}-])[A-Za-z_][\w-]+\w(?![\w{_GAP}])", re.ASCII)
_API_NAME = re.compile(
    r"(?<=\.)[A-Za-z_]\w+|\b[A-Za-z_]\w+(?=\(|=[^= ])|(?:(?<=import )|(?<=from ))\w+", re.ASCII
)
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//) .*")
_DEFINED = re.compile(r"(?m)^\s*(?:const |let )?\$?(\w+) ?=(?!=)|\b(?:for|as|def) (\w+)|`([A-Z])=")
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".ps1", ".rb", ".md")
_ADVICE = {
    "path": english("Use the source's own, or a <placeholder> for one that the user chooses."),
    "name": english("Use the source's own, or a <placeholder> for a value that varies."),
}


def invented_details(draft: str, material: Material) -> list[DraftFault]:
    checker = _DetailChecker(draft, material)
    first: dict[str, DraftFault] = {}
    for line, kind, detail in checker.unknown():
        advice = tr(_ADVICE.get(kind, english("Use the source's own, or leave it out.")))
        message = tr(
            "The {kind} `{detail}` is in neither the source nor a trial. {advice}",
            kind=kind,
            detail=shorten(detail, 100),
            advice=advice,
        )
        first.setdefault(detail, DraftFault(kind, line, message))
    return [*first.values(), *checker.misused()]


def code_and_prose(page: str) -> Iterator[tuple[int, str, str]]:
    """Each piece of a page with its line and its kind: `prose`, `span`, `shell` or `code`."""
    kinds = {
        number: "shell" if block.info.partition(" ")[0].lower() in SHELL_FENCES else "code"
        for block in blocks(page)
        if block.kind == "fence"
        for number in range(block.start, block.end)
    }
    for number, line in enumerate(split_lines(page)):
        if number not in kinds:
            for index, piece in enumerate(re.split(r"`+", re.sub(r"^\s*(?:#+ )?\d+[.)、]", "", line))):
                if index % 2:
                    yield from _code_and_comment(number + 1, "span", piece)
                else:
                    yield number + 1, "prose", piece
        elif not line.lstrip().startswith(("```", "~~~")):
            yield from _code_and_comment(number + 1, kinds[number], line)


def _code_and_comment(line: int, kind: str, code: str) -> Iterator[tuple[int, str, str]]:
    """A span that starts with `#` is a heading or a root's prompt."""
    comment = _COMMENT.search(code, int(kind == "span"))
    yield line, kind, code[: comment.start()] if comment else code
    if comment:
        yield line, "prose", comment[0]


class _DetailChecker:
    def __init__(self, draft: str, material: Material) -> None:
        self._draft, self._material = draft, material
        self._sources = material.sources()
        paths = (f"{MEMORY}/{name}" for name in (*material.files, material.sop))
        self._text = _with_slashes("\n".join([*self._sources.values(), *paths, _COMMON]))
        self._commands = list(commands_in_page(draft))
        self._defined = {name for found in _DEFINED.findall(draft) for name in found}

    @cached_property
    def _words(self) -> set[str]:
        lower = self._text.lower()
        return {
            *re.findall(r"[\w-]+", lower, re.ASCII),
            *re.findall("[a-z0-9]+", lower),
            *re.findall(r"\w+", lower, re.ASCII),
        }

    @cached_property
    def _without_addresses(self) -> str:
        return _ADDRESS.sub(" ", self._text)

    def unknown(self) -> Iterator[tuple[int, str, str]]:
        """Each kind of detail is taken out of the text once it is checked, so that it is reported once."""
        for line, place, piece in code_and_prose(self._draft):
            text = _PLACEHOLDER.sub(_GAP, _with_slashes(piece))
            for kind, pattern, is_known in (
                ("address", _ADDRESS, self._is_known_address),
                ("variable", _VARIABLE, self._is_known_variable),
                ("flag", _FLAG, self._is_known_flag),
                ("path", _ASCII_PATH if place == "prose" else _PATH, self._is_known_path),
                ("version", _VERSION, self._is_known_number),
                *([("number", _NUMBER, self._is_known_number)] if place == "prose" else []),
            ):
                for found in pattern.finditer(text):
                    if not is_known(found, line, place):
                        yield line, kind, found[0].replace(_GAP, "…").rstrip(".,;:")
                text = pattern.sub(_GAP, text)
            if place != "prose":
                yield from ((line, "name", name) for name in self._unknown_names(text, place))

    def misused(self) -> Iterator[DraftFault]:
        """A real file that the path does not reach, or one script's flag given to another."""
        changes_folder = any(command.program == "cd" for _, command in self._commands)
        folder = f"{self._material.slug}_sop"
        for line, place, piece in code_and_prose(self._draft) if not changes_folder else ():
            is_command = place == "shell" or (
                place == "span" and bool(self._commands_on(line)) and " " in piece
            )
            for path in (found[0].rstrip(".") for found in _PATH.finditer(re.sub(r"[$<{]\S*", "", piece))):
                stored = [
                    name for name in self._material.files if name.endswith(f"/{path.removeprefix('./')}")
                ]
                is_inner = f"{folder}/{path.removeprefix('./')}" in stored and "/" in path
                is_run = is_command and bool(stored) and path.endswith(_SCRIPTS[:-1])
                if (is_inner or is_run) and not self._occurs(path, before=r"(?<![\w./-])"):
                    message = tr(
                        "`{path}` does not resolve from temp/. Write `{memory}/{stored}`.",
                        path=path,
                        memory=MEMORY,
                        stored=stored[0],
                    )
                    yield DraftFault("path", line, message)
        for line, command in self._commands:
            for script, flag in self._foreign_flags(command):
                message = tr(
                    "`{basename}` has no flag `{flag}`; that is another script's.",
                    basename=posixpath.basename(script),
                    flag=flag,
                )
                yield DraftFault("flag", line, message)

    def _occurs(self, detail: str, before: str = r"(?<![\w-])", after: str = r"(?![\w-])") -> bool:
        pattern = re.compile(f"{before}{re.escape(detail)}{after}", re.ASCII)
        at = self._text.find(detail)
        while at >= 0 and not pattern.match(self._text, at):
            at = self._text.find(detail, at + 1)
        return at >= 0

    def _commands_on(self, line: int) -> list[SimpleCommand]:
        return [command for number, command in self._commands if number == line]

    def _is_known_address(self, found: re.Match[str], line: int, place: str) -> bool:
        """A source may give the base address in one place and the route in another."""
        address = found[0].partition("?")[0].rstrip(".,;:/*")
        cuts = (at for at, letter in enumerate(address) if letter == "/" and at > 8)
        return self._occurs(address, after=_SEGMENT_ENDS) or any(
            self._is_known_route(address[:at], address[at:]) for at in cuts
        )

    def _is_known_route(self, base: str, route: str) -> bool:
        """The start and the end of longer addresses do not make one, or any segment could be dropped."""
        if not (self._occurs(base, after=_SEGMENT_ENDS) and self._occurs(route, "")):
            return False
        stands_alone = self._occurs(base, after=r"/?(?![\w/-]|\.\w)")
        return stands_alone or route in self._without_addresses

    def _is_known_variable(self, found: re.Match[str], line: int, place: str) -> bool:
        name = found[1] or found[2]
        return self._occurs(name, r"(?<!\w)", r"(?!\w)") or (name in self._defined and "_" not in name)

    def _is_known_flag(self, found: re.Match[str], line: int, place: str) -> bool:
        flag = found[0].rstrip("-")
        if self._occurs(flag) or self._occurs(found[0]) or (place == "prose" and not flag.startswith("--")):
            return True
        # `mkdir -p` and `python -c` are not the skill's to give.
        return not flag.startswith("--") and any(
            flag in (one.words[:2] if one.is_interpreter else one.words * one.is_basic)
            for one in self._commands_on(line)
        )

    def _is_known_path(self, found: re.Match[str], line: int, place: str) -> bool:
        path = found[0].rstrip(".").strip("*") if place == "prose" else found[0].rstrip(".") or "."
        pieces = [
            piece for part in re.split(f"[*{_GAP}]", path) if (piece := part.removeprefix("./").rstrip("/"))
        ]
        before = "" if len(pieces) > 1 or _GAP in path or "*" in path else r"(?<![\w-])"
        if all(
            self._occurs(piece.lstrip("/") or piece, before, "" if not before else r"(?![\w-])")
            for piece in pieces
        ):
            return True
        if "/" in path:
            is_path = (
                path.startswith(("/", ".", "~")) or path.endswith("/") or re.search(r"\.[A-Za-z]\w*$", path)
            )
            # Otherwise it is a choice, such as png/jpg.
            return not is_path and (place == "prose" or all(map(self._is_word, path.split("/"))))
        if place == "code" and not re.search(rf"[\"']{re.escape(path)}", found.string):
            return self._is_word(path.rpartition(".")[2])
        # A data file that is an argument stands for the user's own.
        return place != "prose" and found.string.strip() != path and not path.endswith(_SCRIPTS[:-1])

    def _is_known_number(self, found: re.Match[str], line: int, place: str) -> bool:
        number = next(filter(None, found.groups()), found[0])
        grouped = f"{int(number):,}" if number.isdigit() and len(number) < 20 else number
        return any(self._occurs(one, r"(?<!\d)(?<!\d\.)", r"(?!\d)") for one in (number, grouped))

    def _is_word(self, word: str) -> bool:
        return not word.isascii() or word.lower() in self._words or self._occurs(word, after=r"(?!\w)")

    def _unknown_names(self, code: str, place: str) -> Iterator[str]:
        code = _QUOTED.sub(" ", code)
        for name in (_API_NAME if place == "code" or "(" in code else _WORD).findall(code):
            command = SimpleCommand((name,))
            if not (
                self._is_word(name) or name in self._defined or command.is_basic or command.is_interpreter
            ):
                yield name

    def _foreign_flags(self, command: SimpleCommand) -> Iterator[tuple[str, str]]:
        scripts = [name for name in self._material.files if name.endswith(_SCRIPTS[:-1])]
        at, script = next(
            ((at, name) for at, word in enumerate(command.words) for name in scripts if word.endswith(name)),
            (0, ""),
        )
        flags = [word.partition("=")[0] for word in command.words[at:] if re.match(r"--\w", word)]
        if not (script and flags):
            return
        own = "\n".join(
            self._sources.get(name, "") for name in with_dependencies([script], self._material.files)
        )
        # A script may pass its flags on, which only an example shows.
        shown = re.findall(rf"{re.escape(posixpath.basename(script))}(?:\\\n|.)*", self._text)
        own = "\n".join([own, *shown]).replace("_", "-")
        for flag in flags:
            if (
                flag[2:] not in own
                and flag != "--help"
                and any(flag in self._sources.get(name, "") for name in scripts)
            ):
                yield script, flag


def _with_slashes(text: str) -> str:
    return re.sub(r"(?<=[\w.:])\\(?=[\w.])(?![nt]\b)", "/", text)
