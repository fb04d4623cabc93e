"""The test runs behind the verdict, side by side."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.audit import events
from bot.words import STAGES

_MAX_ROWS = 2000
_BEFORE = ("before", "kept")
_COLUMNS = (*_BEFORE, "old_tests", "without_fix", "with_fix", "again")  # the small runs are in the timeline


@dataclass(frozen=True)
class Row:
    name: str
    results: tuple[str, ...]  # by stage; empty where the test did not run


@dataclass(frozen=True)
class Table:
    command: str
    runs: tuple[events.TestsRan, ...]
    notable: list[Row]
    steady: list[Row]  # passed, or were skipped, before the patch and with it
    left_off: int


def tables_of(history: Iterable[events.Event]) -> list[Table]:
    """Return a table for each test command. An earlier attempt's runs are left out."""
    runs: list[events.TestsRan] = []
    tree = None
    for event in history:
        if isinstance(event, events.WorkspaceOpened):
            runs = []
        elif isinstance(event, events.PatchTaken) and event.tree != tree:
            runs, tree = [run for run in runs if run.stage in _BEFORE], event.tree
        elif isinstance(event, events.TestsRan) and event.stage in _COLUMNS:
            same = [run for run in runs if (run.stage, run.command) == (event.stage, event.command)]
            runs = [run for run in runs if run not in same]
            runs.append(_joined(same[0], event) if same else event)
    runs.sort(key=lambda run: list(STAGES).index(run.stage))
    commands = dict.fromkeys(run.command for run in runs)
    return [_table(command, tuple(run for run in runs if run.command == command)) for command in commands]


def _joined(first: events.TestsRan, second: events.TestsRan) -> events.TestsRan:
    """Two runs of one stage, each of some of the tests, as one column."""
    return second.model_copy(update={"tests": {**(first.tests or {}), **(second.tests or {})}})


def _table(command: str, runs: tuple[events.TestsRan, ...]) -> Table:
    notable: list[Row] = []
    steady: list[Row] = []
    whole = [run.tests for run in runs if run.tests is not None and run.stage in (*_BEFORE, "with_fix")]
    for name in sorted({name for run in runs for name in run.tests or ()}):
        row = Row(name, tuple((run.tests or {}).get(name, "") for run in runs))
        same = set(row.results) - {""} in ({"passed"}, {"skipped"}) and all(name in run for run in whole)
        if same:
            steady.append(row)
        else:
            notable.append(row)
    left_off = max(0, len(notable) - _MAX_ROWS) + max(0, len(steady) - _MAX_ROWS)
    return Table(command, runs, notable[:_MAX_ROWS], steady[:_MAX_ROWS], left_off)
