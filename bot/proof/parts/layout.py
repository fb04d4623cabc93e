"""Where a repository keeps its tests and its code, from the files that its runner reports."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from posixpath import dirname, normpath
from shlex import shlex

from bot.guard.globs import compile_globs
from bot.guard.kinds import is_test_config
from bot.proof.parts import kinds, rust
from bot.proof.runners import declares_tests, is_runner_config
from bot.proof.runs import Run
from sandbox.repo.folder import ancestors

Read = Callable[[Collection[str]], Mapping[str, str]]

_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|php|(?:ba|da|z)?sh")
_WORD = re.compile(r"[\w-]+")
_SOURCE_FOLDERS = ("src", "lib")


class Layout:
    """`files` are those of the base and the patch. `read` gives their texts, patched if they still exist."""

    def __init__(
        self, files: Collection[str], read: Read, runs: Mapping[str, Sequence[Run]], patterns: Sequence[str]
    ) -> None:
        self._files, self._read, self._patterns = files, read, tuple(patterns)
        self._words = {command: _words(command) for command in runs}
        cases = {
            command: [case for run in each for case in (run.cases or {}).values() if case.file]
            for command, each in runs.items()
        }
        self._reported = {command: {str(case.file) for case in each} for command, each in cases.items()}
        inline = {case.file for each in cases.values() for case in each if case.inline}
        self.test_files = {path for paths in self._reported.values() for path in paths if path not in inline}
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
        if path.endswith("_test.go") or (path.endswith(".rs") and rust.is_test_module(path, self._text)):
            return True
        named = kinds.has_test_name(path) or any(map(kinds.is_test_folder, ancestors(path)))
        return named and (self._by_name or declares_tests(path, self._text(path)))

    def is_configuration(self, path: str) -> bool:
        """Whether the file configures a runner, or is a script that a test command runs."""
        if is_runner_config(path) or is_test_config(path):
            return True
        return any(path in _scripts(words) for words in self._words.values())

    def is_code(self, path: str) -> bool:
        """Whether a file that is no test is code, and not data."""
        if kinds.is_expected_output(path):
            return kinds.is_program(path) and not self._is_fixture(path)
        if kinds.is_code(path) or self._text(path).startswith("#!"):
            return True
        in_package = kinds.may_be_package_data(path) and not self._packages.isdisjoint(ancestors(path))
        return in_package and (not self.is_named_by_tests(path) or self._is_named_by_code(path))

    def is_named_by_tests(self, path: str) -> bool:
        """Whether a test file mentions this file, and so may read or import it."""
        file = PurePosixPath(path)
        others = [text for other, text in self._test_texts.items() if other != path]
        if kinds.is_program(path):
            return any(file.stem in text and file.stem in _WORD.findall(text) for text in others)
        return any(file.name in text for text in others)

    def is_uncollected(self, path: str) -> bool:
        """Whether the file declares tests, is under the paths that a command runs, and yields none."""
        if any(path in reported for reported in self._reported.values()) or kinds.is_expected_output(path):
            return False
        if not any(self._runs_folder_of(command, path) for command in self._reported):
            return False
        return declares_tests(path, self._text(path)) and not self.is_named_by_tests(path)

    def _is_named_by_code(self, path: str) -> bool:
        """Whether a program in a folder above the file mentions it."""
        above, name = set(ancestors(path)), PurePosixPath(path).name
        near = (other for other in self._files if dirname(other) in above and other not in self.test_files)
        return any(name in text for text in self._read(list(filter(kinds.is_program, near))).values())

    def _runs_folder_of(self, command: str, path: str) -> bool:
        reported = self._reported[command]
        if not any(PurePosixPath(other).suffix == PurePosixPath(path).suffix for other in reported):
            return False
        run = {place for other in reported for place in (other, *ancestors(other))}
        named = run.intersection(self._words[command])
        if named and named.isdisjoint(ancestors(path)):
            return False
        folder = dirname(path)
        beside = (other for other in self._files if dirname(other) == folder and other != path)
        return folder in run or not any(map(kinds.has_test_name, beside))

    def _is_fixture(self, path: str) -> bool:
        """Whether a program is in a fixtures folder beside tests, as Go's `testdata` is."""
        tested = {dirname(other) for reported in self._reported.values() for other in reported}
        folders = (folder for folder in ancestors(path) if kinds.is_expected_output(f"{folder}/x.py"))
        return "/testdata/" in f"/{path}" or any(dirname(folder) in tested for folder in folders)

    def _text(self, path: str) -> str:
        return self._read([path]).get(path, "")

    @cached_property
    def _test_texts(self) -> Mapping[str, str]:
        return self._read(self.test_files)

    @cached_property
    def _test_folders(self) -> set[str]:
        found: set[str] = set()
        for folder in {dirname(path) for path in self.test_files}:
            above = sorted((folder, *ancestors(folder)), key=len, reverse=True)
            found.update(filter(kinds.is_test_folder, above))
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


def _words(command: str) -> list[str]:
    """The command's words and operators, with paths in their plain form."""
    lexer = shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    with suppress(ValueError):
        return [normpath(word) for word in lexer]
    return command.split()


def _scripts(words: list[str]) -> Iterator[str]:
    """The words that name a program to run: the first of a command, or what an interpreter is given."""
    starts = True
    for word in words:
        if word in ("&&", "||", ";", "|", "("):
            starts = True
        elif starts and "=" not in word and (word == "-m" or not word.startswith("-")):
            starts = bool(_INTERPRETER.fullmatch(word.rpartition("/")[2]))
            yield word
