"""The cost of the prompt hook with 100,000 turns stored, against a bare Python's start.

python benchmarks/hooks.py
"""

from __future__ import annotations

import json
import random
import statistics
import tempfile
from pathlib import Path

from measure import BARE_PYTHON, GA_MEMORY, Targets, measure

from ga_memory import Memory

TURNS, LESSONS, SOPS, RUNS = 100_000, 300, 200, 21


def fill(home: Path) -> None:
    rng, memory = random.Random(1), Memory(home)
    words = ["".join(rng.choices("abcdefghijklmnop", k=rng.randint(3, 9))) for _ in range(20_000)]
    memory.sessions.add(
        {
            "session": f"s{number // 100}",
            "turn": number,
            "role": ("user", "assistant")[number % 2],
            "text": " ".join(rng.choices(words, k=30)),
        }
        for number in range(TURNS)
    )
    for number in range(SOPS):
        sop = f"# Job {number}\nUse when: {' '.join(rng.choices(words, k=20))}\n"
        (home / "memory" / f"job{number}_sop.md").write_text(sop, "utf-8")
    for _ in range(LESSONS):
        memory.note.add(" ".join(rng.choices(words, k=20)), type="lesson", tags=rng.choices(words, k=2))
    memory.note.add("Postgres listens on 5433 here", type="lesson", tags=["postgres"])
    memory.search("postgres")


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "home")
        fill(home)
        prompt = "The migration cannot reach postgres from the test container; find out why and fix it."
        payload = json.dumps({"session_id": "new", "cwd": scratch, "prompt": prompt}).encode()
        command = [*GA_MEMORY, "--home", home, "hook", "UserPromptSubmit"]
        pairs = [(measure(command, stdin=payload), measure(BARE_PYTHON)) for _ in range(RUNS)]
    targets.at_least("runs that recalled the lesson", sum(b"5433" in hook.stdout for hook, _ in pairs), RUNS)
    print(f"hook: {statistics.median(hook.wall for hook, _ in pairs) * 1000:.0f} ms")
    targets.at_most("hook / bare start, CPU", statistics.median(a.cpu / b.cpu for a, b in pairs), 3)
    targets.at_most("hook / bare start, wall", statistics.median(a.wall / b.wall for a, b in pairs), 3)
    targets.finish()


if __name__ == "__main__":
    main()
