import os
import subprocess
import sys
from pathlib import Path

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "scan_cases.py"


def test_every_risky_case_is_blocked_and_no_harmless_one():
    cases = Path(os.environ["SAMPLES"]) / "scan-cases.json"

    result = subprocess.run([sys.executable, BENCHMARK, cases, "100", "0"], capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr
    assert "20 of 20" in result.stdout
