"""Replace each credential by a named placeholder, which code reads from the environment."""

from __future__ import annotations

import re

from ga_memory.skills.rewrite.document import Document, is_shell
from ga_memory.skills.rewrite.draft import Draft
from ga_memory.skills.rewrite.head import listed
from ga_memory.store.names import first_free
from ga_memory.store.secrets import find_secrets

_MOST_SOUGHT = 200
_GENERIC = re.compile(r"(?:(?:API|APP|AUTH|ACCESS|CLIENT|SECRET)_?)?(?:KEY|TOKEN|SECRET|PASSWORD)")
_UNLIKE_A_WORD = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{8,}")
# In these, angle brackets would be markup or a redirection.
_WITHOUT_BRACKETS = re.compile(
    r"\.(?:xml|plist|svg|html?|config|csproj|env|envrc)(?:\.\w+)?$|(?:Make|Docker)file$"
)


def remove_secrets(draft: Draft) -> None:
    names: dict[str, str] = {}
    taken: set[str] = set()
    for document in draft.documents.values():
        for secret in find_secrets(document.text):
            value = document.text[secret.start : secret.end]
            if value not in names:
                names[value] = first_free(_variable(draft, document, secret.name), taken.__contains__)
                taken.add(names[value])
            _replace(draft, document, secret.start, secret.end, names[value])
    # A password is known by its label, and may stand without one elsewhere. A mere word would match too much.
    for value in [value for value in names if _UNLIKE_A_WORD.fullmatch(value)][:_MOST_SOUGHT]:
        for document in draft.documents.values():
            for copy in re.finditer(re.escape(value), document.text) if value in document.text else ():
                before, after = document.around(*copy.span())
                if not re.search("[A-Za-z0-9_]", before[-1:] + after[:1]):
                    _replace(draft, document, *copy.span(), names[value])
    if names:
        draft.note(draft.words.secrets.format(listed(list(names.values()), draft.words)))


def _variable(draft: Draft, document: Document, name: str) -> str:
    """All skills share one environment, so a name such as API_KEY gets the skill's, unless code reads it."""
    is_read = re.search(rf"""(?:["'$]|\$\{{|env[.:]){name}\b""", document.text)
    owner = draft.placement.slug.upper()
    can_be_named = owner.isascii() and owner.isidentifier()
    return f"{owner}_{name}" if _GENERIC.fullmatch(name) and can_be_named and not is_read else name


def _replace(draft: Draft, document: Document, start: int, end: int, name: str) -> None:
    block = document.code_block_at(start) if document.kind == "page" else None
    expands = (block and block.info and is_shell(block)) or _WITHOUT_BRACKETS.search(document.path)
    placeholder = f"${{{name}}}" if expands else f"<{name}>"
    is_number = document.text[start:end].isdigit() and document.around(start, end)[0].count('"') % 2 == 0
    if is_number and document.path.endswith((".json", ".toml")):
        placeholder = f'"{placeholder}"'
    if document.replace(start, end, placeholder, name):
        draft.remark("secret", document, start, f"A secret was replaced by {name}.")
        if document is draft.entry or document.kind != "page":
            draft.variables.append(name)
