import itertools

import pytest

from bot.agent.budget import Repeats
from bot.guard.rules import Rule
from bot.outcome import RunEnded


@pytest.mark.parametrize("cycle", ["a", "ab", "aab", "abcd"])
def test_a_cycle_is_noticed_and_then_ends_the_run(cycle):
    repeats = Repeats()
    notices = [repeats.watch(call, "same") for call in cycle * 3]
    assert notices[-1]
    assert not any(notices[:-1])
    with pytest.raises(RunEnded, match=Rule.LIMIT_LOOP):
        [repeats.watch(call, "same") for call in cycle * 7]


def test_a_changing_timing_does_not_hide_a_cycle():
    repeats = Repeats()
    assert [repeats.watch("pytest", f"1 failed in 0.{n}s") for n in range(3)][-1]


def test_the_same_call_between_different_edits_is_no_cycle():
    repeats = Repeats()
    calls = itertools.chain.from_iterable((f"edit {n}", "run_tests") for n in range(50))
    assert not any(repeats.watch(call, "1 failed") for call in calls)


def test_the_same_call_with_new_results_is_no_cycle():
    repeats = Repeats()
    assert not any(repeats.watch("tail log", f"line {n}") for n in range(50))
