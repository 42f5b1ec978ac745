"""What the benchmarks share: measuring a process, and judging figures against their targets."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass

GA_MEMORY = [sys.executable, "-m", "ga_memory"]
BARE_PYTHON = [sys.executable, "-c", "import click, sqlite3"]


@dataclass(frozen=True)
class Cost:
    """CPU seconds include the process's children; `megabytes` is the peak of the largest of them."""

    cpu: float
    wall: float
    megabytes: float
    stdout: bytes


def measure(command: Sequence[object], *, stdin: bytes = b"", codes: Sequence[int] = (0,)) -> Cost:
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin)
        given.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdin=given, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode not in codes:
            sys.exit(f"{command[:6]} exited with {process.returncode}:\n{err.read().decode()[-2000:]}")
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, out.read())


def median_cost(
    command: Sequence[object], *, runs: int = 9, stdin: bytes = b"", codes: Sequence[int] = (0,)
) -> Cost:
    costs = [measure(command, stdin=stdin, codes=codes) for _ in range(runs)]
    cpu, wall = statistics.median(cost.cpu for cost in costs), statistics.median(cost.wall for cost in costs)
    return Cost(cpu, wall, max(cost.megabytes for cost in costs), costs[-1].stdout)


class Targets:
    """Prints each figure beside its target. `finish` exits with 1 if any was missed."""

    def __init__(self) -> None:
        self.missed = 0

    def at_most(self, label: str, figure: float, limit: float) -> None:
        self._judge(label, figure, f"at most {limit:g}", figure <= limit)

    def at_least(self, label: str, figure: float, limit: float) -> None:
        self._judge(label, figure, f"at least {limit:g}", figure >= limit)

    def _judge(self, label: str, figure: float, target: str, met: bool) -> None:
        self.missed += not met
        print(f"{'met   ' if met else 'MISSED'} {label}: {figure:.4g} ({target})", flush=True)

    def finish(self) -> None:
        sys.exit(1 if self.missed else 0)
