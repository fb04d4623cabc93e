"""The steps of a backtest: find tasks, ask, run them, and report."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

from bot.audit.text import one_line
from bot.backtest import swebench
from bot.backtest.finding import find_tasks
from bot.backtest.folder import Folder, identity
from bot.backtest.options import DEFAULT_LIMIT
from bot.backtest.page import render_page
from bot.backtest.progress import progress_bar
from bot.backtest.score import Score
from bot.backtest.site import Site
from bot.backtest.solving import BUDGET_USED_UP, accounted, solve
from bot.backtest.task import Plan, Task
from bot.context.credentials import check_credentials
from bot.words import count
from sandbox.errors import BadInput

_GRADES = {True: "solved", False: "not solved", None: "not graded"}


def check(site: Site, *, dry_run: bool) -> None:
    """Refuse what would otherwise fail only after the search for tasks."""
    if not site.settings.commands:
        raise BadInput("A backtest grades by tests, and `test-command` is not set.", "Give --test-command.")
    if site.settings.prepare:
        raise BadInput("`prepare` would change each task's code.", "Leave it out. `setup` installs.")
    if not dry_run:
        check_credentials(site.settings, site.environ)
    site.folder.keep_to(identity(site.settings))


def plan_tasks(site: Site, tasks_file: Path | None = None) -> tuple[Plan, list[Task]]:
    """Find all the tasks, and return those of this shard."""
    if tasks_file:
        tasks, skipped = swebench.read_tasks(tasks_file, site.clone)
        tasks = tasks[: site.options.limit]
    else:
        limit = site.options.limit or DEFAULT_LIMIT
        with progress_bar("Finding tasks", limit) as bar:
            tasks, skipped = find_tasks(site, limit, bar)
    for task in tasks:
        site.folder.save(f"tasks/{task.id}/task.json", task)
    plan = Plan(model=site.settings.model, tasks=tuple(task.id for task in tasks), skipped=skipped)
    site.folder.save("plan.json", plan)
    number, shards = site.options.shard or (1, 1)
    return plan, tasks[number - 1 :: shards]


def most_cost(site: Site, tasks: Sequence[Task]) -> float:
    """The most that the tasks can still cost."""
    open_tasks = (task for task in tasks if site.folder.row(task).solved is None)
    own = sum(max(0, site.settings.max_cost_usd - accounted(site, task).cost_usd) for task in open_tasks)
    return max(0, min(own, _dollars_left(site, tasks)))


def describe_plan(site: Site, plan: Plan, tasks: Sequence[Task]) -> list[str]:
    rows = [site.folder.row(task) for task in tasks]
    lines = [f"{count(len(rows), 'task')}:" if rows else "No task was found."]
    for row in rows:
        done = "" if row.solved is None else f", {_GRADES[row.solved]} already"
        lines.append(f"  {row.id}  {one_line(row.title, 70)} ({row.source}{done})")
    lines += Score(plan, rows).cautions()
    if rows:
        lines.append(f"With {plan.model}, they can cost ${most_cost(site, tasks):,.2f} at most.")
    return lines


def run_tasks(site: Site, plan: Plan, tasks: Sequence[Task]) -> Score:
    """The report is written again after each task, so an interrupted backtest has one too."""
    score = write_report(site.folder, plan, tasks)
    used_up = False  # what one task could not use is too little to start another
    with progress_bar("Running tasks", len(tasks)) as bar:
        for task in tasks:
            bar.working_on(f"{task.id} {task.title}")
            row = solve(site, task, 0 if used_up else _dollars_left(site, tasks))
            used_up = used_up or row.reason == BUDGET_USED_UP
            score = write_report(site.folder, plan, tasks)
            bar.advance(f"{row.id} is {_GRADES[row.solved]} (${row.cost_usd:.2f}). {row.reason}")
    return score


def join(folder: Folder, places: Sequence[Path]) -> Score:
    plan = folder.join(places)
    return write_report(folder, plan, [task for name in plan.tasks if (task := folder.task(name))])


def write_report(folder: Folder, plan: Plan, tasks: Sequence[Task]) -> Score:
    score = Score(plan, [folder.row(task) for task in tasks])
    patches = ((row.id, folder.patch(row.id)) for row in score.rows if row.bundle)
    folder.write("predictions.jsonl", swebench.predictions(plan.model, patches))
    folder.write("results.json", json.dumps(score.as_json(), indent=1) + "\n")
    folder.write("report.html", render_page(score, tasks, folder))
    return score


def _dollars_left(site: Site, tasks: Sequence[Task]) -> float:
    if site.options.budget_usd is None:
        return math.inf
    _, shards = site.options.shard or (1, 1)
    return site.options.budget_usd / shards - sum(_cost(site, task) for task in tasks)


def _cost(site: Site, task: Task) -> float:
    row = site.folder.row(task)
    return (accounted(site, task) if row.solved is None else row).cost_usd
