"""A TOML file that a person wrote, and the line on which each of its keys stands."""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from bot.textfile import decode
from sandbox.errors import BadInput

Key = Sequence[str | int]  # from the top, such as ("suite", 0, "paths")

MAX_BYTES = 100_000


class TomlFile:
    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        if len(content) > MAX_BYTES:
            raise BadInput(f"{name} is over 100 KB.", "Keep only settings in it.")
        if not (decoded := decode(content)):
            raise BadInput(f"{name} is not a text file.", "Save it as UTF-8.")
        self._lines = decoded[0].split("\n")
        try:
            self.values = tomllib.loads(decoded[0])
        except tomllib.TOMLDecodeError as error:
            raise BadInput(
                f"{name} is not valid TOML: {error}.",
                'Write each setting as `name = "text"`, with plain quotes. '
                "Put text that has a backslash in single quotes.",
            ) from None

    def fault(self, key: Key, what: str, fix: str) -> BadInput:
        line = self._line_of(key)
        return BadInput(f"{self.name}{f', line {line}' if line else ''}: {what}", fix)

    def _line_of(self, key: Key) -> int:
        """Return the line that sets the key, or 0. tomllib keeps none, so rename the key on each in turn."""
        name = str(key[-1])
        for number, line in enumerate(self._lines):
            if name in line:
                lines = [*self._lines[:number], line.replace(name, f"{name}_"), *self._lines[number + 1 :]]
                with suppress(tomllib.TOMLDecodeError):
                    if not _has(tomllib.loads("\n".join(lines)), key):
                        return number + 1
        return self._line_of(key[:-1]) if key[1:] else 0


def _has(values: Any, key: Key) -> bool:
    try:
        for part in key:
            values = values[part]
    except (LookupError, TypeError):
        return False
    return True
