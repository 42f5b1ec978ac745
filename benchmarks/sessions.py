"""Session archives: speed against plain zipfile, peak memory on large inputs, and sizes.

    python benchmarks/sessions.py [--skip-large] [--logs FOLDER]

The logs are generated, with tool results cut from Python's library. `--logs` times copies of real ones too.
"""

from __future__ import annotations

import argparse
import itertools
import json
import random
import shutil
import statistics
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from measure import GA_MEMORY, Cost, Targets, measure

MB = 10**6
RUNS = 3
PLAIN_ZIP = """
import pathlib, sys, zipfile
with zipfile.ZipFile(sys.argv[2], "w", zipfile.ZIP_DEFLATED) as archive:
    for log in sorted(pathlib.Path(sys.argv[1]).iterdir()):
        archive.write(log, log.name)
"""


@cache
def corpus() -> str:
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return "".join(module.read_text("utf-8", "replace") for module in modules)


def turns(seed: int) -> Iterator[str]:
    """One session. Every fourth is in the text format, and every sixth turn starts with the user."""
    chance, time = random.Random(seed), datetime(2026, 1, 1) + timedelta(hours=7 * seed)
    history: list[str] = []

    def cut(most: int) -> str:
        start = chance.randrange(len(corpus()) - most)
        return corpus()[start : start + chance.randrange(most // 10, most)]

    for turn in range(10**9):
        time += timedelta(seconds=20)
        summary, asked = " ".join(f"第{turn}步 {cut(70)}".split()), f"请检查 {cut(200)}"
        result = cut(6000) if turn % 6 else None
        history = [*history[-29:], f"[Agent] {summary}"]
        said = (
            "\n### [WORKING MEMORY]\n<history>\n" + "\n".join(history) + "\n</history>" if result else asked
        )
        reply, call = f"<summary>{summary}</summary>", {"name": "code_run", "input": {"script": cut(500)}}
        if seed % 4:
            blocks = [{"type": "tool_result", "tool_use_id": f"call_{turn}", "content": result}] * bool(
                result
            )
            lines = [
                json.dumps(block, ensure_ascii=False) for block in (*blocks, {"type": "text", "text": said})
            ]
            prompt = '{"role": "user", "content": [\n' + ",\n".join(lines) + "]}"
            response = f"[{ {'type': 'text', 'text': reply} },\n{ {'type': 'tool_use', **call} }]"
        else:
            system = "\n### Tools: still active" if result else corpus()[:8000]
            wrapped = f"<tool_result>{result}</tool_result>\n" if result else ""
            prompt = f"{system}\n=== USER ===\n{wrapped}{said}\n=== ASSISTANT ===\n"
            response = f"{reply}\n<tool_use>{json.dumps(call)}</tool_use>"
        yield f"=== Prompt === {time}\n{prompt}\n\n=== Response === {time} model=m\n{response}\n\n"


def generate(folder: Path, count: int, size: int) -> Path:
    folder.mkdir(parents=True)
    for seed in range(1, count + 1):
        with open(folder / f"model_responses_{seed:06}.txt", "wb") as log:
            for turn in turns(seed):
                log.write(turn.encode())
                if log.tell() >= size:
                    break
    return folder


def multiply(source: Path, folder: Path, size: int) -> Path:
    logs = sorted(source.glob("model_responses_*.txt"))
    folder.mkdir()
    for copy in range(-(-size // bytes_in(logs))):
        for log in logs:
            shutil.copyfile(log, folder / f"{log.stem}{copy:04}.txt")
    return folder


def join(source: Path, folder: Path, size: int) -> Path:
    folder.mkdir()
    parts = itertools.cycle(sorted(source.iterdir()))
    with open(folder / "model_responses_1.txt", "wb") as log:
        while log.tell() < size:
            log.write(next(parts).read_bytes())
    return folder


def bytes_in(paths: list[Path]) -> int:
    return sum(path.stat().st_size for path in paths)


def compress(logs: Path, home: Path, kind: str = "zip") -> Cost:
    count = len(list(logs.iterdir()))
    everything = ["--keep", 0, "--idle", 0, "--min-size", 0, "--format", kind, "--json"]
    cost = measure([*GA_MEMORY, "--home", home, "sessions", "compress", logs, *everything])
    if len(json.loads(cost.stdout)["archived"]) != count or any(logs.iterdir()):
        sys.exit("Not every log was archived.")
    return cost


def compress_copy(logs: Path, work: Path, kind: str) -> tuple[Cost, int]:
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        home = Path(scratch, "home")
        cost = compress(shutil.copytree(logs, Path(scratch, "logs")), home, kind)
        return cost, bytes_in(list(home.glob(f"memory/L4_raw_sessions/*.{kind}")))


def compare(targets: Targets, label: str, logs: Path, work: Path) -> None:
    pairs = []
    for _ in range(RUNS):
        plain = measure([sys.executable, "-c", PLAIN_ZIP, logs, work / "plain.zip"])
        ours, zipped = compress_copy(logs, work, "zip")
        pairs.append((ours, plain))
    targets.at_most(f"{label}: CPU over zipfile's", statistics.median(a.cpu / b.cpu for a, b in pairs), 3)
    targets.at_most(
        f"{label}: wall time over zipfile's", statistics.median(a.wall / b.wall for a, b in pairs), 2
    )
    solid, packed = compress_copy(logs, work, "7z")
    print(
        f"       {bytes_in(list(logs.iterdir())) / MB:.1f} MB of logs: "
        f"zipfile {bytes_in([work / 'plain.zip']) / MB:.2f} MB in {plain.cpu:.1f} CPU s; "
        f"zip {zipped / MB:.2f} MB in {ours.cpu:.1f}; 7z {packed / MB:.2f} MB in {solid.cpu:.1f}"
    )
    targets.at_most(f"{label}: peak MB for 7z", solid.megabytes, 300)


def check_memory(targets: Targets, label: str, logs: Path, work: Path) -> None:
    with tempfile.TemporaryDirectory(dir=work) as home:
        targets.at_most(f"{label}: peak MB of compress", compress(logs, Path(home)).megabytes, 300)
        cost = measure([*GA_MEMORY, "--home", home, "sessions", "restore", "--all"])
        targets.at_most(f"{label}: peak MB of restore", cost.megabytes, 300)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skip-large", action="store_true", help="leave out the two memory runs")
    parser.add_argument("--logs", type=Path, help="a folder of real logs")
    arguments, targets = parser.parse_args(), Targets()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        logs = generate(work / "logs", 200, 260_000)
        compare(targets, "generated logs", logs, work)
        if arguments.logs:
            compare(targets, "copies of real logs", multiply(arguments.logs, work / "real", 52 * MB), work)
        if not arguments.skip_large:
            check_memory(targets, "1 GB of logs", multiply(logs, work / "many", 1000 * MB), work)
            check_memory(targets, "one log of 500 MB", join(logs, work / "one", 500 * MB), work)
    targets.finish()


if __name__ == "__main__":
    main()
