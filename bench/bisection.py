"""`glovebox reproduce` beside `git bisect run`, on 1,000 commits and a test that takes 2 s."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.rig import Rig, must, timed
from bench.table import Row, duration
from tests.support.repos import git, make_repo

_COMMITS, _FIRST_BAD, _TARGET = 1_000, 387, 2
_COMMAND = "python -m pytest -q -p no:cacheprovider"
_CALC = "REVISION = {number}\n\n\ndef add(a, b):\n    return a {sign} b\n"
_TEST = "import time\n\nimport calc\n\n\ndef test_sum():\n    time.sleep(2)\n    assert calc.add(1, 2) == 3\n"


def bisection(rig: Rig) -> Iterator[Row]:
    repo = _history(rig.folder())
    ids = git(repo, "rev-list", "--reverse", "HEAD").split()
    path = f"{Path(sys.executable).parent}{os.pathsep}{rig.environ['PATH']}"
    env = rig.environ | {"PATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    command = (rig.glovebox / "bin/glovebox", "reproduce", "--json", f"--repo={repo}", "--test=test_sum.py")
    command += (f"--test-command={_COMMAND}", "--env=PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")

    def ours(*flags: str) -> None:
        result = json.loads(must(*command, f"--out={rig.folder()}", *flags, env=env))
        if result["commit"] != ids[_FIRST_BAD]:
            raise SystemExit(f"The commit was not found: {result['reason']}")

    def theirs() -> None:
        git(repo, "bisect", "start", "HEAD", ids[0])
        if f"{ids[_FIRST_BAD]} is the first bad" not in must(
            "git", "bisect", "run", *_COMMAND.split(), cwd=repo, env=env
        ):
            raise SystemExit("git bisect did not find the commit.")
        git(repo, "bisect", "reset")

    plain, told, untold = timed(theirs), timed(lambda: ours(f"--at={ids[0]}")), timed(ours)
    name, beside = f"`reproduce` on {_COMMITS:,} commits", f"`git bisect run`: {duration(plain)}"
    yield Row(name, duration(told), beside, f"{told / plain:.2f}×", f"{_TARGET}×", told <= _TARGET * plain)
    yield Row(f"{name}, with no good commit given", duration(untold), beside, f"{untold / plain:.2f}×")


def _history(repo: Path) -> Path:
    make_repo(repo, {"calc.py": _CALC.format(number=0, sign="+"), "test_sum.py": _TEST})
    commits = []
    for number in range(1, _COMMITS):
        code = _CALC.format(number=number, sign="+" if number < _FIRST_BAD else "-")
        parent = "from refs/heads/main^0\n" if number == 1 else ""
        header = f"commit refs/heads/main\ncommitter B <b@example.com> {number} +0000\ndata 0\n{parent}"
        commits.append(f"{header}M 100644 inline calc.py\ndata {len(code)}\n{code}\n")
    must("git", "fast-import", "--quiet", cwd=repo, input="".join(commits))
    git(repo, "reset", "--hard")
    return repo
