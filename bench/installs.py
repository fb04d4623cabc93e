"""What installing costs, in bytes and in seconds."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.rig import ROOT, Rig, must, timed
from bench.table import Row, duration, faster, megabytes
from tests.doubles.github import GitHubDouble, events

_BARE_PYTHON = (sys.executable, "-I", "-S")


def size(rig: Rig) -> Iterator[Row]:
    ours, theirs = _on_disk(rig.glovebox), _on_disk(rig.mini)
    beside, ratio = f"mini-swe-agent: {megabytes(theirs)}", theirs / ours
    yield Row("Installed size", megabytes(ours), beside, f"{ratio:.1f}× smaller")


def install(rig: Rig) -> Iterator[Row]:
    runner = {**os.environ, "RUNNER_TEMP": str(temp := rig.folder())}
    ours = timed(lambda: must(*_BARE_PYTHON, ROOT / "install.py", env=runner))
    must(sys.executable, "-m", "venv", venv := rig.folder())
    lock = ROOT / "requirements/runtime.txt"
    theirs = timed(lambda: must(venv / "bin/pip", "install", "--no-cache-dir", "-r", lock))
    yield faster("The action's cold install", ours, "`pip install`", theirs, 4)
    # pip compiles every file as it installs, and the action leaves that to the first import.
    ours += timed(lambda: must(next(temp.glob("*/venv/bin/python")), "-I", "-c", "import anthropic"))
    theirs += timed(lambda: must(venv / "bin/python", "-I", "-c", "import anthropic"))
    beside, ratio = f"`pip install`: {duration(theirs)}", f"{theirs / ours:.1f}× faster"
    yield Row("The same, with the SDK's first import", duration(ours), beside, ratio)
    yield _no_command(rig)


def _no_command(rig: Rig) -> Row:
    """The action installs only if its first step, which needs no package, says `run=true`."""
    with GitHubDouble(rig.folder(), rig.repo) as github:
        issue = github.add_issue("A bug", "It is wrong.")
        comment = github.add_comment(issue, "Could /agent fix this?", author="maintainer")
        environ = github.environ(events.comment(github, issue, comment), rig.folder())
        seconds = timed(lambda: must(*_BARE_PYTHON, ROOT / "entrypoint.py", "gate", env=environ))
    outputs = Path(environ["GITHUB_OUTPUT"]).read_text()
    stops = "false" in outputs and "true" not in outputs
    return Row("A comment that is no command", duration(seconds), target="no install", met=stops)


def _on_disk(folder: Path) -> int:
    return int(must("du", "-sk", folder).split()[0]) * 1024
