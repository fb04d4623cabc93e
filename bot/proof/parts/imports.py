"""Whether a source file is imported by others, as far as their import statements say."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from posixpath import join, normpath

from bot.proof.parts.comments import without_comments

# The settings of Jest, Vitest, Mocha and Node, each with a value or a list of them.
_LOADS_FIRST = re.compile(
    r"""(?:\b(?:setupFiles\w*|global(?:Setup|Teardown)|testEnvironment|require)["']?\s*[:=]"""
    r"""|--(?:require|import|file)[ =])\s*(\[[^\]]*\]|(?:- .*\s*)+|\S+)"""
)


def name_of(path: str) -> str:
    """Return the word by which a file is imported. Go imports its folder."""
    file = PurePosixPath(path)
    is_its_folder = path.endswith(".go") or file.name == "__init__.py"
    return file.parent.name if is_its_folder and file.parent.name else file.stem


def is_imported(path: str, texts: Mapping[str, str]) -> bool:
    name = re.escape(name_of(path))
    statement = re.compile(
        rf'"[\w./-]*/{name}"'
        if path.endswith(".go")
        else rf"\b(?:import \([^()]*|(?:import|from|require(?:_relative)?)\b.*)\b{name}\b"
    )
    mentioning = (other for other, text in texts.items() if other != path and statement.search(text))
    return any(statement.search(without_comments(other, texts[other])) for other in mentioning)


def is_plugin(path: str, texts: Iterable[str]) -> bool:
    """Whether one of these settings, commands or conftest files has pytest load the module by its name."""
    module = rf"(?:\w+\.)*{re.escape(name_of(path))}(?![\w.])"
    statement = re.compile(rf"""pytest_plugins\b[^])]*?['"]{module}|(?<![\w-])-p[\s,'"]*{module}""")
    return path.endswith(".py") and any(map(statement.search, texts))


def set_up_files(folder: str, text: str) -> Iterator[str]:
    """Yield the paths that these settings have a runner load first, some with no ending.

    A bare name is a package's.
    """
    if root := re.search(r"""\brootDir["']?\s*:\s*["']([^"']+)""", text):
        folder = join(folder, root[1])
    for value in _LOADS_FIRST.findall(text.replace("<rootDir>", ".")):
        paths = (each for each in re.findall(r"[\w./-]+", value) if {*"./"} & {*each})
        yield from (normpath(join(folder, each)) for each in paths)
