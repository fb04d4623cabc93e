"""Each backend's time to start a sandbox and to run a command in it."""

from collections.abc import Iterator
from statistics import median

import pytest

from bench.rig import Rig, timed
from bench.table import Row, duration
from sandbox.config import SandboxConfig
from sandbox.errors import Problem
from sandbox.source import Source
from sandbox.workspace.workspace import Workspace
from tests.support.backends import NAMES, prepare


def backends(rig: Rig) -> Iterator[Row]:
    for name in NAMES:
        try:
            start, call = _measure(rig, name)
            figures = f"{duration(start)}; {duration(call)}"
        except (Problem, pytest.skip.Exception) as absent:
            figures = f"not run: {str(absent).splitlines()[0]}"
        yield Row(f"`{name}`: start with its probe; one command", figures)


def _measure(rig: Rig, name: str) -> tuple[float, float]:
    boxes = []
    with Workspace(
        Source(rig.repo), SandboxConfig(backend=name), rig.environ | prepare(name).environ
    ) as workspace:
        workspace.open()
        copies = [workspace.copy() for _ in range(5)]
        start = median(
            timed(lambda copy=copy: boxes.append(workspace.start(copy, "bench"))) for copy in copies
        )
        return start, median(timed(lambda: boxes[0].run("true", 10)) for _ in range(50))
