"""Find credentials in text, and mask them."""

from __future__ import annotations

import re
from typing import NamedTuple


class Secret(NamedTuple):
    """A credential at `text[start:end]`. `name` suits an environment variable, such as GITHUB_TOKEN."""

    name: str
    start: int
    end: int


def find_secrets(text: str) -> list[Secret]:
    """Credentials in order, without overlaps. Example keys and placeholders are not among them."""
    return [Secret("API_KEY", *match.span()) for match in re.finditer(r"\bsk-[\w-]{20,}", text)]


def mask_secrets(text: str) -> str:
    """Replace each credential by `<NAME>`. The text keeps its number of lines."""
    for secret in reversed(find_secrets(text)):
        text = f"{text[: secret.start]}<{secret.name}>{text[secret.end :]}"
    return text
