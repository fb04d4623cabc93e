"""Which commands' signs of old code count against a patch."""

from collections.abc import Collection, Mapping

from bot.proof.copies import Finished
from bot.proof.findings import Finding
from bot.proof.runs import Run, runs_tests


def stale_code(with_fix: Mapping[str, Finished]) -> list[Finding]:
    """Return why the tests ran old code. A linter beside them rebuilds nothing, and need not.

    Cargo rebuilds all that its tests use, so of its commands only one need use the changed crate.
    """
    testing = {
        command: each for command, each in with_fix.items() if each.run.reported or runs_tests(command)
    }
    reasons = {command: each.stale_code for command, each in (testing or with_fix).items()}
    by_cargo = [command for command, each in testing.items() if _is_cargo(command, each.run)]
    if not all(map(reasons.get, by_cargo)):
        reasons |= dict.fromkeys(by_cargo, ())
    texts = dict.fromkeys(text for each in reasons.values() for text in each)
    return [Finding("stale_code", text) for text in texts]


def _is_cargo(command: str, run: Run) -> bool:
    """A crate may have no tests, as one of fuzz targets has."""
    if not run.tests:
        return run.reported and "cargo " in command
    return all(case.runner in ("cargo", "nextest") for case in run.tests.values())


def imported_copies(with_fix: Mapping[str, Finished], root: str, tracked: Collection[str]) -> list[Finding]:
    """Return the changed modules that a command imported only from an untracked copy."""
    runs = (each.run for each in with_fix.values() if each.run.reported)
    copies = {
        path: file.removeprefix(f"{root}/") for run in runs for path, file in run.observed.old_copies.items()
    }
    fix = "Make the test command import the source, or make that copy again before the tests."
    return [
        Finding(
            "stale_code",
            f"`{path}` changed, but the tests import `{file}`, a copy made before the run. {fix}",
        )
        for path, file in copies.items()
        if file not in tracked
    ]
