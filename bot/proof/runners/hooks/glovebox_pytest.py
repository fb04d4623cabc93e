"""The pytest plugin: reports each test, runs only the selected ones, and goes on after a failure."""

from __future__ import annotations

import os
import sys
import zlib
from fnmatch import fnmatch
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bot.proof.runners.hooks import glovebox_records as records
else:
    import glovebox_records as records

_FALLBACK = "--junitxml=${GLOVEBOX_RESULTS}/pytest-fallback.xml"  # for a pytest without this plugin
_CUT_SHORT = (2, 3)  # interrupted; internal error
_USAGE_ERROR, _NO_TESTS = 4, 5
_FEW = 5  # xdist takes longer to start than this many tests take to run
_LONGEST_ID = 10_000


def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> None:
    args[:] = [arg for arg in args if arg != _FALLBACK]
    environ = os.environ
    folder = environ.get(records.VARIABLE)
    if folder:
        saved = records.hide_hooks()
        options = environ.pop("PYTEST_ADDOPTS", "")
        rest = options.replace("--continue-on-collection-errors", "").replace(_FALLBACK, "")
        rest = rest.replace("-p glovebox_pytest", "").strip()
        if rest:
            environ["PYTEST_ADDOPTS"] = rest
        reporter = Reporter(folder)
        early_config.pluginmanager.register(reporter)
        saved["PYTEST_ADDOPTS"] = options
        early_config.add_cleanup(lambda: environ.update(saved))
        early_config.pluginmanager.register(Restart(saved))
        if reporter.selection.ids or os.path.exists(f"{folder}/no-threshold"):
            early_config.known_args_namespace.cov_fail_under = 0


def pytest_configure(config: Any) -> None:
    folder = getattr(config, "workerinput", {}).get("glovebox")
    if folder:  # xdist's workers read the options and collect for themselves
        config.option.maxfail = 0
        config.pluginmanager.register(Selector(folder))


def _marked(**options: bool) -> Any:
    """Do what `pytest.hookimpl` does, without importing pytest."""

    def mark(function: Any) -> Any:
        function.pytest_impl = options
        return function

    return mark


def _label(subtest: Any) -> str:
    words = [subtest.msg, *(f"{name}={value}" for name, value in subtest.kwargs.items())]
    return ", ".join(str(word) for word in words if word)


class Restart:
    """Until the session starts, a plugin may start pytest again in its place, as to set PYTHONHASHSEED."""

    def __init__(self, hooks: dict[str, str]) -> None:
        self.hooks, self.pid = hooks, os.getpid()
        self.execv, self.execve = os.execv, os.execve
        vars(os).update(execv=self.with_hooks, execve=self.with_hooks)

    def with_hooks(self, path: Any, argv: Any, env: Any = os.environ) -> Any:
        return self.execve(path, argv, {**env, **self.hooks} if os.getpid() == self.pid else env)

    def pytest_sessionstart(self) -> None:
        vars(os).update(execv=self.execv, execve=self.execve)


class Selector:
    def __init__(self, folder: str) -> None:
        self.selection = records.Selection(folder, "pytest")
        self.rootdir = ""
        self.ids: dict[str, str] = {}

    def pytest_configure(self, config: Any) -> None:
        # `-p no:legacypath` takes the old name away, and pytest 6.0 lacks the new one.
        self.rootdir = self.selection.relative(getattr(config, "rootpath", None) or config.rootdir)

    def test_id(self, nodeid: str) -> str:
        """Return the id with a path from the top of the workspace, wherever pytest was started."""
        file, separator, rest = nodeid.partition("::")
        if rest.rfind("@") > rest.rfind("]"):  # xdist adds the name of a test's group
            rest = rest.rpartition("@")[0]
        if len(rest) > _LONGEST_ID:  # a parameter of megabytes would fill the room for results
            rest = f"{rest[:_LONGEST_ID]}...{zlib.crc32(rest.encode(errors='replace')):08x}]"
        if file not in self.ids:
            self.ids[file] = os.path.normpath(os.path.join(self.rootdir, file))
        return self.ids[file] + separator + rest

    def ignores(self, path: Any) -> bool | None:
        """Skip the import of files with no selected test. None leaves the decision to the project."""
        file = self.selection.relative(path)
        if not self.selection.ids or not os.path.isfile(path) or file.endswith("__init__.py"):
            return None
        inside_rootdir = not os.path.relpath(file, self.rootdir).startswith("..")
        return (inside_rootdir and file not in self.selection.files) or None

    if getattr(sys.modules.get("pytest"), "version_tuple", (0,))[0] >= 7:

        def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
            return self.ignores(collection_path)

    else:

        def pytest_ignore_collect(self, path: Any) -> bool | None:  # type: ignore[misc]
            return self.ignores(path)

    def pytest_collectstart(self) -> None:
        # Not sooner: xdist's main process collects nothing, and the workers that it starts need the hooks.
        records.leave_python_path()

    def pytest_runtest_protocol(self, item: Any) -> None:
        records.enter(self.test_id(item.nodeid))

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self.selection.ids:
            items[:] = [item for item in items if self.selection.wants(self.test_id(item.nodeid))]


class Reporter(Selector):
    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self.folder = folder
        self.unloaded: set[str] = set()
        self.results: dict[str, dict[str, Any]] = {}

    @_marked(tryfirst=True)  # type: ignore[untyped-decorator]
    def pytest_cmdline_main(self, config: Any) -> None:
        option = config.option
        option.maxfail, option.stepwise, option.continue_on_collection_errors = 0, False, True
        if 0 < len(self.selection.ids) <= _FEW and all("::" in name for name in self.selection.ids):
            option.numprocesses, option.dist = 0, "no"

    @_marked(optionalhook=True)  # type: ignore[untyped-decorator]
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["glovebox"] = self.folder

    def pytest_sessionstart(self, session: Any) -> None:
        self.config = session.config
        self.records = records.Records(self.folder, "pytest", bool(self.selection.ids))

    def pytest_collectreport(self, report: Any) -> None:
        if report.passed or report.nodeid in self.unloaded:  # with doctests, a file is collected twice
            return
        self.unloaded.add(report.nodeid)
        result = self.new_result(report.nodeid)
        self.note(result, report)
        name = "/" + result["file"]
        is_test_file = any(fnmatch(name, "*/" + glob) for glob in self.config.getini("python_files"))
        inline = name.endswith(".py") and not is_test_file and self.config.getoption("doctestmodules", False)
        self.records.write("result", group=True, inline=inline, **result)

    def pytest_runtest_logstart(self, nodeid: str, location: tuple[str, int, str]) -> None:
        result = self.results[nodeid] = self.new_result(nodeid)
        result["inline"] = location[2].startswith("[doctest]") and result["file"].endswith(".py")
        self.records.write("running", **result)

    def pytest_runtest_logreport(self, report: Any) -> None:
        result = self.results.setdefault(report.nodeid, self.new_result(report.nodeid))
        result["seconds"] = result.get("seconds", 0) + max(getattr(report, "duration", 0), 0)
        self.note(result, report)
        context = getattr(report, "context", None)
        if hasattr(context, "kwargs") and not report.skipped:
            self.note(records.add_subtest(result, _label(context)), report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if "state" in self.results.get(nodeid, ()):
            self.records.result(self.results.pop(nodeid))

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        for nodeid in list(self.results):  # a test that crashed an xdist worker has no last report
            self.pytest_runtest_logfinish(nodeid)
        if self.selection.ids and exitstatus == _NO_TESTS:
            session.exitstatus = 0
        if exitstatus not in _CUT_SHORT:
            stopped = session.shouldstop or session.shouldfail or exitstatus == _USAGE_ERROR
            self.records.end(bool(stopped or self.results) and not self.config.option.collectonly)

    def new_result(self, nodeid: str) -> dict[str, Any]:
        name = self.test_id(nodeid)
        return {"id": name, "file": name.partition("::")[0]}

    def note(self, result: dict[str, Any], report: Any) -> None:
        in_call = getattr(report, "when", "") == "call"
        expected = report.skipped and hasattr(report, "wasxfail")
        if expected and "errors" in result:  # a later subtest changes nothing
            return
        if report.failed and result.pop("expected_failure", False):  # a real failure takes its place
            del result["errors"], result["summary"]
        if report.failed or expected:
            text = report.longreprtext
            marked = [line for line in text.splitlines() if line.startswith(("E ", "> "))]
            crash = getattr(getattr(report.longrepr, "reprcrash", None), "message", "")
            error = crash or "\n".join(marked) or text
            records.add_failure(result, "failed" if in_call else "error", text, error)
            result.setdefault("summary", "\n".join(marked[:20])[:4_000])
            if expected:
                result.update(state="skipped", expected_failure=True)
        elif report.skipped and not hasattr(report, "context"):  # one skipped subtest is not a skipped test
            result.setdefault("state", "skipped")
            if isinstance(report.longrepr, tuple):
                result.setdefault("detail", report.longrepr[2].replace("Skipped: ", "", 1))
        elif report.passed and in_call and not hasattr(report, "context"):
            result.setdefault("state", "passed")
