"""Where a repository keeps its tests and its code, from the files that its runner reports."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from posixpath import dirname, splitext

from bot.guard.globs import compile_globs
from bot.guard.kinds import is_test_config
from bot.proof.parts import kinds, rust
from bot.proof.parts.mentions import Mentions
from bot.proof.parts.scripts import scripts_of, task_files_of, words_of
from bot.proof.parts.split import without_tests
from bot.proof.runners import declares_tests, is_runner_config
from bot.proof.runs import Case, Run
from sandbox.repo.folder import ancestors, folders_of

Read = Callable[[Collection[str]], Mapping[str, str]]

_SOURCE_FOLDERS = ("src", "lib")


class Layout:
    """`files` are those of the base and the patch. `read` gives their texts, patched if they still exist."""

    def __init__(
        self, files: Collection[str], read: Read, runs: Mapping[str, Sequence[Run]], patterns: Sequence[str]
    ) -> None:
        self._files, self._read, self._patterns = files, read, tuple(patterns)
        cases = {
            command: [case for run in each for case in (run.cases or {}).values() if case.file]
            for command, each in runs.items()
        }
        self._reported = {command: {str(case.file) for case in each} for command, each in cases.items()}
        self._inline = {str(case.file) for case in chain(*cases.values()) if case.inline}
        self.test_files = {str(case.file) for case in chain(*cases.values()) if self._is_in_test_file(case)}
        scripts = {path for command in runs for path in scripts_of(command, self._text)}
        self._scripts = scripts.difference(*self._reported.values())
        self._code_by_folder: dict[str, Mentions] = {}
        # A runner that names no files, such as ctest or a shell script, leaves only their names to go by.
        self._by_name = not all(cases.values()) or any(map(_has_unplaced_test, chain(*runs.values())))

    def is_test(self, path: str) -> bool:
        """Whether the whole file belongs to the tests."""
        if self.is_configuration(path):
            return True
        if self._patterns:
            return bool(compile_globs(self._patterns).match(path))
        if path in self.test_files or not self._test_folders.isdisjoint(ancestors(path)):
            return True
        if "__mocks__" in path.split("/"):  # Jest and Vitest load these in place of the modules
            return True
        if path.endswith("_test.go") or (path.endswith(".rs") and rust.is_test_module(path, self._text)):
            return True
        return kinds.is_named_as_tests(path) and (self._by_name or declares_tests(path, self._text(path)))

    def yields_tests(self, path: str) -> bool:
        return any(path in reported for reported in self._reported.values())

    def is_configuration(self, path: str) -> bool:
        """Whether the file configures a runner, or is a script that a test command runs."""
        return is_runner_config(path) or is_test_config(path) or path in self._scripts

    def is_code(self, path: str) -> bool:
        """Whether a file that is no test is code, and not data."""
        if kinds.is_expected_output(path):
            return kinds.is_program(path) and not self._is_fixture(path)
        if kinds.is_code(path) or self._text(path).startswith("#!"):
            return True
        if not kinds.may_be_package_data(path):
            return False
        if self._packages.isdisjoint(ancestors(path)):  # the top folder can be a Go package too
            return any(other.endswith(".go") for other in self._code_that_names(path))
        return not self.is_named_by_tests(path) or any(self._code_that_names(path))

    def is_named_by_tests(self, path: str) -> bool:
        """Whether the tests mention this file, and so may read or import it."""
        file = PurePosixPath(path)
        if kinds.is_program(path):
            return any(other != path for other in self._in_tests.of(file.stem))
        return any(self._in_tests.of(file.name)) or any(self._in_inline.of(file.name))

    def commands_that_use(self, paths: Collection[str]) -> Iterator[str]:
        """The commands whose steps are in one of these files, or name one."""
        for command in self._reported if paths else ():
            holders = {*scripts_of(command, self._text), *task_files_of(command, self._files)}
            steps = Mentions({**self._read(holders), "": command})
            if any(path in holders or list(steps.of(PurePosixPath(path).name)) for path in paths):
                yield command

    def uncollected(self, added: Iterable[str], changed: Collection[str]) -> tuple[str, ...]:
        """The added files that declare tests, are under the paths that a command runs, and yield none."""
        silent = (path for path in added if not (self.yields_tests(path) or kinds.is_expected_output(path)))
        found = [path for path in silent if declares_tests(path, self._text(path))]
        if not found:
            return ()
        # One may be a base class or a shared suite. Only a file that changed too can import a new one.
        importers = Mentions(self._read(self.test_files.intersection(changed)))
        found = [path for path in found if not any(importers.of(PurePosixPath(path).stem))]
        under = {path for command in self._reported for path in self._under_paths_of(command, found)}
        return tuple(path for path in found if path in under)

    def _is_in_test_file(self, case: Case) -> bool:
        """A file that failed to load may be a source package, which discovery imports."""
        path = str(case.file)
        if path in self._inline:
            return False
        return not case.group or kinds.has_test_name(path) or declares_tests(path, self._text(path))

    def _is_beside_its_subject(self, path: str) -> bool:
        if path.endswith(".rs"):
            return rust.is_test_module(path, self._text)
        subject = kinds.subject_of(path)
        return subject != path and subject in self._files

    def _code_that_names(self, path: str) -> Iterable[str]:
        """The programs that mention a file outside their tests: those above it, and those with tests."""
        name = PurePosixPath(path).name
        near = (other for folder in (*ancestors(path), "") for other in self._in_code(folder).of(name))
        naming = {*near, *self._in_inline.of(name)}
        return (other for other in naming if name in without_tests(other, self._text(other)))

    def _in_code(self, folder: str) -> Mentions:
        if folder not in self._code_by_folder:
            programs = filter(kinds.is_program, self._by_folder.get(folder, ()))
            code = [path for path in programs if path not in self._in_tests.texts]
            self._code_by_folder[folder] = Mentions(self._read(code))
        return self._code_by_folder[folder]

    def _under_paths_of(self, command: str, paths: Sequence[str]) -> Iterator[str]:
        reported = self._reported[command]
        suffixes, run = {splitext(other)[1] for other in reported}, reported | folders_of(reported)
        named = run.intersection(words_of(command))
        for path in paths:
            if splitext(path)[1] not in suffixes or (named and named.isdisjoint(ancestors(path))):
                continue
            beside = (other for other in self._by_folder[dirname(path)] if other != path)
            if dirname(path) in run or not any(map(kinds.has_test_name, beside)):
                yield path

    def _is_fixture(self, path: str) -> bool:
        """Whether a program is in a fixtures folder beside tests, as Go's `testdata` is."""
        if "/testdata/" in f"/{path}":
            return True
        folders = (folder for folder in ancestors(path) if kinds.is_expected_output(f"{folder}/x.py"))
        is_package = dirname(path) in self._tested_folders  # it has tests of its own
        return not is_package and any(dirname(folder) in self._tested_folders for folder in folders)

    def _text(self, path: str) -> str:
        return self._read([path]).get(path, "")

    @cached_property
    def _in_tests(self) -> Mentions:
        """The test files, with their helpers and scripts."""
        helpers = (
            path
            for path in filter(kinds.is_program, self._files)
            if kinds.is_named_as_tests(path) or self.is_configuration(path)
        )
        return Mentions(self._read({*self.test_files, *helpers}))

    @cached_property
    def _in_inline(self) -> Mentions:
        return Mentions(self._read(self._inline))

    @cached_property
    def _by_folder(self) -> Mapping[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._files:
            found.setdefault(dirname(path), []).append(path)
        return found

    @cached_property
    def _tested_folders(self) -> set[str]:
        return {dirname(path) for reported in self._reported.values() for path in reported}

    @cached_property
    def _test_folders(self) -> set[str]:
        """`spec` is a source package, and no test folder, if a test file there is beside what it tests."""
        found: set[str] = set()
        sources = {dirname(path) for path in self.test_files if self._is_beside_its_subject(path)}
        for folder in {dirname(path) for path in self.test_files}:
            above = sorted((folder, *ancestors(folder)), key=len, reverse=True)
            found.update(filter(kinds.is_test_folder, above))
            if folder not in sources:
                found.update([each for each in above if kinds.may_be_test_folder(each)][:1])
        return found

    @cached_property
    def _packages(self) -> set[str]:
        """The folders, below the top, that hold the project's programs."""
        programs = (path for path in self._files if kinds.is_program(path) and path not in self.test_files)
        folders = {dirname(path) for path in programs if not kinds.has_test_name(path)}
        above = {each for folder in folders for each in ancestors(folder)}
        return (folders | {each for each in above if each.rpartition("/")[2] in _SOURCE_FOLDERS}) - {""}


def _has_unplaced_test(run: Run) -> bool:
    return any(not case.file and not case.group for case in run.tests.values())
