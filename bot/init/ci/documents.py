"""Loading a workflow or an action's manifest as GitHub reads it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import yaml

from bot.textfile import read_text
from sandbox.errors import BadInput


class Unreadable(Exception):
    """A file is not a YAML mapping. The message says why, and at which line."""


class _Loader(yaml.composer.Composer, yaml.CSafeLoader):
    """Keeps numbers and dates as they were typed, so `3.10` is not 3.1, and `on` is not a boolean.

    Only the C parser allows a tab before a comment. Only Python's composer survives deep nesting.
    """

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def __init__(self, text: str) -> None:
        yaml.CSafeLoader.__init__(self, text)
        yaml.composer.Composer.__init__(self)


_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"(?i)(true|false)$"), list("tTfF"))
_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"(~|null|)$"), ["~", "n", ""])
_Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("<<$"), ["<"])
_MAX_VALUES = 100_000  # a few aliases can stand for billions of values, or for themselves


@dataclass(frozen=True)
class Document:
    path: str
    text: str
    content: dict[str, Any]

    def version_of(self, uses: str) -> str:
        """Return the comment that follows an action's name, such as `v4.2.0`."""
        found = re.search(rf"{re.escape(uses)}['\"]? +# *(\S.*)", self.text)
        return found[1].strip() if found else ""


def load(root: Path, path: str) -> Document:
    if not (root / path).resolve().is_relative_to(root.resolve()):
        raise Unreadable("is outside the repository")
    try:
        text = read_text(root / path, "init")
        content = yaml.load(text, _Loader)
    except BadInput as problem:
        raise Unreadable(f"cannot be read: {problem.what}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Unreadable(f"does not parse, at line {line}: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise Unreadable(f"does not parse, at line {line}: {error.reason}") from None
    except (RecursionError, ValueError, KeyError):
        raise Unreadable("does not parse: it is nested too deeply, or has a bad tag") from None
    if not isinstance(content, dict):
        raise Unreadable("is not a YAML mapping, at line 1")
    _check_values(content)
    return Document(path, text, content)


def _check_values(content: Any) -> None:
    waiting = [content]
    for _ in range(_MAX_VALUES):
        if not waiting:
            return
        value = waiting.pop()
        if isinstance(value, dict):
            waiting.extend(value.values())
        elif isinstance(value, list):
            waiting.extend(value)
        elif not isinstance(value, str | int | float | None):
            raise Unreadable("has a YAML tag that GitHub does not know")
    raise Unreadable("is too large once its aliases are expanded")
