"""Where a repository keeps its tests and its code, from the files that its runner reports."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from posixpath import basename, dirname, splitext

from bot.guard.globs import compile_globs
from bot.guard.kinds import is_check_config, is_test_config
from bot.proof.parts import kinds, python, rust
from bot.proof.parts.data import DataUse
from bot.proof.parts.helpers import Importers, Read, looks_like_a_helper, step_places
from bot.proof.parts.imports import is_imported
from bot.proof.parts.mentions import Mentions
from bot.proof.parts.scripts import is_among, scripts_of, words_of
from bot.proof.runners import declares_tests, is_runner_config
from bot.proof.runners.text import mentions
from bot.proof.runs import Case, Run
from bot.tasks.linters import is_linters_item
from sandbox.repo.folder import ancestors, folders_of


class Layout:
    """`files` are those of the base and the patch. `read` gives their texts, patched if they still exist."""

    def __init__(
        self, files: Collection[str], read: Read, runs: Mapping[str, Sequence[Run]], patterns: Sequence[str]
    ) -> None:
        self._files, self._read, self._patterns = files, read, tuple(patterns)
        cases = {
            command: [
                case
                for run in each
                for name, case in run.tests.items()
                if case.file and not is_linters_item(name)
            ]
            for command, each in runs.items()
        }
        self._reported = {command: {str(case.file) for case in each} for command, each in cases.items()}
        self._inline = {str(case.file) for case in chain(*cases.values()) if case.inline}
        self.test_files = {str(case.file) for case in chain(*cases.values()) if self._is_in_test_file(case)}
        self._runs = runs
        self._scripts = {command: set(scripts_of(command, self.text)) for command in runs}
        # A runner that names no files, such as ctest or a shell script, leaves only their names to go by.
        self._by_name = [
            command for command in runs if not cases[command] or any(map(_has_unplaced_test, runs[command]))
        ]

    def is_test(self, path: str) -> bool:
        """Whether the whole file belongs to the tests."""
        if self.is_configuration(path):
            return True
        if self._patterns:
            return bool(compile_globs(self._patterns).match(path))
        if path in self.test_files or not self._test_folders.isdisjoint(ancestors(path)):
            return True
        if kinds.is_helper(path) or "__mocks__" in path.split("/"):  # Jest loads these in place of modules
            return True
        if path.endswith("_test.go") or (path.endswith(".rs") and rust.is_test_module(path, self.text)):
            return True
        if kinds.is_test_settings(path) or self._may_be_helper(path) or path.startswith(self._step_places):
            return True
        return kinds.is_named_as_tests(path) and (
            declares_tests(path, self.text(path)) or self._is_test_by_name(path)
        )

    def yields_tests(self, path: str) -> bool:
        return any(path in reported for reported in self._reported.values())

    def is_configuration(self, path: str) -> bool:
        """Whether the file configures a runner or a linter, or is a script that a test command runs."""
        if is_runner_config(path) or is_test_config(path) or is_check_config(path):
            return True
        if self.yields_tests(path) or not any(is_among(path, each) for each in self._scripts.values()):
            return False
        return kinds.is_named_as_tests(path) or not is_imported(path, self._read(self.test_files))

    def is_code(self, path: str) -> tuple[bool, str]:
        """Whether a file that is no test is code, and not data; and why, if its use decided that."""
        if kinds.is_expected_output(path):
            return kinds.is_program(path) and not self._is_fixture(path), ""
        if kinds.is_code(path) or self.text(path).startswith("#!"):
            return True, ""
        is_template = kinds.is_template(path) or kinds.is_found_unasked(path)
        if not (kinds.may_be_shipped(path) or is_template):
            return False, ""
        seen, named = self._data.seen_by_tests(path), self._data.named_by_tests(path)
        # A test may name a template too, or have a framework open it. It does not do both.
        read_by_test = (seen and named) or self._data.listed_by_tests(path)
        if is_template and not read_by_test and self._data.named_by_code(path):
            return True, ""
        if seen or (named and not self._patterns):
            return False, seen or named
        if (by_code := self._data.by_code(path)) or kinds.is_found_unasked(path):
            return True, by_code
        return False, named or ("" if kinds.is_document(path) else "no code was seen to use it")

    def may_ship(self, path: str) -> bool:
        """Whether a helper or data that counts as the tests' may be the code's too."""
        if self.is_configuration(path) or not self._test_folders.isdisjoint(ancestors(path)):
            return False
        if kinds.is_test_settings(path) or python.test_settings(path, self.text(path)):
            return True
        if kinds.is_program(path):
            return self._may_be_helper(path) or (kinds.is_helper(path) and self._importers.include_code(path))
        if self._data.by_code(path) or self._data.named_by_code(path):
            return True
        is_claimed = self._data.seen_by_tests(path) or self._data.named_by_tests(path)
        return kinds.may_be_shipped(path) and not (is_claimed or kinds.is_expected_output(path))

    def is_used_by_tests(self, path: str) -> bool:
        """Whether the tests read or import this file, or may."""
        if kinds.is_program(path):
            return any(other != path for other in self._in_tests.of(PurePosixPath(path).stem))
        if is_among(path, self._words_of_commands):  # as `doctest README.md`
            return True
        # Rust runs the doctests of a document that a source file includes.
        embedded = any(mentions(text, basename(path)) for text in self._read(self._inline).values())
        return embedded or bool(self._data.seen_by_tests(path) or self._data.named_by_tests(path))

    def uncollected(self, added: Iterable[str], changed: Collection[str]) -> tuple[str, ...]:
        """The added files that declare tests, are under the paths that a command runs, and yield none."""
        silent = (path for path in added if not (self.yields_tests(path) or kinds.is_expected_output(path)))
        found = [path for path in silent if declares_tests(path, self.text(path))]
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
        return not case.group or kinds.has_test_name(path) or declares_tests(path, self.text(path))

    def _is_beside_its_subject(self, path: str) -> bool:
        if path.endswith(".rs"):
            return rust.is_test_module(path, self.text)
        subject = kinds.subject_of(path)
        return subject != path and subject in self._files

    def _is_test_by_name(self, path: str) -> bool:
        """Names decide for a line that reports no files. They do not for what another line imports."""
        if not self._by_name or len(self._by_name) == len(self._runs):
            return bool(self._by_name)
        scripts = self._read({script for command in self._by_name for script in self._scripts[command]})
        stem = PurePosixPath(path).stem
        if any(mentions(text, stem) for text in (*self._by_name, *scripts.values())):
            return True
        suffixes = tuple({splitext(other)[1] for other in self.test_files})
        importers = (other for other in self._programs.of(stem) if other.endswith(suffixes))
        return not is_imported(path, self._read(list(importers)))

    def _may_be_helper(self, path: str) -> bool:
        """Whether only tests load a program that sets them up, has a helper's name or uses a framework."""
        if not kinds.is_program(path) or self.yields_tests(path):
            return False
        if self._importers.is_loaded_first(path):
            return True
        return looks_like_a_helper(path, self.text(path)) and self._importers.are_only_tests(path)

    def _belongs_to_tests(self, path: str) -> bool:
        return path in self._in_tests.texts or self.is_test(path)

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

    def text(self, path: str) -> str:
        return self._read([path]).get(path, "")

    @cached_property
    def _in_tests(self) -> Mentions:
        """The test files, with their helpers and scripts."""
        programs = filter(kinds.is_program, self._files)
        helpers = (path for path in programs if kinds.is_named_as_tests(path) or self.is_configuration(path))
        return Mentions(self._read({*self.test_files, *helpers}))

    @cached_property
    def _programs(self) -> Mentions:
        return Mentions({**self._read(list(filter(kinds.is_program, self._files))), **self._in_tests.texts})

    @cached_property
    def _words_of_commands(self) -> set[str]:
        """Of those whose results name no files."""
        return {word for command in self._by_name for word in words_of(command)}

    @cached_property
    def _importers(self) -> Importers:
        return Importers(self._files, self._read, self._runs, self.test_files, self._in_tests, self._programs)

    @cached_property
    def _data(self) -> DataUse:
        observed = [run.observed for run in chain(*self._runs.values())]
        return DataUse(self._programs, self._belongs_to_tests, observed)

    @cached_property
    def _by_folder(self) -> Mapping[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._files:
            found.setdefault(dirname(path), []).append(path)
        return found

    @cached_property
    def _step_places(self) -> tuple[str, ...]:
        return step_places(self._files, self._read)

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


def _has_unplaced_test(run: Run) -> bool:
    return any(not case.file and not case.group for case in run.tests.values())
