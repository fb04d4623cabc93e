"""Which tests are to show the bug: the one that was named, or those that the patch adds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from bot.proof.runners.selection import of_names
from bot.proof.runners.sources import Sources
from bot.proof.runs import SUBTEST, Case, Run
from bot.proof.seen import function_of
from bot.reproduce.exam import Candidate
from bot.reproduce.trials import Trial
from sandbox.patch import Patch
from sandbox.workspace.workspace import Workspace


def located(workspace: Workspace, patch: Patch, names: Sequence[str]) -> dict[str, Case] | None:
    """Return what makes a runner select these tests or files, or None if it must run everything."""
    checkout = workspace.copy(patch)
    try:
        selection = of_names(names, {}, Sources(checkout.root, workspace.path))
    finally:
        checkout.remove()
    pairs = ((runner, selector) for runner, selectors in selection.items() for selector in selectors)
    return {
        f"{selector} ({runner})": Case("skipped", runner=runner, selector=selector)
        for runner, selector in pairs
    } or None


def named(test: str, trial: Trial, select: Mapping[str, Case] | None) -> list[Candidate]:
    """Return the tests whose id is `test`, or else ends with it, or else those in that file or class."""
    tests = _tests(trial.run)
    file, _, rest = test.removeprefix("./").partition("::")
    dotted = {name: name.replace(".py::", ".").replace("::", ".").replace("/", ".") for name in tests}
    for found in (
        [name for name in tests if test in (name, function_of(name), dotted[name])],
        [
            name
            for name in tests
            if _ends_with(name, test) or (tests[name].file == file and _ends_with(name, rest))
        ],
        [name for name in tests if name.startswith(f"{test}::") or (tests[name].file == file and not rest)],
    ):
        if found:
            return _by_function(trial.command, found, tests)
    if trial.run.crash and select and rest:
        return [Candidate(trial.command, {trial.command: Case("failed", file=file)}, select, test)]
    return [_whole(trial, None)] if test == trial.command else []


def added(before: Run, trial: Trial, patch: Patch, *, edited_too: bool) -> list[Candidate]:
    """Return the tests that are new. `edited_too`: if there are none, those of the changed files."""
    tests, had = _tests(trial.run), set(map(function_of, before.tests))
    found = [name for name in tests if function_of(name) not in had]
    found += [
        name
        for name in tests
        if name not in before.tests and name not in found and tests[name].file in patch.paths
    ]
    if edited_too:
        touched = [
            name for name in tests if name in before.tests and tests[name].file in (None, *patch.paths)
        ]
        broken = [name for name in touched if tests[name].failed and before.tests[name].passed]
        found = found or broken
    return _by_function(trial.command, found, tests)


def as_a_whole(before: Run, trial: Trial, select: Mapping[str, Case] | None) -> list[Candidate]:
    """A command that gives no results by test, or that the patch makes hang or crash, counts as one test."""
    run = trial.run
    is_opaque = run.cases is None and before.cases is None and before.green
    return [_whole(trial, select)] if is_opaque or (run.crash and not before.crash) else []


def _whole(trial: Trial, select: Mapping[str, Case] | None) -> Candidate:
    return Candidate(trial.command, {trial.command: Case("passed" if trial.run.green else "failed")}, select)


def _tests(run: Run) -> dict[str, Case]:
    return {name: case for name, case in run.tests.items() if not case.group and SUBTEST not in name}


def _ends_with(name: str, ending: str) -> bool:
    endings = (f"::{ending}", f" > {ending}")
    return bool(ending) and (name.endswith(endings) or function_of(name).endswith(endings))


def _by_function(command: str, names: Iterable[str], tests: Mapping[str, Case]) -> list[Candidate]:
    rows: dict[str, dict[str, Case]] = {}
    for name in _outermost(list(names)):
        rows.setdefault(function_of(name), {})[name] = tests[name]
    return [Candidate(command, cases, cases) for cases in rows.values()]


def _outermost(names: list[str]) -> Iterator[str]:
    """A test of Go's stands for its subtests."""
    known = set(names)
    for name in names:
        package, separator, own = name.partition("::")
        if "/" not in own or package + separator + own.partition("/")[0] not in known:
            yield name
