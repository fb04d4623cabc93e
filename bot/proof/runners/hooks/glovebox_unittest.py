"""Makes unittest's runner report each test, run only the selected ones, and go on after a failure."""

from __future__ import annotations

import os
import re
import sys
import traceback
from functools import partial, wraps
from time import perf_counter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bot.proof.runners.hooks import glovebox_records as records
else:
    import glovebox_records as records

_EVENTS = ("startTest", "stopTest", "addSuccess", "addFailure", "addError", "addSkip", "addSubTest")
_EXPECTATIONS = ("addExpectedFailure", "addUnexpectedSuccess")


def patch(runner_class: Any) -> None:
    original = runner_class.run

    @wraps(original)
    def run(runner: Any, suite: Any) -> Any:
        folder = os.environ.get(records.VARIABLE)
        if not folder or _is_inside_a_test():
            return original(runner, suite)
        saved = records.hide_hooks()
        records.leave_python_path()
        try:
            reporter = Reporter(folder)
            reporter.prepare(suite)
            make_result = runner._makeResult
            runner.failfast, runner._makeResult = False, lambda: reporter.watch(make_result())
            result = original(runner, suite)
            reporter.records.end(bool(result.shouldStop))
            if reporter.selection.ids:  # or Python 3.12 fails a run whose selected tests are all absent
                result.testsRun = result.testsRun or 1
            return result
        finally:
            os.environ.update(saved)

    runner_class.run = run


def _is_inside_a_test() -> bool:
    """Another runner may run a test that starts this one. Those inner tests are not the suite."""
    frames = (frame for frame, _ in traceback.walk_stack(None) if frame.f_code.co_name == "run")
    return any(isinstance(frame.f_locals.get("self"), sys.modules["unittest"].TestCase) for frame in frames)


class Reporter:
    def __init__(self, folder: str) -> None:
        self.selection = records.Selection(folder, "unittest")
        self.records = records.Records(folder, "unittest", bool(self.selection.ids))
        self.current: dict[str, Any] = {}
        self.started = 0.0

    def prepare(self, suite: Any) -> bool:
        """Remove the tests that were not selected, and return whether any is left."""
        if hasattr(suite, "subsuites"):  # Django's --parallel
            suite.failfast = False
            suite.subsuites = [each for each in suite.subsuites if self.prepare(each)]
            return True
        if hasattr(suite, "_tests"):
            suite._tests = [each for each in suite._tests if self.prepare(each)]
            return bool(suite._tests) or not self.selection.ids
        if not self.selection.ids:
            return True
        test = self.describe(suite)
        return self.selection.wants(test["id"]) or (test["group"] and test["file"] in self.selection.files)

    def describe(self, test: Any) -> dict[str, Any]:
        """Return a test's id and file. Loaders stand in for a module or a class with tests of their own."""
        kind, method = type(test), getattr(test, "_testMethodName", "")
        if kind.__module__ == "unittest.loader":
            file = self.module_file(method, str(getattr(test, "_exception", "")))
            return {"id": file or method, "file": file, "group": True}
        if kind.__name__ == "_ErrorHolder":  # its id is like `setUpClass (tests.test_a.Sums)`
            step, _, owner = test.id().rstrip(")").partition(" (")
            module, _, name = owner.rpartition(".") if step.endswith("Class") else (owner, "", "")
            file = self.module_file(module)
            return {"id": "::".join(filter(None, [file or module, name])), "file": file, "group": True}
        if hasattr(test, "_dt_test"):
            file = self.selection.relative(test._dt_test.filename)
            name = f"{file}::{test._dt_test.name}"
            return {"id": name, "file": file, "group": False, "inline": file.endswith(".py")}
        file = self.module_file(kind.__module__)
        name = test.id().rpartition(f"{kind.__name__}.")[2]
        return {"id": f"{file or kind.__module__}::{kind.__name__}::{name}", "file": file, "group": False}

    def module_file(self, module: str, error: str = "") -> str:
        """Find a module's file. If its import failed, the name may be only its last part."""
        loaded = getattr(sys.modules.get(module), "__file__", None)
        if loaded and not error:
            return self.selection.relative(loaded)
        endings = [module.replace(".", "/") + ending for ending in (".py", "/__init__.py")]
        paths = [path for path in re.findall(r'File "(.+?)"', error) if path.endswith(tuple(endings))]
        paths += [os.path.join(folder, ending) for folder in sys.path for ending in endings]
        return next((self.selection.relative(path) for path in paths if os.path.isfile(path)), "")

    def watch(self, result: Any) -> Any:
        for event in (*_EVENTS, *_EXPECTATIONS):
            setattr(result, event, partial(self.handle, event, getattr(result, event), result))
        return result

    def handle(self, event: str, original: Any, result: Any, test: Any, *details: Any) -> Any:
        if event == "startTest":
            self.current, self.started = self.describe(test), perf_counter()
            self.records.write("running", **self.current)
            records.enter(self.current["id"])
        elif event == "stopTest" and self.current:
            self.current.setdefault("state", "passed")
            self.records.result(dict(self.current, seconds=perf_counter() - self.started))
            self.current = {}
        elif event != "stopTest" and self.current:
            self.note(self.current, event, result, test, details)
            if event == "addSubTest":
                label = details[0].id()[len(test.id()) :].strip(" ([])")
                self.note(records.add_subtest(self.current, label), event, result, test, details)
        elif event != "stopTest":  # a class or module whose set-up failed, or a test that was never started
            record = self.describe(test)
            self.note(record, event, result, test, details)
            self.records.write("result", **record)
        return original(test, *details)

    def note(self, record: dict[str, Any], event: str, result: Any, test: Any, details: Any) -> None:
        if event == "addSkip" and not hasattr(test, "test_case"):  # one skipped subtest is not a skipped test
            record.setdefault("state", "skipped")
            record.setdefault("detail", str(details[0]))
        elif event == "addUnexpectedSuccess":
            records.add_failure(
                record, "failed", "The test was expected to fail, and passed.", "Unexpected success"
            )
        elif event != "addSkip" and details and details[-1]:
            kind, error, frames = details[-1]
            message = "".join(traceback.format_exception_only(kind, error)).strip()
            if hasattr(test, "_exception"):  # the loader calls every failure to import an ImportError
                message = re.split(r"\n(?=\S)", message)[-1]
            text = "".join(traceback.format_exception(kind, error, frames))
            records.add_failure(record, "error" if record.get("group") else "failed", text, message)
            if event == "addExpectedFailure":
                record.update(state="skipped", expected_failure=True)
