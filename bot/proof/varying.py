"""Tests whose printed id differs in every run, since it holds a time or a random value.

Two runs of one tree show which these are. Each is then known by its function and its position.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from bot.proof.runs import Case, Run
from bot.proof.seen import function_of
from sandbox.patch import Change

_GENERATED = re.compile(r"\d{3,}|[0-9a-f]{8,}")


def may_vary(before: Run, after: Run, changes: Collection[Change]) -> bool:
    """Whether another run is worth its time: a file that the patch leaves alone has other ids now, or a new
    id has a long number that the patch does not have."""
    new = [name for name in after.tests if before.reported and not before.find(name)]
    lost = {case.file for name, case in before.tests.items() if not after.find(name)}
    if lost.difference(change.path for change in changes) & {after.tests[name].file for name in new} - {None}:
        return True
    numbers = {number for name in new for number in _GENERATED.findall(name.partition("::")[2] or name)}
    if not numbers:
        return False
    written = {each for change in changes for each in _GENERATED.findall(change.content.decode("latin-1"))}
    return not numbers <= written


@dataclass(frozen=True)
class Varying:
    known: Mapping[str, Case] = field(default_factory=dict)  # the first run with the fix
    names: frozenset[str] = frozenset()  # those of its ids that the second run did not have

    @classmethod
    def between(cls, first: Run, second: Run) -> Self:
        ours, theirs = _only_in(first.tests, second.tests), _only_in(second.tests, first.tests)
        paired = (names for family, names in ours.items() if len(names) == len(theirs.get(family, ())))
        return cls(first.tests, frozenset(name for names in paired for name in names))

    def aligned(self, run: Run) -> Run:
        """Return the run with the first run's ids for these tests, and selectors that hold in any run."""
        if not self.names or not run.cases:
            return run
        renamed: dict[str, str] = {}
        for family, names in _only_in(run.cases, self.known).items():
            if len(names) == len(self._rows.get(family, ())):
                renamed |= zip(names, self._rows[family], strict=True)
        cases = {renamed.get(name, name): case for name, case in run.cases.items()}
        for name in self.names.intersection(cases):
            selector = cases[name].selector
            cases[name] = replace(cases[name], selector=function_of(selector) if "[" in selector else "")
        return replace(run, cases=cases)

    @cached_property
    def _rows(self) -> dict[str, list[str]]:
        return _only_in({name: case for name, case in self.known.items() if name in self.names}, {})


def _only_in(tests: Mapping[str, Case], others: Mapping[str, Case]) -> dict[str, list[str]]:
    """Return the ids that `others` lacks, in order, by function. Where an id shows none, by file."""
    found = defaultdict(list)
    for name, case in tests.items():
        if name not in others and not case.group:
            found[function_of(name) if "[" in name else case.file or ""].append(name)
    return found
