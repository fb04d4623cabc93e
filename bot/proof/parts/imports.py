"""Whether a source file is imported by others, as far as their import statements say."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from posixpath import splitext

from bot.proof.parts.comments import without_comments

# The settings of Jest, Vitest, Mocha, Node and RSpec, each with a value or a list of them.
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


def is_set_up_file(path: str, texts: Iterable[str]) -> bool:
    """Whether one of these settings or commands has a runner load the program before the tests."""
    values = (value for text in texts for value in _LOADS_FIRST.findall(text))
    named = (each.lstrip("./") for value in values for each in re.findall(r"[\w./-]+", value))
    forms = (f"/{path}", f"/{splitext(path)[0]}")
    return any(form.endswith(f"/{each}") for each in named for form in forms)
