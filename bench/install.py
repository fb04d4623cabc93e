"""Time the action's installer against a plain `pip install` of the same lock. Both start with no cache."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 3


def seconds(command: Sequence[str | Path], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | {"RUNNER_TEMP": folder}, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    ours, plain = [], []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            ours.append(seconds([sys.executable, "-I", "-S", ROOT / "install.py"], folder))
            venv.create(Path(folder, "plain"), with_pip=True)  # not timed
            pip = [Path(folder, "plain", "bin", "pip"), "install", "--no-cache-dir"]
            plain.append(seconds([*pip, "--requirement", ROOT / "requirements" / "runtime.txt"], folder))
    installer, baseline = statistics.median(ours), statistics.median(plain)
    print(
        f"install.py {installer:.1f} s, pip {baseline:.1f} s: {installer / baseline:.0%}, medians of {ROUNDS}"
    )


if __name__ == "__main__":
    main()
