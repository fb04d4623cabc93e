import pytest

from bot.backtest.score import Score, interval
from bot.backtest.task import Plan, Row


@pytest.mark.parametrize(
    ("solved", "graded", "low", "high"), [(0, 10, 0, 0.2775), (5, 10, 0.2366, 0.7634), (20, 20, 0.8389, 1)]
)
def test_the_interval_is_wilsons(solved, graded, low, high):
    assert interval(solved, graded) == pytest.approx((low, high), abs=1e-4)


def test_a_fix_costs_what_the_unsolved_tasks_cost_too():
    rows = [
        Row(id="a", title="", source="issue", solved=each, cost_usd=1, seconds=60)
        for each in (True, False, None)
    ]
    score = Score(Plan(model="m", tasks=(), skipped={}), rows).as_json()
    assert [score[name] for name in ("share", "cost_usd", "cost_usd_per_fix", "seconds_per_fix")] == [
        0.5,
        3,
        2,
        120,
    ]
