"""What CI's own names for its steps say of the tests, where no rule knows the command."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from bot.init.ci.jobs import Job
from bot.init.ci.names import oddness, says_test_or_ci
from bot.init.ci.pieces import Script
from bot.init.ci.programs import Kind
from bot.init.lines import Command
from bot.init.plan import Omission, Plan
from bot.init.project import Project

_THE_TESTS = re.compile(r"(run )?(the |all |unit )*(tests?|test suite)( (with|on|using) .*)?", re.IGNORECASE)
_SOME_TESTS = re.compile(r"run ((?!for |before )\S+ ){0,3}\S*(tests|test suite)\b.*", re.IGNORECASE)
_SELECTS = re.compile(r"(^| )(-[mk] |[^-\s]\S*/)")  # a marker, a name or a path
_MISSED = "The step `{}` is not run, and it may hold the main tests."
_SAYS_SOME, _SAYS_NOTHING, _SAYS_ALL = range(3)


def is_named_for_tests(script: Script) -> bool:
    return bool(_THE_TESTS.fullmatch(script.fields.get("name", "")))


def guess_the_tests(project: Project, job: Job, scripts: Sequence[Script]) -> Script | None:
    """In a job with no known test command, take another for it, and return that one's step.

    It ends the step that is named for the tests, or it is a script of the project's that ends the job.
    """
    work = [(script, piece) for script in scripts for piece in script.pieces if piece.kind is not Kind.PRINT]
    if not work or any(piece.kind is Kind.TEST for _, piece in work):
        return None
    named = next((script for script, _ in work if is_named_for_tests(script)), None)
    script, piece = [each for each in work if named is None or each[0] is named][-1]
    paths = (
        posixpath.normpath(posixpath.join(script.folder, words[0])) for words in piece.purpose.commands[:1]
    )
    is_meant = "pull_request" in job.events or says_test_or_ci(job.origin)
    if piece.kind is not Kind.OTHER or not piece.purpose.commands or "\n" in piece.statement.text:
        return None
    if not (named or (is_meant and project.first(*paths))):
        return None
    script.take_as(piece, Kind.TEST)
    return script


def report_missed_steps(
    names: Mapping[str, str], tests: Sequence[Command], linters: Sequence[Command], plan: Plan
) -> None:
    """Name each step that says that it runs tests and gave no line. Doubt the lines if it may be the suite.

    `names` has the name of each step by its origin.
    """
    best = max(_claim(name) for origin, name in names.items() if _has(origin, tests))
    if not all(_SELECTS.search(" ".join(each.purpose.commands[0][1:])) for each in tests):
        best = max(best, _SAYS_NOTHING)
    for origin, name in names.items():
        if _claim(name) == _SAYS_NOTHING or _has(origin, [*tests, *linters]):
            continue
        if not _has(origin, plan.not_run):
            plan.not_run.append(Omission(f"the step `{name}`", origin, "no rule knows how it tests"))
        if best <= _claim(name) and best != _SAYS_ALL and not oddness(name) and not plan.doubts:
            plan.doubts.append(_MISSED.format(name))


def doubt_unread_suite(names: Mapping[str, str], linters: Sequence[Command], plan: Plan) -> None:
    """In a job that gave no test line, a step may still say that it runs the suite."""
    unread = (name for origin, name in names.items() if not _has(origin, [*linters, *plan.not_run]))
    plan.doubts += (_MISSED.format(name) for name in unread if _claim(name) == _SAYS_ALL)


def _has(origin: str, among: Sequence[Command | Omission]) -> bool:
    return any(f"{each.origin} >".startswith(f"{origin} >") for each in among)  # or a step of its action


def _claim(name: str) -> int:
    """Return how likely a step that tests is to run the whole suite, going by its name."""
    if _THE_TESTS.fullmatch(name):
        return _SAYS_ALL
    return _SAYS_SOME if _SOME_TESTS.fullmatch(name) else _SAYS_NOTHING
