"""The second try for a weak proof."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from bot.agent.loop import Declined
from bot.outcome import Outcome, RunEnded
from bot.result import Result
from bot.run.retries import Retries
from tests.doubles.model import call, refusal, say, together
from tests.proof.worlds import World, prove
from tests.support.repos import FIX, REGRESSION_TEST
from tests.support.runs import PYTEST, replay

WEAK_TEST = {**REGRESSION_TEST, "content": REGRESSION_TEST["content"].replace("(1, 2) == 3", "(3, 0) == 3")}
FIRST_TRY = together(call("edit_file", **FIX), call("write_file", **WEAK_TEST)), say("Fixed add.")
WEAK = Result(
    Outcome.TESTS_PASSED,
    "",
    patch=SimpleNamespace(tree="first"),
    proof=prove(World("+a", "+a +n", "+a +n")),
)


def test_a_test_that_passes_without_the_fix_can_be_improved_and_the_replay_follows(fix, model, repo):
    run = fix(*FIRST_TRY, call("write_file", **REGRESSION_TEST), say("Better."), test_command=PYTEST)

    assert run.outcome == "proven"
    assert "pass without your fix" in model.told()
    assert "leave the patch as it is and explain why" in model.told()
    assert replay(run.out, repo) == 0


@pytest.mark.slow
def test_a_second_try_that_ends_early_leaves_the_first_verdict(fix, repo):
    run = fix(*FIRST_TRY, refusal(), test_command=PYTEST)

    assert (run.outcome, run.exit_code) == ("tests_passed", 0)
    assert "Fixed add." in run.report
    assert "second try" in run.report
    assert replay(run.out, repo) == 0


def test_there_is_no_second_try_beyond_the_budget(fix):
    run = fix(*FIRST_TRY, test_command=PYTEST, max_turns=2)

    assert (run.outcome, len(run.events("attempt_started"))) == ("tests_passed", 1)


def test_only_a_weakness_is_told_and_only_once():
    retries = Retries()

    assert retries.feedback(replace(WEAK, proof=prove(World("+a", "+a nn", "+a +n")))) is None
    assert "also pass without your fix" in retries.feedback(WEAK)
    assert retries.feedback(WEAK) is None


@pytest.mark.parametrize(
    ("kind", "outcome", "tree", "stands"),
    [
        (RunEnded, Outcome.LIMIT, "first", True),
        (RunEnded, Outcome.ERROR, "first", True),
        (Declined, Outcome.STOPPED, "first", True),
        (RunEnded, Outcome.LIMIT, "changed", False),
        (RunEnded, Outcome.STOPPED, "first", False),
        (RunEnded, Outcome.NEEDS_INPUT, "first", False),
    ],
)
def test_the_first_verdict_stands_only_for_the_same_patch_and_never_against_a_stop(
    kind, outcome, tree, stands
):
    retries, ending = Retries(), Result(outcome, "", patch=SimpleNamespace(tree=tree))
    retries.feedback(WEAK)

    assert (retries.still_standing(ending, kind(outcome, "")) is WEAK) == stands
