"""The order of the search, with no sandbox."""

import random

import pytest

from bot.reproduce.search import Mark, bounds, next_positions


def search(length, mark_of, growth=3, known=()):
    marks = {0: Mark.NEW} | {position: mark_of(position) for position in known}
    while positions := next_positions(marks, length, growth):
        assert marks.keys().isdisjoint(positions)
        marks |= {position: mark_of(position) for position in positions}
    return bounds(marks), len(marks) - 1


def changed_at(commit, skipped=()):
    return lambda at: Mark.SKIPPED if at in skipped else Mark.NEW if at <= commit else Mark.OLD


@pytest.mark.parametrize(("known", "most"), [((999,), 11), ((), 16)])
def test_any_of_a_thousand_commits_is_found_in_few_runs(known, most):
    for commit in range(999):
        found, runs = search(1_000, changed_at(commit), known=known)
        assert (found, runs <= most) == ((commit, commit + 1), True)


def test_a_stretch_that_cannot_run_gives_its_ends_and_is_not_walked():
    found, runs = search(1_000, changed_at(400, range(300, 700)))
    assert (found, runs < 35) == ((299, 700), True)


def test_a_change_just_after_the_commits_that_cannot_run_is_found():
    assert search(1_000, changed_at(498, range(500, 1_000)))[0] == (498, 499)
    assert search(1_000, changed_at(999, range(500, 1_000)))[0] == (499, None)


def test_the_range_always_holds_the_change():
    chance = random.Random(1)
    for _ in range(500):
        length = chance.randrange(2, 200)
        commit, skipped = chance.randrange(length - 1), chance.sample(range(1, length), length // 3)
        (new, old), _ = search(length, changed_at(commit, skipped))
        assert new <= commit < (old or length)


def test_a_history_of_one_commit_has_nothing_to_try():
    assert search(1, changed_at(0)) == ((0, None), 0)
