"""The SOPs and scripts that ship with ga-memory."""

from __future__ import annotations

from pathlib import Path

from ga_memory.store.home import Home

_PACKAGE = Path(__file__).parent.parent
# A wheel has the bundled folders inside the package, and a checkout beside it.
_BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent


def bundled_files(home: Home) -> dict[Path, Path]:
    """Where each file belongs in a home, and where our copy is."""
    archiver = _BUNDLED / "L4_raw_sessions" / "compress_session.py"
    sops = sorted((_BUNDLED / "sops").glob("*.md"))
    return {home.memory / sop.name: sop for sop in sops} | {home.l4 / archiver.name: archiver}
