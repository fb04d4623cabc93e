"""Is a changed data file the code's, or the tests'? That depends on who uses it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from posixpath import basename, dirname

from bot.proof.observed import DOCTEST, Observed
from bot.proof.parts.comments import without_comments
from bot.proof.parts.mentions import Mentions
from bot.proof.parts.split import without_tests
from sandbox.repo.folder import ancestors, folders_of

_EMBEDDED = "/src/main/resources/"  # Maven and Gradle put these beside the classes
_FOLDER = (
    r"""(?:/|(?<!\[)(?<!get\()["'`])NAME/?["'`](?!:)"""  # at the end of a path, and not as a key
    r"""|\bNAME/[\w./-]*[*{$%]|\bNAME/[\w-]+["'`]"""  # before a pattern, or the start of a name
    r"|go:embed .*\bNAME(?!\S)"
)


@dataclass(frozen=True)
class DataUse:
    """An answer in text is a clause such as "`tests/test_a.py` opens it", or "" if there is no such use."""

    programs: Mentions  # every program, and the scripts of the tests
    is_test: Callable[[str], bool]
    observed: Sequence[Observed]

    def seen_by_tests(self, path: str) -> str:
        opening = (f"`{file}` opens it" for file in self._openers(path) if self._is_test(file))
        return next(opening, "") or self.listed_by_tests(path)

    def listed_by_tests(self, path: str) -> str:
        listers = (file for each in self.observed for file in each.listed.get(dirname(path), ()))
        return next((f"`{file}` lists its folder" for file in listers if self._is_test(file)), "")

    def named_by_tests(self, path: str) -> str:
        for file, names in self._naming(path):
            text = self.programs.texts[file]
            if self.is_test(file):
                if names(without_comments(file, text)):
                    return f"`{file}` names it or its folder"
            elif names(text) > names(without_tests(file, text)):
                return f"a test in `{file}` names it or its folder"
        return ""

    def named_by_code(self, path: str) -> list[str]:
        """Return the programs that name the file or its folder, outside their tests and comments."""
        return [
            file
            for file, names in self._naming(path)
            if not self.is_test(file) and names(_code_of(file, self.programs.texts[file]))
        ]

    def by_code(self, path: str) -> str:
        if file := next((file for file in self._openers(path) if not self._is_test(file)), ""):
            return f"`{file}` opens it"
        watched = any(each.python for each in self.observed)
        if files := [file for file in self.named_by_code(path) if not (watched and file.endswith(".py"))]:
            return f"`{files[0]}` names it or its folder"
        return "the build embeds it" if _EMBEDDED in f"/{path}" else ""

    def _is_test(self, file: str) -> bool:
        return file == DOCTEST or self.is_test(file)

    def _openers(self, path: str) -> Iterable[str]:
        return (file for each in self.observed for file in each.opened.get(path, ()))

    def _naming(self, path: str) -> Iterator[tuple[str, Callable[[str], int]]]:
        """Yield the programs that may name the file, each with a function that counts that in a text."""
        name = basename(path)
        patterns = {name: rf"(?<![\w$]){re.escape(name)}(?![\w$])"}
        if name.endswith(".json"):  # as in require("./rates")
            stem = name.removesuffix(".json")
            patterns[stem] = rf"""/{re.escape(stem)}["']"""
        for folder in map(basename, set(ancestors(path)) - self._program_folders):
            patterns[folder] = _FOLDER.replace("NAME", re.escape(folder))
        for word, pattern in patterns.items():
            yield from ((file, partial(_count, pattern)) for file in self.programs.of(word))

    @cached_property
    def _program_folders(self) -> set[str]:
        return folders_of(self.programs.texts)


def _count(pattern: str, text: str) -> int:
    return len(re.findall(pattern, text))


@lru_cache(maxsize=64)
def _code_of(path: str, text: str) -> str:
    return without_comments(path, without_tests(path, text))
