import pytest

RUN = "Run `python scripts/go.py`.\n"
VEX = "```bash\n" + "vex get a.txt --all\n" * 3 + "```\n"
START = "import os, platform, shutil, subprocess, sys\n"


def needs(store, body, files=(), **options):
    return store(body, files, **options).result.needs


@pytest.mark.parametrize(
    ("code", "required", "optional"),
    [
        ("import json, yaml\nfrom PIL import Image\nimport helper", ["PyYAML", "Pillow", "rich"], []),
        ("try:\n    import tqdm\nexcept ImportError:\n    tqdm = None", [], ["tqdm"]),
        ("try:\n    import tqdm\nexcept ImportError:\n    sys.exit('pip install tqdm')", ["tqdm"], []),
        ("if TYPE_CHECKING:\n    import numpy", [], []),
        ("def unused():\n    import numpy", [], []),
        ("cmd = [\n    'ffprobe', '-v']\nsubprocess.run(cmd)", ["ffmpeg"], []),
        ("def shim():\n    subprocess.run(['gcc', 'a.c'])\nif blocked():\n    shim()", [], ["gcc"]),
        ("if not shutil.which('qpdf'):\n    raise SystemExit(1)", ["qpdf"], []),
        ("tool = shutil.which('qpdf')\nif not tool:\n    raise SystemExit(1)", ["qpdf"], []),
        ("if shutil.which('qpdf'):\n    subprocess.run(['qpdf', 'a'])", [], ["qpdf"]),
        ("os.environ['VAULT']; os.getenv('PORT', '80'); os.getenv('CACHE_DIR')", ["VAULT"], []),
        ("key = os.getenv('SHOP_KEY')\nif not key:\n    sys.exit(1)", ["SHOP_KEY"], []),
        ("key = os.getenv('SHOP_KEY')\nif key:\n    sign(key)", [], ["SHOP_KEY"]),
        ("key = os.getenv('SHOP_KEY')\nsign(key)", ["SHOP_KEY"], []),
        ("key = settings.get('SHOP_KEY')\nif not key:\n    raise KeyError", [], []),
        ("got = dict(os.environ)\nkey = got.get('SHOP_KEY')\nif not key:\n    sys.exit(1)", ["SHOP_KEY"], []),
        ("os.environ['MODE'] = 'fast'\nprint(os.environ['MODE'])", [], []),
        ("sys.path.insert(0, '..')\nimport shop_common, rich", ["rich"], []),
        ("import rich\ndef newer[T](): ...\nx = (", ["rich"], []),
        ("print({'found': shutil.which('qpdf')})\nsubprocess.run(['qpdf', 'a'])", ["qpdf"], []),
        ("os.environ['MODE'] = 'fast'", [], []),
    ],
)
def test_guards_in_python_tell_required_from_optional(store, code, required, optional):
    files = {
        "scripts/go.py": START + code,
        "scripts/helper.py": "import rich",
        "scripts/old.py": "import six",
    }
    found = needs(store, RUN, files)
    assert (found.names, found.optional.names) == (required, optional)


def test_a_platform_check_makes_a_need_one_systems_own(store):
    code = (
        "if platform.system() == 'Darwin':\n    subprocess.run(['pbcopy'])\n"
        "elif sys.platform == 'linux':\n    subprocess.run(['xclip', '-i'])\n"
    )
    stored = store(RUN, {"scripts/go.py": START + code})
    found = stored.result.needs
    assert (found.names, {name: one.names for name, one in found.by_system.items()}) == (
        [],
        {"Linux": ["xclip"]},
    )
    assert "Needs: on Linux: xclip\n" in stored.sop
    assert needs(store, RUN, {"scripts/go.py": START + "subprocess.run(['osascript'])"}).systems == ["macOS"]


def test_a_shell_script_needs_what_it_runs_and_demands(store):
    script = (
        'say_it() { echo "$1"; }\n: "${BOARD:?}"\nOWNER=$PPID\n[ -n "${MSYSTEM:-}" ] && say_it hi\n'
        'if command -v bat >/dev/null; then bat x; fi\nout=$(curl -s "$1" | jq .)\n'
    )
    found = needs(store, "Run `scripts/go.sh URL`.", {"scripts/go.sh": script})
    assert (sorted(found.names), found.optional.names) == (["BOARD", "curl", "jq"], ["bat"])
    assert found.by_system["Windows"].programs == ["bash"]


def test_javascript_is_followed_through_its_own_modules(store):
    files = {
        "scripts/go.ts": 'import fs from "node:fs";\nimport { post } from "./api.js";\npost();\n',
        "scripts/api.ts": 'import { marked } from "@acme/marked/lib";\nexport function post() {\n'
        "  const id = process.env.SHOP_APP_ID || saved.id;\n"
        '  if (!id) { throw new Error("Missing"); }\n}\n',
        "package.json": '{"dependencies": {"@acme/marked": "1", "chalk": "5"}}',
    }
    found = needs(store, "```bash\nnpx -y bun scripts/go.ts\n```", files)
    assert (found.names, found.optional.names) == (["node", "@acme/marked", "SHOP_APP_ID"], ["chalk"])


def test_a_manifest_counts_only_for_code_that_was_not_followed(store):
    manifests = {"requirements.txt": "rich\n", "package.json": '{"dependencies": {"chalk": "5"}}'}
    assert needs(store, "Do it.", {**manifests, "scripts/go.py": ""}).names == ["rich"]
    assert needs(store, RUN, {**manifests, "scripts/go.py": ""}).names == []


def test_packages_that_uv_fetches_are_no_needs(store):
    script = '# /// script\n# dependencies = ["rich"]\n# ///\nimport rich\n'
    assert needs(store, "`uv run scripts/go.py`", {"scripts/go.py": script}).names == ["uv"]


@pytest.mark.parametrize(("setup", "extra"), [("Dependencies", "Optional"), ("安装依赖", "可选功能")])
def test_the_setup_section_lists_needs(store, setup, extra):
    page = (
        f"## {setup}\n\n- **LibreOffice**\n- `pip install 'rich>=13' httpx`\n- `npm install -g docx`\n\n"
        f"```bash\nexport DEMO_TOKEN=...\n```\n\n### {extra}\n\n- `pip install pyarrow`\n\n"
        "## Use\n\n```js\nconst docx = require('docx');\n```\n"
    )
    found = needs(store, page)
    assert found.names == ["soffice or libreoffice", "node", "rich", "httpx", "docx", "DEMO_TOKEN"]
    assert found.optional.names == ["pyarrow"]


def test_a_command_on_the_page_counts_if_something_vouches_for_it(store):
    page = "Use zorp.\n\n```bash\nbrew install zorp\nzorp --check <file>\nmytool --go\nnpm test\n```\n"
    found = needs(store, page)
    assert (found.names, found.installers) == (["zorp"], {"zorp": {"brew": "zorp"}})


@pytest.mark.parametrize(
    ("description", "body", "abilities", "hosts"),
    [
        ("Draws covers.", "Call your image generation tool.", ["image generator"], []),
        ("Files tickets.", "Call `mcp__desk__find`, then `mcp__desk__add`.", ["MCP server"], []),
        ("Guards edits with hooks.", "A PreToolUse entry stops them.", ["hooks"], ["Claude Code"]),
        ("Runs a team.", "Report with `SendMessage`.", ["SendMessage"], ["Claude Code"]),
        ("Teaches React hooks in Claude Code.", "Use the Read tool, and `useEffect`.", [], []),
    ],
)
def test_what_the_host_must_offer(store, description, body, abilities, hosts):
    stored = store(body, front=f"---\nname: demo\ndescription: {description}\n---\n")
    assert (stored.result.needs.abilities, stored.result.needs.hosts) == (abilities, hosts)
    assert all(name in stored.head for name in abilities + hosts)


@pytest.mark.parametrize("manifest", ["", "[]", '{"dependencies": 3}', "[" * 5000])
def test_broken_manifests_and_scripts_are_passed_over(store, manifest):
    assert needs(store, RUN, {"package.json": manifest, "scripts/go.py": "def ("}).names == []


ZORP = "---\nname: zorp\ndescription: Draws solids.\n---\n"


@pytest.mark.parametrize(
    ("body", "script", "required"),
    [
        ("Zorp must be installed.", "", ["zorp"]),
        ("使用前需要先安装 Zorp。", "", ["zorp"]),
        ("```bash\nbrew install --cask zorp\n```", "", ["zorp"]),
        ("Run `tools/go.sh`.", 'BIN=/Applications/Zorp.app/run\n"$BIN" "$1"\n', ["zorp"]),
        ("```bash\nzorpctl draw cube\n```", "", ["zorpctl"]),
        ("```bash\nvex a\nvex b\nvex c\n```", "", ["vex"]),
        ("Zorp is a way of thinking. Install the zorp skill.", "", []),
        ("## Requirements\n\n- Say `no` to gaps.\n\nIt prints `no errors found`.", "", []),
        ("```bash\nzorp-draw a\nzorp-draw b\n```", "", []),
    ],
)
def test_the_program_that_a_skill_is_about(store, body, script, required):
    files = {"tools/go.sh": script, "tools/zorp-draw.sh": "echo\n"}
    assert needs(store, body, files, front=ZORP).names == required


@pytest.mark.parametrize(
    ("body", "files", "required"),
    [
        ("Set `ZORP_KEY` first.", {}, ["ZORP_KEY"]),
        ("Do NOT set the `ZORP_KEY` environment variable.", {}, []),
        ("## Setup\n\nPut `SHOP_KEY` in `config.json`.", {}, []),
        ('## Setup\n\n```json\n{"SHOP_KEY": "..."}\n```', {}, []),
        ("## Setup\n\nFill in `SHOP_KEY`.", {}, ["SHOP_KEY"]),
        ("## Setup\n\nFill in `SHOP_KEY`.", {"settings.py": 'SHOP_KEY = ""\n'}, []),
        ("Run `a.sh`.", {"a.sh": '. ./a.conf\n: "${BOARD:?}"\n', "a.conf": "BOARD=main\n"}, []),
        ("Run `a.sh`.", {"a.sh": 'LOG="${LOG:-out}"\n[ -z "$LOG" ] && exit 1\n: "${LOG:?}"\n'}, []),
        ("Run `a.py`.", {"a.py": "import fast\n", "fast.cpython-313.so": b"\0\xff"}, []),
    ],
)
def test_what_a_skill_provides_or_keeps_in_a_file_is_no_need(store, body, files, required):
    assert needs(store, body, files, front=ZORP).names == required


HELPER = (
    "import os\ndef get(name):\n    return os.environ.get(name)\nrun(get('SHOP_URL'), get('SHOP_MODE'))\n"
)
FILTERED = "```bash\n" + "vex list\n" * 9 + "vex list | jq .a\nvex list | jq .b\n```"
PLUGINS = {
    "a.sh": 'part="$HERE/parts/$1.sh"\nsource "$part"\n"send_$1"\n',
    "parts/b.sh": "send_b() { curl x; }\n",
}


@pytest.mark.parametrize(
    ("body", "files", "required"),
    [
        ("| Name | Needed |\n|---|---|\n| `SHOP_URL` | yes |\n| `SHOP_KEY` | no |", {}, ["SHOP_URL"]),
        ("## Setup\n\n```bash\nexport SHOP_URL=x\nexport SHOP_MODE=y\necho $SHOP_URL\n```", {}, ["SHOP_URL"]),
        ("Run `a.py`.", {"a.py": HELPER}, []),
        (
            "Run `a.py`.",
            {"a.py": HELPER, ".env.example": "SHOP_URL=\nSHOP_MODE=fast\nOLD_KEY=\n"},
            ["SHOP_URL"],
        ),
        (
            "Run `a.py`.",
            {"a.py": HELPER, ".env.example": "SHOP_URL=<url>\n\n# Optional\nSHOP_MODE=\n"},
            ["SHOP_URL"],
        ),
        ("## Setup\n\n- Optional sync, for which you\n  set `SHOP_KEY`.", {}, []),
        ("1. Run `npm install`.\n2. Run `npm run build`.", {}, ["node"]),
        ("1. Read it with `gh issue view`.\n2. Answer with `gh issue comment`.", {}, ["gh"]),
        ("## Requirements\n\n- vex CLI, signed in", {}, ["vex"]),
        (FILTERED, {}, ["vex"]),
        ("Run `a.py`.", {"a.py": "import sys, rich;print(len(open(sys.argv[1]).read()), 2)\n"}, ["rich"]),
        ("Run `a.py`.", {"a.py": "from rich import *\n"}, ["rich"]),
        ("```bash\nnpm run init\n```", {"package.json": '{"scripts": {"init": "node a.js"}}'}, ["node"]),
        ("> ```bash\n" + "> vex get a.txt --all\n" * 3 + "> ```", {}, ["vex"]),
        ("```bash\n" + "<tool-name> list --all\n" * 3 + "```", {}, []),
        ("Read the service's env var, such as `GITHUB_TOKEN`.", {}, []),
        ("读取标准的环境变量，如 `GITHUB_TOKEN`", {}, []),
        ("Run `a.py`.", {"a.py": START + "subprocess.run(['/opt/tools/vex', 'a'])"}, ["vex"]),
        ("Run `a.sh`.", PLUGINS, ["curl"]),
        ("```bash\nshop-sync list\n```", {"bin/shop-sync": "#!/bin/sh\ngit pull\n"}, ["git"]),
        ("Run `a.py`.", {"a.py": "#!/usr/bin/env -S uv run\n# /// script\n# ///\nimport rich\n"}, ["uv"]),
        ("Run `a.py`.", {"a.py": "import shop  # pip install shop-api\n"}, ["shop-api"]),
        ("Use the Shop MCP to list. Use the Mail MCP to send.", {}, ["MCP server"]),
        ("`uvx --with rich python a.py`", {"a.py": "import rich\n"}, ["uv"]),
        ("List with `vex ls --all`, `vex ls --new` or `vex get --id 3`.", {}, ["vex"]),
        ("## Requirements\n\nNode.js 18+. SHOP_API_KEY required.", {}, ["SHOP_API_KEY"]),
        (f"{VEX}```bash\ncurl -fsSL https://vex.example/get | cat > ~/bin/vex\n```", {}, ["vex"]),
        (f"{VEX}## Setup\n```bash\nvex login\nexport VEX_TOKEN=yours\n```", {}, ["vex"]),
        (f"{VEX}It lists each MCP server, and calls an MCP tool.", {}, ["vex"]),
        (f"## Install\n```bash\npip install vex-cli\n```\n## Use\n{VEX}", {}, ["vex"]),
        ("## Setup\n`npm install zod`\n```ts\nimport { z } from 'zod'\n```\n`npx tsc --noEmit`", {}, []),
        (f"{VEX}Each step invokes the `vex` skill.", {}, []),
        ("```bash\ncurl -s https://shop.example/bin/list\n```", {}, ["curl"]),
        ("Run `a.sh`.", {"a.sh": 'if [ -n "$1" ]; then jq . "$1"; fi\n'}, ["jq"]),
        ("Run `a.py`.", {"a.py": "start(['--remote-debugging-port=9'])\n"}, ["chrome or chromium"]),
        ("Run `a.py`.\n```\nME_AT=your@mail\n```", {"a.py": START + "os.getenv('ME_AT')"}, ["ME_AT"]),
        (VEX, {"package.json": '{"bin": {"vex": "./cli.js"}}', "cli.js": "main()\n"}, ["node"]),
    ],
)
def test_needs_that_only_settings_steps_or_indirect_calls_show(store, body, files, required):
    assert needs(store, body, files).names == required


@pytest.mark.parametrize(("path", "is_required"), [("a.py", True), ("old/b.py", False)])
def test_a_replaced_secret_is_required_only_where_the_workflow_reaches_it(store, path, is_required):
    files = {"a.py": "print(1)\n"} | {path: 'SHOP_TOKEN = "' + "q7Zp2Lx9" * 4 + '"\n'}
    found = needs(store, "Run `a.py`.", files)
    assert (found if is_required else found.optional).variables == ["SHOP_TOKEN"]


@pytest.mark.parametrize(
    ("name", "description", "hosts"),
    [
        ("openclaw-news", "Tell of new OpenClaw releases.", ["OpenClaw"]),
        ("news", "Read the news through the OpenClaw browser.", ["OpenClaw"]),
        ("news", "Read the news. Made for OpenClaw.", []),
    ],
)
def test_a_skill_about_a_host_is_tied_to_it(store, name, description, hosts):
    front = f"---\nname: {name}\ndescription: {description}\n---\n"
    assert needs(store, "Read it.", front=front).hosts == hosts
