"""Runs the model on one task, or goes on where it was interrupted, and grades the patch."""

from pathlib import Path

from bot.audit import events
from bot.audit.bundle import Bundle, open_bundle
from bot.audit.files import LOG, PATCH
from bot.backtest.grading import failing_tests
from bot.backtest.site import Site
from bot.backtest.task import Row, Task
from bot.faults import as_problem
from bot.guard.rules import Rule
from bot.job import Job, PreviousRun
from bot.outcome import Outcome
from bot.words import count

BUDGET_USED_UP = "`budget-usd` was used up."

_MOST_FAILING = 20
_ROUNDING_USD = 1e-6


def solve(site: Site, task: Task, dollars_left: float) -> Row:
    """Return the task's row. Whatever fails is said in it, and the other tasks go on."""
    row = site.folder.row(task)
    if row.solved is not None:
        return row
    try:
        if dollars_left > 0 and not _is_finished(site, task):
            _work(site, task, dollars_left)
        row = _graded(site, task)
    except Exception as error:
        row = accounted(site, task).model_copy(update={"reason": as_problem(error).what})
    site.folder.save(f"tasks/{task.id}/row.json", row)
    return row


def accounted(site: Site, task: Task) -> Row:
    """The task's row with what its runs have cost so far, and no grade."""
    bundles = _bundles(site.folder.bundle(task.id))
    if not bundles:
        return Row.of(task)
    runs, seal = [bundle.verified.run for bundle in bundles], bundles[-1].verified.seal
    facts = {
        "outcome": seal.outcome if seal else None,
        "reason": seal.reason if seal else "The run was killed.",
        "cost_usd": round(sum(run.cost_usd for run in runs), 6),
        "seconds": round(sum(run.seconds for run in runs), 1),
        "bundle": str(site.folder.bundle(task.id).relative_to(site.folder.path)),
    }
    return Row.of(task).model_copy(update=facts)


def _bundles(out: Path) -> list[Bundle]:
    """The task's runs, oldest first. A new run moves the last one's bundle to `earlier`."""
    earlier = sorted(out.glob("earlier/*"), key=lambda path: int(path.name))
    return [open_bundle(path / LOG) for path in (*earlier, out) if (path / LOG).exists()]


def _is_finished(site: Site, task: Task) -> bool:
    """Whether the model has had its whole chance: no signal, error or short budget ended its run."""
    row = accounted(site, task)
    if row.outcome is Outcome.LIMIT and Rule.LIMIT_COST in row.reason:
        return _had_whole_limit(site, task)
    if row.outcome is Outcome.STOPPED:
        return "stopped by SIG" not in row.reason
    return row.outcome not in (None, Outcome.ERROR)


def _had_whole_limit(site: Site, task: Task) -> bool:
    """Whether the last run was allowed all that `max-cost-usd` left. A run always ends below its limit."""
    *earlier, last = (bundle.verified.run for bundle in _bundles(site.folder.bundle(task.id)))
    allowed = float(str(last.started.settings["max-cost-usd"])) if last.started else 0
    return allowed + sum(run.cost_usd for run in earlier) >= site.settings.max_cost_usd - _ROUNDING_USD


def _work(site: Site, task: Task, dollars_left: float) -> None:
    out, earlier = site.folder.bundle(task.id), None
    if bundles := _bundles(out):
        notebooks = (
            each for bundle in bundles for each in bundle.events() if isinstance(each, events.NotebookChanged)
        )
        notes = [each.notes for each in notebooks][-1:]
        diff = next(filter(None, map(_patch_beside, reversed(bundles))), b"")
        earlier = PreviousRun(diff, notes="".join(notes)) if diff or notes else None
    own_left = site.settings.max_cost_usd - accounted(site, task).cost_usd
    settings = site.settings.model_copy(update={"max_cost_usd": min(own_left, dollars_left)})
    site.run(Job(site.source(task.base), "", task.documents, earlier=earlier), out, settings)


def _patch_beside(bundle: Bundle) -> bytes:
    """A killed run's patch is not sealed, and is still its last finished edit."""
    return bundle.files.read(PATCH) if PATCH in bundle.files.names else b""


def _graded(site: Site, task: Task) -> Row:
    row, diff = accounted(site, task), site.folder.patch(task.id)
    if not _is_finished(site, task):
        short = row.outcome in (None, Outcome.LIMIT)
        return row.model_copy(update={"reason": BUDGET_USED_UP}) if short else row
    if not task.tests:
        return row.model_copy(update={"reason": "The tasks file names no tests for it."})
    if not diff:
        return row.model_copy(update={"solved": False, "reason": f"There is no patch. {row.reason}"})
    failing = failing_tests(site, task, diff)
    reason = (
        f"{count(len(failing), 'hidden test fails', 'hidden tests fail')}."
        if failing
        else "The hidden tests pass."
    )
    return row.model_copy(
        update={"solved": not failing, "reason": reason, "failing": tuple(failing[:_MOST_FAILING])}
    )
