"""Divides a patch into tests, code and data. docs/proof.md defines the three."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from bot.proof.parts import kinds
from bot.proof.parts.hunks import Hunk, hunks_of
from bot.proof.parts.layout import Layout
from bot.proof.parts.split import Split, changes_tests, split
from sandbox.patch import Change, Patch

__all__ = ["Contents", "Hunk", "Layout", "Parts", "divide"]

Contents = Mapping[str, bytes | None]  # what replaces a patch's files; None leaves one as the base has it


@dataclass(frozen=True)
class Parts:
    code: tuple[str, ...] = ()  # the files whose code changes
    tests: frozenset[str] = frozenset()  # the files whose tests change
    support: tuple[str, ...] = ()  # helpers, configuration and data, which any test may depend on
    setup: tuple[str, ...] = ()  # those of them that configure the tests
    uncollected: tuple[str, ...] = ()  # new files that declare tests and yield none
    only_code: Contents = field(default_factory=dict, repr=False)
    less_code: Contents = field(default_factory=dict, repr=False)
    splits: tuple[tuple[Change, Split], ...] = field(default=(), repr=False)  # of `code`

    def hunks(self) -> Iterator[Hunk]:
        for change, halves in self.splits:
            yield from hunks_of(change, halves)


def divide(patch: Patch, layout: Layout) -> Parts:
    tests, support, setup = set[str](), list[str](), list[str]()
    halves: dict[str, Split] = {}
    for change in patch.changes:
        path = change.path
        halves[path] = Split(None, change.content)
        if layout.is_configuration(path):
            setup.append(path)
        elif layout.is_test(path):
            tests.add(path)
            if _serves_other_tests(change, layout):
                support.append(path)
        elif layout.is_code(path):
            halves[path] = split(change)
            if not changes_tests(change):
                continue
            if kinds.is_program(path) and not kinds.is_build_file(path):
                tests.add(path)
            else:
                setup.append(path)
        elif not kinds.is_document(path) or layout.is_named_by_tests(path):
            support.append(path)
    code = [change for change in patch.changes if halves[change.path].has_code]
    added = (change.path for change in patch.changes if change.status == "added")
    return Parts(
        code=tuple(change.path for change in code),
        tests=frozenset(tests),
        support=(*setup, *support),
        setup=tuple(setup),
        uncollected=tuple(filter(layout.is_uncollected, added)),
        only_code={path: each.only_code for path, each in halves.items()},
        less_code={path: each.less_code for path, each in halves.items()},
        splits=tuple((change, halves[change.path]) for change in code),
    )


def _serves_other_tests(change: Change, layout: Layout) -> bool:
    """Whether a file of the tests is a helper or a fixture, or is imported by another test file."""
    if change.path not in layout.test_files:
        return not (change.path.endswith(".rs") and b"test]" in change.content)  # a module of unit tests
    return change.status != "added" and layout.is_named_by_tests(change.path)
