"""Build and compare folders."""

import subprocess
import sys

GA_TEMPLATE = """\
# [Global Memory Insight]
List ../memory/ for more
L0(META-SOP): memory_management_sop
L2: currently empty
L3: browser_sop(logins) | screen.py
L4: L4_raw_sessions/ old sessions

[RULES]
1. Read before you write
"""


def write_files(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def make_ga_home(root):
    return write_files(
        root,
        {
            "agentmain.py": "",
            "ga.py": "",
            "assets/global_mem_insight_template_en.txt": GA_TEMPLATE,
            "assets/global_mem_insight_template.txt": GA_TEMPLATE.replace("currently empty", "现空"),
            "memory/memory_management_sop.md": "# GenericAgent's own rules for memory\n",
            "memory/browser_sop.md": "# Driving the browser\n",
            "memory/screen.py": '"""Take screenshots."""\n',
            "memory/L4_raw_sessions/compress_session.py": "# GenericAgent's own archiver\n",
            "plugins/__init__.py": "",
        },
    )


def snapshot(root):
    """Every file's bytes, apart from the bookkeeping in .ga_memory folders of a home."""
    paths = (path for path in sorted(root.rglob("*")) if path.is_file())
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in paths
        if "memory/.ga_memory/" not in path.as_posix()
    }


def run_process(*arguments, **options):
    """Run ga-memory as a process of its own."""
    line = [sys.executable, "-m", "ga_memory", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, timeout=300, **options)
