"""A small invented store of each kind. Each line of content has a word of its own that starts with zq."""

import json

TIERED = {
    "memory/hot-cache.md": "---\ntier: hot  # always loaded\nproject: null\n---\n# Hot\n- zqhero keyword\n",
    "memory/decisions.md": """# Decisions
zqintro to the log
<!--
### 2020-01-01 — Sample entry
- **approved_by**: user
-->
## Active decisions
### 2026-03-01 — Go zqglobal
- **Why**: zqreach
- **approved_by**: user
### 2026-03-02 — Drop zqblog
- **approved_by**: skill_inferred
## Superseded decisions
### 2025-01-01 — Stay zqlocal
- **approved_by**: migrated
""",
    "memory/open-loops.md": "## Active\n### 2026-03-03 — Fix zqsitemap\n- **Owner**: zqteam\n"
    "## Resolved (last 30 days)\n### 2026-02-03 — Renew zqcert\n",
    "memory/glossary.md": "**Hero page**\n- Definition: zqlanding\n\n## Short\n- **CWV**: zqvitals\n"
    '- "the push" = zqlaunch\n\n| Term | zqmeaning |\n|---|---|\n| SERP | zqresults |\n',
    "memory/entities/acme.md": "---\nname: acme\ntype: organization\nalso_known_as: [zqalias]\n"
    "description_short: zqmaker\n---\n",
    "memory/research/ranks.csv": "word,rank\nzqshoes,3\n",
    "memory/audits/2026-03.md": "## 2026-03-04 · zqhome · CORE\n- score: zqgood\n",
    "memory/archive/2025-05-05-old.md": "zqcold 旧的研究".encode("gbk"),
    "memory/logo.png": b"\x89PNG\r\n\x1a\n\0\0\xff\xff\xfe",
}
LONGMEMORY_1 = {
    "docs/memory/index.json": json.dumps(
        {
            "version": "1.0",
            "entries": [
                {"file": "2026-01-05-login.md", "date": "2026-01-05", "tags": ["auth"], "summary": "zqgist"},
                {"file": "2026-01-06-gone.md", "title": "zqvanished"},
            ],
        }
    ),
    "docs/memory/2026-01-05-login.md": "# Login\n[L1 压缩版本]\nzqshort\n**原始完整版本**: .archive\n",
    "docs/memory/.archive/2026-01-05-login.md": "# Login\n**日期**: 2026-01-05\n**标签**: jwt\nzqoriginal\n",
}
LONGMEMORY_2 = {
    "index.json": '{"version": "2.0", "entries": [{"file": "2026-02-01-cache.md", "tags": ["redis"]}]}',
    "2026-02-01-cache.md": "# Cache\n## Summary\nzqwarm\n",
    "2026-02-01-cache.md.overview.md": "### 2026-02-01-cache\n**摘要**: zqdigest\n",
    ".archive/2026-02-01-cache.md": "# Cache\n## Summary\nzqwarm\n",
    ".archive/2025-02-01-old.md": "# Old\nzqarchived\n",
    "catalog.md": "## Entries\n2026-02-01 | cache | redis | Cache\nzqscribble\n",
}
LONGMEMORY_GLOBAL = {
    "config.json": '{"version": "1.0"}',
    "triggers.json": '{"domains": {"python": {"keywords": ["venv", "zqpip"], "file": "domains/python.md"}}}',
    "domains/python.md": "# Python\nzqpreface\n\n---\n"
    "## Isolate zqenvs\n**触发词**: venv\n**教训**:\n- zqclash\n"
    "**来源**: 2026-02-02 shop\n---\n## Pin zqversions\n**推荐做法**: zqlock\n",
}
OPENCLAW = {
    "MEMORY.md": "# Memory\n## About zqname\n- Style: zqterse\n## Key Decisions\n- zqchoice\n",
    "SESSION-STATE.md": "zqtask",
    "AGENTS.md": "Always use zqtabs.",
    "memory/2026-04-01.md": "# Working Buffer\nzqfirst\n# Working Buffer\nzqsecond\n",
    "memory/2026-04-02.md": "",
    "memory/working-buffer.md": "# Working Buffer\n**Status:** CLEARED\n",
    "memory/learning-log.md": "zqlearnt",
}
DUAL_LEDGER = {
    ".agent-memory/MANIFEST.json": '{"project": "zqmanifest"}',
    ".agent-memory/human/CURRENT.md": "# Current\n- Always use zqvim\n",
    ".agent-memory/human/ARCHIVE.md": "zqformer",
    ".agent-memory/ai/TASKS.md": "- [ ] zqopen\n- [x] zqclosed\n",
    ".agent-memory/sessions/s1.jsonl": '{"role": "user", "content": "zqsaid"}\n{"event": "zqevent"}\nzqtorn',
}
AUTO_MEMORY = {
    "MEMORY.md": "- [Role](role.md) zqlabel\n- zqonlyhere\n",
    "role.md": "---\nname: zqrole\ndescription: zqabout\nmetadata:\n  type: user\n"
    "  modified: 2026-05-01T10:00:00.000Z\n---\nzqengineer\n",
}
STORES = {
    "hot-warm-cold": TIERED,
    "longmemory 1": LONGMEMORY_1,
    "longmemory 2": LONGMEMORY_2,
    "longmemory-global": LONGMEMORY_GLOBAL,
    "openclaw": OPENCLAW,
    "dual-ledger": DUAL_LEDGER,
    "claude-code": AUTO_MEMORY,
}
