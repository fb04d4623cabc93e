"""When `prove` passes, and when it says how to accept a change."""

from types import SimpleNamespace

import pytest

from bot.job import Job
from bot.outcome import Outcome
from bot.result import Result
from bot.run.check import as_check
from bot.steps.action import _exit_code
from sandbox.errors import BadInput
from sandbox.source import Source
from tests.proof.worlds import proof_by

DRAFT = "proof.changed-expectation"


def result(name):
    """The result with this outcome, or of this rule."""
    if name.startswith("proof.") or Outcome(name).publishable:
        proof = proof_by(name)
        return Result(proof.outcome, "", proof=proof)
    return Result(Outcome(name), "")


def check(given, *fail_on, accepted=False):
    job = Job(Source("."), "", mode="prove", accepts_changed_tests=accepted)
    return as_check(given, job, SimpleNamespace(note=lambda text: None), "say so", fail_on)


@pytest.mark.parametrize("name", [*Outcome, DRAFT])
def test_by_default_it_passes_exactly_when_the_status_is_green(name):
    assert check(result(name)).exit_code == int(name not in ("proven", "tests_passed"))


@pytest.mark.parametrize(
    ("outcome", "exit_code"),
    [("proven", 0), ("tests_passed", 1), ("inconclusive", 0), ("blocked", 1), ("limit", 1), ("stopped", 1)],
)
def test_fail_on_chooses_only_among_the_verdicts(outcome, exit_code):
    given, fail_on = result(outcome), ("tests_passed", "tests_failed")
    assert check(given, *fail_on).exit_code == exit_code
    assert _exit_code(check(given), fail_on) == _exit_code(given, fail_on) == exit_code


def test_an_error_keeps_its_own_exit_code():
    assert check(Result.of_problem(BadInput("Bad.", "Fix it.")), "tests_failed").exit_code == 2


@pytest.mark.parametrize("outcome", ["inconclusive", "untested", "no_change", "needs_input"])
def test_a_fix_that_is_not_green_still_exits_0(outcome):
    assert _exit_code(result(outcome), ()) == _exit_code(result(outcome), ("tests_failed",)) == 0


@pytest.mark.parametrize(
    ("given", "advised"),
    [
        (result("proof.test-removed"), True),
        (result("proof.test-skipped"), True),
        (result(DRAFT), True),
        (result("inconclusive"), False),
        (result("tests_failed"), False),
        (result("tests_passed"), False),
        (result("blocked"), False),
    ],
)
def test_accepting_is_advised_only_where_it_would_help(given, advised):
    assert ("say so" in check(given).advice, check(given, accepted=True).advice) == (advised, "")
