"""The time that the outcome and the advice take, beside a plain run of the suite."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.agents import run_glovebox
from bench.rig import Rig, must, timed
from bench.table import Row, duration
from bot.audit.bundle import Bundle, open_bundle
from tests.support.repos import commit, make_repo, write

_COMMAND = "python -m pytest -q -n auto -p no:cacheprovider"
_FILES, _TESTS_IN_A_FILE, _SUITE_SECONDS = 20, 10, 20
_TARGET = 1.5
_ONE_RUN = 1.2  # with the start of the sandbox
_KNOWN = "outcome_known"
_TEST = """
def test_{number}():
    until = time.process_time() + {seconds}
    while time.process_time() < until:
        assert calc.add({number}, 0) == {number}
"""
_CALC = """def add(a, b):
    return a - b


def fee(age):
    price = 10
    return price
"""
_FEE = r"s/^    price = 10/&\n    if age < 18:\n        price = 5\n    if age >= 65:\n        price = 7/"
_NEW_TEST = r"\n\ndef test_fee():\n    assert list(map(calc.fee, (17, 18, 64, 65))) == [5, 10, 10, 7]\n"
_EDITS = (f"sed -i '{_FEE}' calc.py", f"printf '{_NEW_TEST}' >> tests/test_part_0.py")
# What each change adds to the fix, and how many plain runs its advice may take.
_ADVICE = {
    "Advice, where the tests notice every fault": ("true", 1),
    "Advice, where they miss a fault": ("sed -i 's/18, 64/19, 64/' tests/test_part_0.py", 1),
    "Advice, where a block is unreached": (r"printf '\n\ndef unused():\n    return 1\n' >> calc.py", 2),
}


def verdict(rig: Rig) -> Iterator[Row]:
    """One hunk with six small faults, and one new test, in a suite that keeps every core busy for 20 s."""
    seconds = _SUITE_SECONDS * (os.cpu_count() or 1) / (_FILES * _TESTS_IN_A_FILE)
    tests = "".join(_TEST.format(number=number, seconds=seconds) for number in range(_TESTS_IN_A_FILE))
    files = {
        f"tests/test_part_{number}.py": f"import time\n\nimport calc\n\n{tests}" for number in range(_FILES)
    }
    files |= {"calc.py": _CALC, ".gitignore": "__pycache__/\n"}
    repo = make_repo(rig.folder(), files)
    environ = {"PATH": f"{Path(sys.executable).parent}:{rig.environ['PATH']}"}
    plain = timed(lambda: must(*_COMMAND.split(), cwd=repo, env=rig.environ | environ))

    def row(name: str, seconds: float, target: float) -> Row:
        beside, ratio = f"a plain run: {duration(plain)}", seconds / plain
        return Row(name, duration(seconds), beside, f"{ratio:.2f}×", f"{target}×", ratio <= target)

    flags = (f"--repo={repo}", f"--test-command={_COMMAND}")
    for number, (name, (edit, target)) in enumerate(_ADVICE.items()):
        # A real model takes minutes, so the run before the patch is over when it stops.
        script = [(*_EDITS, edit), [f"sleep {1.5 * plain:.0f}"]]
        bundle = open_bundle(run_glovebox(rig, script, *flags, "--max-turns=3", environ=environ).bundle)
        if bundle.result["outcome"] != "proven":
            raise SystemExit(f"The fix was not proven: {bundle.result['reason']}")
        if not number:
            yield row(
                "From the model's last reply to the outcome",
                _between(bundle, "model_replied", _KNOWN),
                _TARGET,
            )
        yield row(name, _between(bundle, _KNOWN, "verdict_reached"), target)

    commit(repo, {"README.md": "A calculator.\n"})
    out = rig.folder()
    prove = (rig.glovebox / "bin/glovebox", "prove", "--base=HEAD^", f"--out={out}", *flags)
    must(*prove, env=rig.environ | environ)
    yield row(
        "`prove` on a change to documents", _between(open_bundle(out), "run_started", "sealed"), _ONE_RUN
    )
    yield _second_prove(rig, repo, environ, plain)


def _second_prove(rig: Rig, repo: Path, environ: dict[str, str], plain: float) -> Row:
    write(repo, {"calc.py": _CALC + "\n\nLIMIT = 1\n"})
    prove = (rig.glovebox / "bin/glovebox", "prove", f"--repo={repo}", f"--test-command={_COMMAND}")
    env = rig.environ | environ | {"XDG_CACHE_HOME": str(rig.folder()), "XDG_STATE_HOME": str(rig.folder())}
    first, second = (timed(lambda: must(*prove, env=env)) for _ in range(2))
    saved = (first - second) / plain
    name, beside = "`prove` again on the same base", f"the first time: {duration(first)}"
    return Row(name, duration(second), beside, f"saves {saved:.2f} of a plain run", "0.8", saved >= 0.8)


def _between(bundle: Bundle, first: str, last: str) -> float:
    times = {record.event.type: record.time for record in bundle.records()}
    return (times[last] - times[first]).total_seconds()
