"""One test, with all that is carried along with it to an earlier commit."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import PurePosixPath
from posixpath import dirname

from bot.guard.globs import compile_globs
from bot.guard.kinds import is_lock_file, is_manifest
from bot.proof.parts import kinds
from bot.proof.parts.lines import bytes_of, changed_lines, text_of
from bot.proof.parts.scripts import scripts_of
from bot.proof.parts.split import with_tests_of
from bot.proof.runners import is_runner_config
from bot.proof.runners.text import mentions
from bot.proof.runs import Case
from bot.proof.seen import function_of
from bot.reproduce.pruning import Pruned, prune
from sandbox.patch import Patch
from sandbox.repo.folder import ancestors
from sandbox.workspace.workspace import Workspace


class Way(Flag):
    """What an earlier commit takes from today, besides the test and its data."""

    BARE = 0
    HELPERS = auto()
    MANIFESTS = auto()


WAYS = (Way.HELPERS, Way.HELPERS | Way.MANIFESTS, Way.BARE, Way.MANIFESTS)


@dataclass(frozen=True)
class Candidate:
    """One test function: its result today, or one for each of its rows."""

    command: str
    cases: Mapping[str, Case]  # the command's own name stands for a command with no results by test
    select: Mapping[str, Case] | None
    stands_for: str = ""  # the one test that the command runs, if it hangs or crashes and so has no result

    @property
    def name(self) -> str:
        return next(iter(self.cases))

    @property
    def is_whole_command(self) -> bool:
        return self.name == self.command and not self.select

    @property
    def case(self) -> Case:
        return self.cases[self.name]


@dataclass(frozen=True)
class Exam:
    candidate: Candidate
    tree: str  # today's, with the test's files as they are carried
    own: frozenset[str]  # the test's files, those of the patch, and data
    inline: Mapping[str, str]  # source files, whose tests alone are carried
    helpers: frozenset[str]
    folders: frozenset[str]  # those above the test, whose manifests it may need

    def carried_to(self, commit: Workspace, way: Way) -> Patch:
        """Return the patch that puts the test on another commit."""
        files, file = commit.base_files, self.candidate.case.file or ""

        def is_carried(path: str) -> bool:
            if path in self.inline:
                return path in files  # the file would bring today's code
            if path in self.own or _shares_names(path, file):
                return True
            if path in self.helpers:
                return Way.HELPERS in way or path not in files
            return Way.MANIFESTS in way and dirname(path) in self.folders and _is_manifest(path)

        patch = commit.patch_to(self.tree, is_carried)
        sources = (change for change in patch.changes if change.path in self.inline)
        texts = {
            each.path: with_tests_of(each.path, text_of(each.before), self.inline[each.path])
            for each in sources
        }
        return commit.rewrite(patch, {path: bytes_of(text) for path, text in texts.items()})


class Today:
    """The files of today's commit with the patch."""

    def __init__(self, workspace: Workspace, patch: Patch) -> None:
        self._workspace = workspace
        self.patch = patch
        self._changed = {change.path: change.content for change in patch.changes}
        deleted = {change.path for change in patch.changes if change.status == "deleted"}
        self.files = {*workspace.base_files, *patch.paths} - deleted

    def texts(self, paths: Collection[str]) -> dict[str, str]:
        contents = self._workspace.base_contents(paths) | self._changed
        return {path: text_of(contents[path]) for path in paths if path in contents and path in self.files}

    def text(self, path: str) -> str:
        return self.texts([path]).get(path, "")

    def added_to(self, path: str | None) -> str:
        """Return the lines that the patch adds to a file, or to any if none is given."""
        added = []
        for change in (each for each in self.patch.changes if path in (None, each.path)):
            lines = text_of(change.content).split("\n")
            added += [lines[number - 1] for number in sorted(changed_lines(change.before, change.content))]
        return "\n".join(added)

    def pruned(self, name: str, case: Case) -> Pruned:
        file = case.file or ""
        texts = self.texts([path for path in self.files if path == file or _shares_names(path, file)])
        own_name = function_of(name).partition("::")[2].partition("/")[0]
        return prune(texts, re.findall(r"\w+", own_name), inline=case.inline)

    def exam(self, candidate: Candidate, texts: Mapping[str, str], test_paths: tuple[str, ...]) -> Exam:
        """`texts` replace some of today's files."""
        file = candidate.case.file or ""
        scripts = () if file else scripts_of(candidate.command, self.text)
        own = {file, *self.patch.paths, *filter(kinds.is_named_as_tests, scripts)} & self.files
        sources = {path for path in own if (candidate.case.inline if path == file else self.is_source(path))}
        if candidate.is_whole_command and not self.patch:  # or each commit would run tests of its own
            is_test = compile_globs(test_paths).match if test_paths else kinds.is_named_as_tests
            own |= set(filter(is_test, self.files))
        around = self._around(own - sources or own, test_paths) - own
        data = {path for path in around if not kinds.is_program(path) or kinds.is_expected_output(path)}
        text = texts.get(file) or self.text(file)
        other_tests = {
            path
            for path in around
            if kinds.has_test_name(path)
            and not (kinds.is_helper(path) or mentions(text, PurePosixPath(path).stem))
        }
        above = {"", *(folder for path in own for folder in ancestors(path))}
        config = {path for path in self.files if dirname(path) in above and is_runner_config(path)}
        tree = self._workspace.history().tree_with(
            self.patch.tree, {path: bytes_of(each) for path, each in texts.items()}
        )
        return Exam(
            candidate,
            tree,
            frozenset((own | data) - sources),
            {**self.texts(sources), **{path: texts[path] for path in sources & texts.keys()}},
            frozenset((around - data - other_tests) | config),
            frozenset(above),
        )

    def is_source(self, path: str) -> bool:
        """Whether a file whose tests the patch changes is one of the code's, or a build file."""
        is_tests = kinds.is_named_as_tests(path) or kinds.is_helper(path) or is_runner_config(path)
        return path in self._workspace.base_files and kinds.is_code(path) and not is_tests

    def _around(self, paths: Collection[str], test_paths: tuple[str, ...]) -> set[str]:
        """Return the files of the test folders that hold these paths, and the fixtures beside them."""
        if test_paths:
            return set(filter(compile_globs(test_paths).match, self.files))
        above = {folder for path in paths for folder in ancestors(path)}
        folders = {each for each in above if kinds.is_test_folder(each) or each in ("spec", "testing")}
        beside = tuple(f"{dirname(path)}/".lstrip("/") for path in paths)

        def is_fixture(path: str) -> bool:
            tops = (
                start + path[len(start) :].partition("/")[0] for start in beside if path.startswith(start)
            )
            return any(
                kinds.is_expected_output(top if top == path else f"{top}/x.py") and not kinds.is_program(top)
                for top in tops
            )

        return {path for path in self.files if not folders.isdisjoint(ancestors(path)) or is_fixture(path)}


def _is_manifest(path: str) -> bool:
    """An old one that today lacks is removed, since it can hold settings that today's runner refuses."""
    return (is_manifest(path) or is_lock_file(path) or is_runner_config(path)) and not kinds.is_program(path)


def _shares_names(path: str, file: str) -> bool:
    """The test files of a Go package are built together."""
    return path.endswith("_test.go") and file.endswith("_test.go") and dirname(path) == dirname(file)
