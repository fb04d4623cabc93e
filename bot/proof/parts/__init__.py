"""Divides a patch into tests, code and data. docs/proof.md defines the three."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.proof.parts import kinds, python, rust
from bot.proof.parts.hunks import Hunk, hunks_of
from bot.proof.parts.layout import Layout
from bot.proof.parts.lines import text_of
from bot.proof.parts.scripts import scripts_of
from bot.proof.parts.split import Split, changes_tests, moved_modules, split, split_move
from bot.proof.runners import is_check, linter_in
from bot.proof.runners.text import mentions
from bot.proof.runs import Run
from sandbox.deps.build_times import C_SOURCES
from sandbox.patch import Change, Patch
from sandbox.repo.folder import ancestors
from sandbox.workspace.workspace import Workspace

__all__ = ["Contents", "Hunk", "Layout", "Parts", "divide", "divide_in"]

Contents = Mapping[str, bytes | None]  # what replaces a patch's files; None leaves one as the base has it


@dataclass(frozen=True)
class Parts:
    code: tuple[str, ...] = ()  # the files whose code changes
    tests: frozenset[str] = frozenset()  # the files whose tests change
    support: tuple[str, ...] = ()  # helpers, configuration and data, which any test may depend on
    setup: tuple[str, ...] = ()  # those of them that configure the tests
    shipped: tuple[str, ...] = ()  # those of them that the code may use too
    checks: frozenset[str] = frozenset()  # the commands that only run linters, formatters and type checkers
    # The other commands with no results by test that may run a linter, each with the word that names it.
    mixed: Mapping[str, str] = field(default_factory=dict)
    reasons: Mapping[str, str] = field(default_factory=dict)  # why a file has its part, if that is not plain
    changes: Mapping[str, Change] = field(default_factory=dict, repr=False)
    read: Callable[[str], str] = field(default=lambda path: "", repr=False)  # any file's text, with the patch
    uncollected: tuple[str, ...] = ()  # new files that declare tests and yield none
    only_code: Contents = field(default_factory=dict, repr=False)
    less_code: Contents = field(default_factory=dict, repr=False)
    splits: tuple[tuple[Change, Split], ...] = field(default=(), repr=False)  # of `code`

    def as_shipped(self) -> "Parts":
        """Return the parts with the doubtful files left as the patch has them, as code is."""
        return replace(
            self,
            tests=self.tests.difference(self.shipped),
            support=tuple(path for path in self.support if path not in self.shipped),
            only_code={path: each for path, each in self.only_code.items() if path not in self.shipped},
        )

    def adds_for_a_helper(self, name: str) -> bool:
        """Whether the code gains this name, and a changed helper of the tests mentions it."""
        helpers = (path for path in self.support if kinds.is_program(path) and path not in self.code)
        word = re.compile(rb"\b%s\b" % re.escape(name.encode()))
        code = (self.changes[path] for path in self.code if path in self.changes)
        is_new = any(len(word.findall(each.content)) > len(word.findall(each.before)) for each in code)
        return is_new and any(mentions(self.read(path), name) for path in helpers)

    def hunks(self) -> Iterator[Hunk]:
        for change, halves in self.splits:
            yield from hunks_of(change, halves)


def divide_in(
    workspace: Workspace, patch: Patch, runs: Mapping[str, Sequence[Run]], test_paths: Sequence[str]
) -> Parts:
    """Divide a patch to the workspace's base. `runs` are each command's, which say where its tests are."""
    texts = {
        change.path: text_of(change.before if change.status == "deleted" else change.content)
        for change in patch.changes
    }

    def read(paths: Collection[str]) -> dict[str, str]:
        unread = workspace.base_contents([path for path in paths if path not in texts])
        texts.update({path: text_of(content) for path, content in unread.items()})
        return {path: texts[path] for path in paths if path in texts}

    def text(path: str) -> str:
        return read([path]).get(path, "")

    silent = [command for command, each in runs.items() if not any(run.cases for run in each)]
    checks = frozenset(command for command in silent if is_check(command, text))
    mixed = {each: word for each in silent if each not in checks and (word := linter_in(each, text))}
    testing = {command: each for command, each in runs.items() if command not in checks}
    layout = Layout({*workspace.base_files, *patch.paths}, read, testing, test_paths)
    scripts = {path for command in checks for path in scripts_of(command, layout.text)}
    return replace(divide(patch, layout, scripts), checks=checks, mixed=mixed)


def divide(patch: Patch, layout: Layout, scripts_of_checks: Collection[str] = ()) -> Parts:
    tests, support, setup = set[str](), list[str](), list[str]()
    halves: dict[str, Split] = {}
    reasons: dict[str, str] = {}
    for change in patch.changes:
        path = change.path
        halves[path] = Split(None, change.content)
        if layout.is_configuration(path) or path in scripts_of_checks:
            setup.append(path)
            continue
        if layout.is_test(path):
            tests.add(path)
            support += [path] * _serves_other_tests(change, layout)
            if not (layout.yields_tests(path) or any(map(kinds.is_test_folder, ancestors(path)))):
                reasons[path] = "part of the tests, by its name or its folder"
            continue
        is_code, why = layout.is_code(path)
        if why:
            reasons[path] = f"{'code' if is_code else 'data of the tests'}, since {why}"
        if not is_code:
            support += [path] * _may_support_tests(change, layout)
            continue
        halves[path] = split(change)
        if not changes_tests(change):
            continue
        if kinds.is_program(path) and not kinds.is_build_file(path):
            tests.add(path)
            support += [path] * _changes_helpers(change)
        else:
            setup.append(path)
    for old, new in moved_modules(patch):
        if halves[old.path].has_code and halves[new.path].has_code:
            halves |= split_move(old, new)
            tests |= {old.path, new.path}
    code = [change for change in patch.changes if halves[change.path].has_code]
    added = (change.path for change in patch.changes if change.status == "added")
    return Parts(
        code=tuple(change.path for change in code),
        tests=frozenset(tests),
        support=(*setup, *support),
        setup=tuple(setup),
        shipped=tuple(path for path in support if layout.may_ship(path)),
        read=layout.text,
        reasons=reasons,
        changes={change.path: change for change in patch.changes},
        uncollected=layout.uncollected(added, patch.paths),
        only_code={path: each.only_code for path, each in halves.items()},
        less_code={path: each.less_code for path, each in halves.items()},
        splits=tuple((change, halves[change.path]) for change in code),
    )


def _may_support_tests(change: Change, layout: Layout) -> bool:
    """No old test depends on the new files that `init` writes, though discovery lists their folder."""
    if change.status == "added" and change.path.startswith((".github/workflows/", "glovebox.toml")):
        return False
    return not kinds.is_document(change.path) or layout.is_used_by_tests(change.path)


def _changes_helpers(change: Change) -> bool:
    """Whether what changes inside a source file may serve the tests of other files."""
    old, new = text_of(change.before), text_of(change.content)
    if change.path.endswith(".rs"):
        return rust.helpers(old) != rust.helpers(new)
    if change.path.endswith(C_SOURCES):  # no runner says which tests a file holds
        return True
    return python.test_settings(change.path, old) != python.test_settings(change.path, new)


def _serves_other_tests(change: Change, layout: Layout) -> bool:
    """Whether a file of the tests is a helper or a fixture, or is imported by another test file."""
    if not layout.yields_tests(change.path):
        return True
    if change.path.endswith(".rs") and rust.exports(text_of(change.before)):
        return True  # to tests inside source files, which need not name it
    return change.status != "added" and layout.is_used_by_tests(change.path)
