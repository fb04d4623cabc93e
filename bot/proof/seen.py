"""What one run says about one test."""

from enum import Enum, auto

from bot.proof.runs import Case, Run


class Seen(Enum):
    PASSED = auto()
    FAILED = auto()
    EXPECTED_FAILURE = auto()
    CRASHED = auto()  # the run hung or crashed before it had the test's result
    LACKS_NAME = auto()  # the test did not build or import, or passed an argument that does not exist
    SKIPPED = auto()
    ABSENT = auto()


WRONG_BEHAVIOUR = (Seen.FAILED, Seen.EXPECTED_FAILURE, Seen.CRASHED)
RED = (Seen.FAILED, Seen.CRASHED, Seen.LACKS_NAME)


def seen_in(run: Run, name: str, command: str) -> Seen:
    """The name `command` stands for the command as a whole, which counts as one test."""
    if name == command:
        return _of_command(run)
    if case := _case(run, name):
        return _of_case(case)
    return _of_stop(run) or Seen.ABSENT


def failure_in(run: Run, name: str) -> str:
    """The few lines that say how the test failed."""
    case = _case(run, name)
    if case and case.gist and not case.opaque:
        return case.gist
    if run.crash:
        return f"The run {run.crash}."
    return run.last_words


def function_of(name: str) -> str:
    """A test's name without its parameters."""
    return name.partition("[")[0].rstrip()


def _case(run: Run, name: str) -> Case | None:
    return (run.cases or {}).get(name) or run.find(name)


def _of_command(run: Run) -> Seen:
    if not run.failed_without_report:
        return Seen.PASSED
    return _of_stop(run) or Seen.FAILED


def _of_stop(run: Run) -> Seen | None:
    """What stopped a run. A runner whose set-up fails on an import may leave its results cut off."""
    if run.build_failed or run.lacks_name:
        return Seen.LACKS_NAME
    return Seen.CRASHED if run.crash else None


def _of_case(case: Case) -> Seen:
    if case.passed:
        return Seen.PASSED
    if case.state == "skipped" and not case.expected_failure:
        return Seen.SKIPPED
    if case.lacks_name:
        return Seen.LACKS_NAME
    return Seen.EXPECTED_FAILURE if case.expected_failure else Seen.FAILED
