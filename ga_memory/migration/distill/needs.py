"""Rules guess what a skill requires. The writer of its SOP settles it, and this checks the writer."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from ga_memory.i18n import tr
from ga_memory.l3_skills.provenance import Settled
from ga_memory.migration.distill.draft import DraftFault, SopDraft
from ga_memory.migration.distill.grounding import statements
from ga_memory.migration.distill.material import Material, text_of
from ga_memory.migration.distill.needs_line import listed_names, read_needs_line
from ga_memory.migration.distill.pointers import Pointers
from ga_memory.migration.rewrite.document import SkillFile
from ga_memory.migration.rewrite.needs import declared_needs, find_needs
from ga_memory.migration.rewrite.needs.abilities import HOST_PROGRAMS
from ga_memory.migration.rewrite.needs.catalog import DISTRIBUTIONS, USUAL_NAME
from ga_memory.migration.rewrite.needs.evidence import folded
from ga_memory.migration.rewrite.phrases import said
from ga_memory.migration.trial.readiness import is_plain_name
from ga_memory.migration.trial.settled import Need, as_needs, each_need, spellings
from ga_memory.text.frontmatter import parse_page
from ga_memory.text.plain import Text, shorten

# An ability or a host has no one spelling, so a draft may name it in its own words.
_SIGNS = {
    "abilities": {"MCP server": "MCP", "image generator": "images?|生?图"},
    "hosts": {
        host: "|".join(name for name in HOST_PROGRAMS if HOST_PROGRAMS[name] == host)
        for host in HOST_PROGRAMS.values()
    },
}
_FRONT_MATTER_KEYS = {"programs": "bins", "packages": "pip", "npm_packages": "npm", "variables": "env"}
_ALWAYS_THERE = re.compile(r"(?i)coreutils|posix|(?:power)?shell|python[\d.]*|pip3?")


class Settlement:
    """What a draft makes of the needs. `required` are those that hold before it, on every system."""

    def __init__(self, material: Material) -> None:
        self._material = material
        earlier = material.record.settled if material.record else Settled()
        self._guessed = each_need(material.needs)
        self._by_system = [need for one in material.needs.by_system.values() for need in each_need(one)]
        # An update may have taken away the ground of what was added, or declared what was dismissed.
        self.added = [need for need in each_need(earlier.added) if self._is_grounded(need)]
        self.dismissed = [need for need in each_need(earlier.dismissed) if need not in self.fixed]
        self.required = [
            one for one in dict.fromkeys(self._guessed + self.added) if one not in self.dismissed
        ]

    @cached_property
    def fixed(self) -> list[Need]:
        """The guesses that are facts: the author declared them, or they stand where a script had a secret.

        A secret in a page is as often an example's.
        """
        declared = each_need(declared_needs(parse_page(self._front_matter).fields))
        remarks = self._material.record.remarks if self._material.record else []
        secrets = " ".join(
            one.message for one in remarks if one.kind == "secret" and not one.file.endswith(".md")
        )
        declared += [Need("variables", name) for name in re.findall(r"[A-Z][A-Z0-9_]+", secrets)]
        declared += [usual for need in declared for usual in _usual(need)]
        return [one for one in self._guessed if any(one.overlaps(d) for d in declared if d.kind == one.kind)]

    def settle(self, draft: SopDraft) -> tuple[Settled, list[DraftFault]]:
        """The difference from the guesses, with what earlier drafts settled, and this draft's faults."""
        line = read_needs_line(draft.needs)
        named = [Need("", name) for name in (*listed_names(draft.not_needed), *line.optional)]
        waived, optional = _in_any_form(one.name for one in named), _in_any_form(line.optional)
        written = [Need(*one) for one in line.required]
        listed = [usual for need in written for usual in self._known(need) or _usual(need)]
        new = [need for need in listed if need not in (*self._guessed, *self._by_system)]
        faults = [message for need in new if (message := self._objection(need))]
        # A program may be required while the package or the host of its name is not, and a host while its
        # command is not.
        unlisted = [one for one in self._guessed + self._by_system if one not in listed]
        faults += [
            tr("`{need}` is given both as required and as not. Choose one.", need=need.name)
            for need in listed
            if (Need("", need.name) in named if need.kind == "hosts" else any(map(need.overlaps, named)))
            and not any(map(need.overlaps, unlisted))
        ]
        gone = []
        told = line.remarks if line.is_labelled else self._told(draft)
        for need in (one for one in self.required + self._by_system if one not in listed):
            # A need is also replaced by another form of it: a wider or narrower choice, or another kind.
            forms = [one for one in listed if one.overlaps(need)]
            if not (forms or any(map(need.overlaps, waived))):
                if need in self.required and self._is_dropped(need, told, is_labelled=line.is_labelled):
                    faults.append(self._dropped(need))
            elif need not in self.fixed or any(spellings(one.name) <= spellings(need.name) for one in forms):
                gone.append(need)
            else:
                faults.append(self._dropped(need))
        if not any(one.kind == "hosts" and one not in gone for one in self.required + listed):
            gone += [one for one in self.required if one.kind == "abilities" and not _sign(one)]
        added = [one for one in dict.fromkeys(self.added + new) if one not in gone]
        dismissed = [one for one in unlisted if one in self.dismissed + gone]
        settled = Settled(
            as_needs(added),
            as_needs(dismissed),
            self._installers(added),
            as_needs(one for one in dismissed if any(map(one.overlaps, optional))),
        )
        faults += self._unexplained_keys(draft)
        return settled, [DraftFault("need", 0, message) for message in faults]

    def still_holding(self, settled: Settled) -> Settled:
        return replace(settled, added=as_needs(self.added), dismissed=as_needs(self.dismissed))

    def _known(self, need: Need) -> list[Need]:
        known = (*self._guessed, *self.added, *self._by_system)
        return [one for one in known if one.kind == need.kind and spellings(one.name) == spellings(need.name)]

    def _objection(self, need: Need) -> str:
        is_plain = _sign(need) or all(is_plain_name(need.kind, name) for name in need.name.split(" or "))
        if not is_plain:
            return tr(
                "`{need}` on the `Needs:` line is not a plain name. Part names with commas, and put"
                " remarks in brackets.",
                need=shorten(need.name, 80),
            )
        if not self._is_grounded(need):
            return tr(
                "Nothing in the skill's files shows that it needs `{need}`. Leave it out.", need=need.name
            )
        return ""

    def _is_grounded(self, need: Need) -> bool:
        def is_shown(name: str) -> bool:
            others = [other for other, usual in (USUAL_NAME | DISTRIBUTIONS).items() if usual == name]
            has_scripts = any(file.endswith((".js", ".mjs", ".cjs", ".ts")) for file in self._material.files)
            return (name == "node" and has_scripts) or any(
                _is_named(Need(need.kind, one), self._text) for one in (name, *others)
            )

        return all(is_shown(USUAL_NAME.get(name, name)) for name in need.name.split(" or "))

    @staticmethod
    def _is_dropped(need: Need, told: str, *, is_labelled: bool) -> bool:
        is_implied = (need.kind == "abilities" and not _sign(need)) or (
            need.kind == "systems" and not is_labelled
        )
        return not (is_implied or _is_named(need, told))

    def _dropped(self, need: Need) -> str:
        if need in self.fixed:
            return tr(
                "The skill declares `{need}`, or had a secret in its place. Name it on the `Needs:` line as"
                " required.",
                need=need.name,
            )
        return tr(
            "The skill seems to need `{need}`. Name it on the `Needs:` line, or, if it is not required,"
            " add the line `Not needed: {need}`.",
            need=need.name,
        )

    def _told(self, draft: SopDraft) -> str:
        """A need may also be left to a section that the draft points to, if its line for needs does so."""
        told = [draft.needs, draft.body]
        if ".md" in draft.needs:
            pointers = Pointers([draft.needs], self._material.text)
            told += [
                one.text
                for name, page in self._material.pages.items()
                for one in statements(page)
                if one.headings[1:] and pointers.lead_to(name, one.headings[1:])
            ]
        return re.sub(r"\.\./memory/\S*", " ", "\n".join(told))

    def _unexplained_keys(self, draft: SopDraft) -> list[str]:
        material, told = self._material, f"{self._told(draft)}\n{draft.not_needed}"
        return [
            tr(
                "The source names the key `{key}`. Say when it applies, or add the line `Not needed: {key}`.",
                key=key,
            )
            for key in material.other_keys
            # One that the present SOP was accepted without has been dismissed already.
            if not (
                _is_named(Need("variables", key), told)
                or (key in material.upstream and key not in material.present)
            )
        ]

    def _installers(self, added: list[Need]) -> dict[str, dict[str, str]]:
        """The packages that the skill names for added programs, found as if it had declared them."""
        programs = [name for need in as_needs(added).programs for name in need.split(" or ")]
        if not programs:
            return {}
        fields = parse_page(self._front_matter).fields | {"bins": programs}
        found = find_needs(SkillFile("SKILL.md", "page", Text(self._material.text)), {}, fields, ("", ""))
        return {name: found.installers[name] for name in programs if name in found.installers}

    @cached_property
    def _front_matter(self) -> str:
        pages = (
            text_of(one.read())
            for name, one in self._material.files.items()
            if re.fullmatch(r"(?i)[^/]+/[^/]+\.md", name)
        )
        return next((page for page in pages if said("moved").search(page)), "")

    @cached_property
    def _text(self) -> str:
        return "\n".join(text for name, text in self._material.sources().items() if name != "(additions)")


def _in_any_form(names: Iterable[str]) -> list[Need]:
    """A name without a label may stand for a program, an ability or a host."""
    kinds = ("programs", *_SIGNS)
    return [
        one
        for name in names
        for one in (Need("", name), *(usual for kind in kinds for usual in _usual(Need(kind, name))))
    ]


def _usual(need: Need) -> list[Need]:
    """A need under the name that the rules would give it, unless it is always there."""
    kind, name = need
    if kind not in _FRONT_MATTER_KEYS:
        # GenericAgent has every other ability, and only the rules tell the systems.
        signs = _SIGNS.get(kind, {}).items()
        return [
            Need(kind, one) for one, sign in signs if re.search(rf"(?ai)(?<![\w-])(?:{sign})(?![!-~])", name)
        ]
    found: list[Need] = []
    for one in name.split(" or "):
        command = one.lower().replace(" ", "-")
        one = command if kind == "programs" and command in USUAL_NAME else one
        if _ALWAYS_THERE.fullmatch(one) or (kind == "packages" and one in sys.stdlib_module_names):
            return []
        if not is_plain_name(kind, one) or (kind == "programs" and one in HOST_PROGRAMS):
            return [need]
        if kind == "packages":
            known = (
                usual
                for module, usual in DISTRIBUTIONS.items()
                if folded(one) in map(folded, (module, usual))
            )
            one = next(known, one)
        page, declared = SkillFile("SKILL.md", "page", Text("")), {_FRONT_MATTER_KEYS[kind]: [one]}
        if not (usual := each_need(find_needs(page, {}, declared, ("", "")))):
            return []
        found += usual[:1]
    return [
        Need(
            found[0].kind, " or ".join(dict.fromkeys(one.name for one in found if one.kind == found[0].kind))
        )
    ]


def _sign(need: Need) -> str:
    return _SIGNS.get(need.kind, {}).get(need.name, "")


def _is_named(need: Need, text: str) -> bool:
    names = "|".join(re.sub(r"\\?[-_]", "[-_]", re.escape(name)) for name in need.name.split(" or "))
    flags = re.ASCII | (0 if need.kind == "variables" else re.IGNORECASE)
    return bool(re.search(_sign(need) or rf"(?<!\w)(?:{names})(?!\w)", text, flags))
