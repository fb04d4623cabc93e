"""Which tests a task names. Those must pass, even if they failed before."""

import re
from collections.abc import Iterator, Mapping

from bot.proof.runs import Case
from bot.proof.seen import function_of

_TASK_LENGTH = 200_000
_SHORTEST_TITLE = 16  # a shorter one, such as "works", is in many tasks by chance
_BETWEEN = ("::", ".", "#", " > ", " \u203a ")


def named_in(task: str, tests: Mapping[str, Case]) -> Iterator[str]:
    task = task[:_TASK_LENGTH]
    words = set(re.findall(r"\w+", task))
    for name, case in tests.items():
        if _is_named(name, task, words) or (case.group and f"{name}::" in task):
            yield name


def _is_named(name: str, task: str, words: set[str]) -> bool:
    """Whether the task has the test's id, or its own name where that could be nothing else."""
    outer, _, own = function_of(name).rpartition("::")
    if "[" in name and f"{own}[" in task:
        return name.rpartition("::")[2] in task
    if own not in (words if own.isidentifier() else task):
        return False
    if outer and name in task:
        return True
    # Runners print a test after its class, module or suite: `CalcTest.adds`, `tests::adds`, `calc > adds`.
    owner = re.split(r"::|[./]", outer)[-1]
    if owner and any(f"{owner}{between}{own}" in task for between in _BETWEEN):
        return True
    if own.isidentifier():
        looks_like_a_test = own.lower().startswith("test") or own.endswith(("_test", "Test"))
        return (looks_like_a_test and len(own) > len("tests")) or own.count("_") > 1
    return len(own) >= _SHORTEST_TITLE or f"`{own}`" in task
