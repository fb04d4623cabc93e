"""Runs inside the project's own pytest, in the sandbox, and writes one JUnit file for each call.

`--junitxml` is not enough: the project's own flag overrides it, and a second call overwrites the first.
This file must load on old versions of Python and pytest, and can import nothing of Glovebox's.
"""

from __future__ import annotations

import os
import re
import tempfile
from typing import Any
from xml.etree import ElementTree

FOLDER_VARIABLE = "GLOVEBOX_REPORTS"
FOLDER = ".git/glovebox"
# For a pytest that does not load this plugin. Where it does, the plugin takes the flag out again.
FALLBACK = "--junitxml=${GLOVEBOX_REPORTS}/fallback.xml"

_CUT_SHORT = (2, 3, 4)  # interrupted; internal error; usage error
_SEVERITY = ("passed", "skipped", "error", "failure")
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> None:
    args[:] = [arg for arg in args if arg != FALLBACK]
    # Hidden from the tests, so that a pytest which they start themselves reports nothing.
    environ = os.environ
    folder = environ.pop(FOLDER_VARIABLE, None)
    if folder:
        options = environ.pop("PYTEST_ADDOPTS", "")
        rest = options.replace(FALLBACK, "").replace("--continue-on-collection-errors", "").strip()
        if rest:
            environ["PYTEST_ADDOPTS"] = rest
        early_config.pluginmanager.register(Reporter(folder))
        early_config.add_cleanup(lambda: environ.update({FOLDER_VARIABLE: folder, "PYTEST_ADDOPTS": options}))


def pytest_configure(config: Any) -> None:
    if hasattr(config, "workerinput"):  # xdist's workers read -x for themselves
        config.option.maxfail = 0


class Reporter:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.path = ""
        self.root = ""
        self.results: dict[str, tuple[str, str, str]] = {}

    def pytest_cmdline_main(self, config: Any) -> None:
        # With -x, a test that failed before would hide every regression behind it.
        config.option.maxfail = 0
        config.option.stepwise = False

    def pytest_sessionstart(self, session: Any) -> None:
        self.root = os.path.relpath(str(session.config.rootdir), self.folder[: -len(FOLDER)])
        # The file stays empty unless the session ends normally.
        descriptor, self.path = tempfile.mkstemp(".xml", "pytest-", self.folder)
        os.fchmod(descriptor, 0o644)
        os.close(descriptor)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.note(report, "error" if report.failed else "skipped", "collection failure")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self.note(report, "failure" if report.when == "call" else "error")
        elif report.skipped and not hasattr(report, "context"):  # one skipped subtest is not a skipped test
            self.note(report, "skipped")
        elif report.passed and report.when == "call":
            self.note(report, "passed")

    def note(self, report: Any, kind: str, message: str = "") -> None:
        earlier = self.results.get(report.nodeid)
        if not earlier or _SEVERITY.index(kind) > _SEVERITY.index(earlier[0]):
            detail = report.longreprtext[-4_000:] if report.failed else ""
            self.results[report.nodeid] = (kind, message, detail)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if exitstatus in _CUT_SHORT:
            return
        suite = ElementTree.Element("testsuite")
        for nodeid, (kind, message, detail) in self.results.items():
            file, separator, rest = nodeid.partition("::")
            file = os.path.normpath(os.path.join(self.root, file))
            case = ElementTree.SubElement(suite, "testcase", name=file + separator + rest, file=file)
            if kind != "passed":
                ElementTree.SubElement(case, kind, message=message if kind == "error" else "").text = detail
        with open(self.path, "w", encoding="utf-8") as report:
            report.write(_NOT_XML.sub("?", ElementTree.tostring(suite, encoding="unicode")))
