"""Turn the tests to run into one file for each runner. A hook reads its file as data, never as shell."""

from collections.abc import Iterable, Mapping, Sequence

from bot.proof.runners.registry import RUNNERS
from bot.proof.runners.runner import as_json
from bot.proof.runners.sources import Sources
from bot.proof.runs import Case

Selection = Mapping[str, Sequence[str]]  # selectors, by runner; empty to run everything

_LONGEST_ARGUMENT = 30_000  # most selections become one pattern on a command line


def of_cases(cases: Iterable[Case]) -> Selection:
    """Select these tests, or everything if one of them cannot be selected."""
    selectors: dict[str, set[str]] = {}
    for case in cases:
        if case.runner not in RUNNERS or not case.selector:
            return {}
        selectors.setdefault(case.runner, set()).add(case.selector)
    for runner, chosen in selectors.items():
        if RUNNERS[runner].selection is not as_json and sum(map(len, chosen)) > _LONGEST_ARGUMENT:
            return {}
    return {runner: sorted(chosen) for runner, chosen in selectors.items()}


def of_names(names: Iterable[str], known: Mapping[str, Case], sources: Sources) -> Selection:
    """Select tests by id or by file, or everything if a name is neither."""
    cases = []
    for name in names:
        found = [known[name]] if name in known else _located(name, known, sources)
        if not found:
            return {}
        cases += found
    return of_cases(cases)


def selection_files(selection: Selection) -> dict[str, bytes]:
    return {
        f"{runner}.select": RUNNERS[runner].selection(selectors).encode(errors="replace")
        for runner, selectors in selection.items()
    }


def _located(name: str, known: Mapping[str, Case], sources: Sources) -> list[Case]:
    """Ask each runner that could own it about a name which the base run did not report."""
    path, separator, rest = name.partition("::")
    file = sources.relative(path) or ""
    if sources.text(file):
        name = file + separator + rest
    else:
        file = ""
    runners = [runner for runner in RUNNERS.values() if not file or file.endswith(runner.suffixes)]
    seen = {case.runner for case in known.values()}
    runners = [runner for runner in runners if runner.name in seen] or runners
    return [
        Case("skipped", runner=runner.name, selector=selector)
        for runner in runners
        for selector in runner.locate(name, file, sources)
    ]
