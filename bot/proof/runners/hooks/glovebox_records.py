"""Writes the records of one call of a Python runner. bot/proof/runners/records.py reads them."""

from __future__ import annotations

import json
import os
import re
import sys
import tempfile
import time
from typing import Any

VARIABLE = "GLOVEBOX_RESULTS"
_TEXT_LENGTH = 4_000


def hide_hooks() -> dict[str, str]:
    """Take the hooks out of the environment that tests see, and return the variables that restore it."""
    environ = os.environ
    saved = {VARIABLE: environ.pop(VARIABLE), "PATH": environ.get("PATH", os.defpath)}
    saved["PYTHONPATH"] = environ.get("PYTHONPATH", "")
    folders = saved["PATH"].split(os.pathsep)
    environ["PATH"] = os.pathsep.join(
        each for each in folders if not each.startswith(environ["GLOVEBOX_SHIMS"])
    )
    return saved


def leave_python_path() -> None:
    """Take the hooks off PYTHONPATH. They would add a fifth to the start of each Python that a test runs."""
    hooks = os.path.dirname(__file__)
    others = [each for each in os.environ.pop("PYTHONPATH", hooks).split(os.pathsep) if each != hooks]
    if others:
        os.environ["PYTHONPATH"] = os.pathsep.join(others)


class Selection:
    """The ids to run. A file, class or function stands for the tests in it."""

    def __init__(self, folder: str, runner: str) -> None:
        self.root = os.environ["GLOVEBOX_ROOT"]
        self.ids: set[str] = set()
        path = os.path.join(folder, runner + ".select")
        if os.path.exists(path):
            with open(path, encoding="utf-8") as file:
                self.ids = set(json.load(file))
        self.files = {name.partition("::")[0] for name in self.ids}

    def relative(self, path: object) -> str:
        return os.path.relpath(str(path), self.root)

    def wants(self, name: str) -> bool:
        parts = name.partition("[")[0].split("::")
        outer = ("::".join(parts[: end + 1]) for end in range(len(parts)))
        return not self.ids or name in self.ids or not self.ids.isdisjoint(outer)


class Records:
    def __init__(self, folder: str, runner: str, narrowed: bool) -> None:
        descriptor, _ = tempfile.mkstemp(
            ".jsonl", f"{runner}-{time.time_ns()}-", folder
        )  # in the order of the calls
        os.fchmod(descriptor, 0o644)
        self.file = os.fdopen(descriptor, "wb", 0)
        # Tests replace these, and fork.
        self.encode, self.getpid, self.pid = (
            json.JSONEncoder(ensure_ascii=False).encode,
            os.getpid,
            os.getpid(),
        )
        self.write("start", narrowed=narrowed)
        with open(os.path.join(folder, "interpreter"), "wb") as file:
            file.write(os.fsencode(sys.executable))

    def write(self, event: str, **fields: Any) -> None:
        if self.getpid() == self.pid:
            self.file.write(self.encode(dict(fields, event=event)).encode("utf-8", "replace") + b"\n")

    def result(self, result: dict[str, Any]) -> None:
        """Write a test's result. If it failed, each of its subtests is a result too."""
        subtests = result.pop("subtests", [])
        self.write("result", **result)
        for subtest in subtests if result.get("state") in ("failed", "error") else ():
            self.write("result", **subtest)

    def end(self, incomplete: bool) -> None:
        self.write("end", incomplete=incomplete)
        self.file.close()


def add_failure(result: dict[str, Any], state: str, detail: str, error: str) -> None:
    """Add to a test's result. A test can fail several times, in subtests and in its tear-down."""
    if result.get("state") != "failed":
        result["state"] = state
    if "errors" not in result:
        result["detail"] = detail[-_TEXT_LENGTH:]
        name = re.escape(os.path.basename(result.get("file", "")))
        result["lines"] = [int(line) for line in re.findall(rf'\b{name}(?::|", line )(\d+)', detail)[:1]]
    result.setdefault("errors", []).append(error[:_TEXT_LENGTH])


def add_subtest(result: dict[str, Any], label: str) -> dict[str, Any]:
    """Return a new result, which passes so far, for one subtest."""
    name = f"{result['id']} [subtest {label}]"
    subtest = {"id": name, "file": result["file"], "selector": result["id"], "state": "passed"}
    result.setdefault("subtests", []).append(subtest)
    return subtest


def enter(test: str) -> None:
    """Tell the observer, if there is one, which test runs now."""
    watch: Any = sys.modules.get("glovebox_watch")
    if watch:
        watch.WATCH.enter(test)
