"""The time from the model's last reply to the verdict, beside a plain run of the suite."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.agents import run_glovebox
from bench.rig import Rig, must, timed
from bench.table import Row, duration
from bot.audit.bundle import open_bundle
from tests.support.repos import make_repo

_COMMAND = "python -m pytest -q -n auto -p no:cacheprovider"
_FILES, _TESTS_IN_A_FILE, _SUITE_SECONDS = 20, 10, 20
_TARGET = 1.5
_TEST = """
def test_{number}():
    until = time.process_time() + {seconds}
    while time.process_time() < until:
        assert calc.add({number}, 0) == {number}
"""
_EDITS = (
    "sed -i 's/a - b/a + b/' calc.py",
    r"printf '\n\ndef test_sum():\n    assert calc.add(1, 2) == 3\n' >> tests/test_part_0.py",
)


def verdict(rig: Rig) -> Iterator[Row]:
    """One hunk and one new test, in a suite that keeps every core busy for 20 s."""
    seconds = _SUITE_SECONDS * (os.cpu_count() or 1) / (_FILES * _TESTS_IN_A_FILE)
    tests = "".join(_TEST.format(number=number, seconds=seconds) for number in range(_TESTS_IN_A_FILE))
    files = {
        f"tests/test_part_{number}.py": f"import time\n\nimport calc\n\n{tests}" for number in range(_FILES)
    }
    files |= {"calc.py": "def add(a, b):\n    return a - b\n", ".gitignore": "__pycache__/\n"}
    repo = make_repo(rig.folder(), files)
    environ = {"PATH": f"{Path(sys.executable).parent}:{rig.environ['PATH']}"}
    plain = timed(lambda: must(*_COMMAND.split(), cwd=repo, env=rig.environ | environ))

    # A real model takes minutes, so the run before the patch is over when it stops.
    script = [_EDITS, [f"sleep {1.5 * plain:.0f}"]]
    trace = run_glovebox(rig, script, f"--repo={repo}", f"--test-command={_COMMAND}", environ=environ)
    bundle = open_bundle(trace.bundle)
    if bundle.result["outcome"] != "proven":
        raise SystemExit(f"The fix was not proven: {bundle.result['reason']}")
    times = {record.event.type: record.time for record in bundle.records()}
    ours = (times["verdict_reached"] - times["model_replied"]).total_seconds()
    beside, ratio = f"a plain run: {duration(plain)}", ours / plain
    name = "From the model's last reply to the verdict"
    yield Row(name, duration(ours), beside, f"{ratio:.2f}×", f"{_TARGET}×", ratio <= _TARGET)
