"""The backtest's report.html: one file that works offline."""

from collections.abc import Sequence
from importlib.resources import files

from bot.audit.page.diff import split_diff
from bot.audit.page.html import asset, render_html
from bot.backtest.folder import Folder
from bot.backtest.score import Score
from bot.backtest.task import Task


def render_page(score: Score, tasks: Sequence[Task], folder: Folder) -> str:
    own = files("bot.backtest")
    shares = (("Solved", score.solved), ("Proven, and passed the hidden tests", score.proven))
    patches = {
        task.id: (
            ("The model's patch", *split_diff(folder.patch(task.id))),
            ("The real fix", *split_diff(task.diff)),
        )
        for task in tasks
    }
    return render_html(
        own.joinpath("page.html").read_text(encoding="utf-8"),
        asset("page.css") + own.joinpath("page.css").read_text(encoding="utf-8"),
        "",
        score=score,
        shares=[(title, share) for title, share in shares if share],
        patches=patches,
        highest_cost=max((row.cost_usd for row in score.rows), default=0),
    )
