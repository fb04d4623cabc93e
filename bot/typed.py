"""Parse values typed in a flag or a workflow file. Most values that are not text pass through unchanged."""

import io
import re
from collections.abc import Iterator
from typing import Annotated

from dotenv.parser import parse_stream
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from sandbox.repo import glob_syntax

RECORDED = "recorded"  # the validation context for an old run's settings, which were accepted at the time

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", re.IGNORECASE)
_DOMAIN = re.compile(r"(?:https?://)?(?:\*\.)?[\w-]+(?:\.[\w-]+)*\.?(?::\d+)?/*", re.IGNORECASE)
_LARGEST_SIZE = 1024**5


def _lines(value: object) -> object:
    """Split text into lines. As in a shell, `#` starts a comment line and a final `\\` continues a line."""
    if not isinstance(value, str):
        return value
    lines = (line.strip() for line in re.sub(r"\\\r?\n", "", value).splitlines())
    return tuple(line for line in lines if line and not line.startswith("#"))


def _items(value: object) -> object:
    if not isinstance(value, str):
        return value
    lines = (line.strip().removeprefix("- ") for line in value.splitlines())
    parts = (part for line in lines if not line.startswith("#") for part in _split_at_commas(line))
    return tuple(item for part in parts if (item := part.strip().strip("\"'")))


def _split_at_commas(line: str) -> Iterator[str]:
    """Split a line at each comma that is outside braces."""
    start = depth = 0
    for mark in re.finditer(r"\\.|[{},]", line):
        if mark[0] == "{":
            depth += 1
        elif mark[0] == "}":
            depth = max(0, depth - 1)
        elif mark[0] == "," and not depth:
            yield line[start : mark.start()]
            start = mark.end()
    yield line[start:]


def _place(text: str, index: int) -> str:
    return f"at character {index + 1} of `{text[:100]}`"


def _whole(pattern: re.Pattern[str], text: str, expected: str) -> re.Match[str]:
    """Match all of `text`, or raise with the position at which it stops matching."""
    match = pattern.match(text)
    if match and match.end() == len(text):
        return match
    raise ValueError(f"{_place(text, match.end() if match else 0)}, expected {expected}")


def _globs(globs: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
    if info.context == RECORDED:
        return globs
    for number, glob in enumerate(globs, 1):
        try:
            glob_syntax.check(glob)
        except glob_syntax.GlobError as error:
            raise ValueError(f"in item {number}, {_place(glob, error.index)}, {error}") from None
    return globs


def _domains(domains: tuple[str, ...]) -> tuple[str, ...]:
    for domain in domains:
        _whole(_DOMAIN, domain, "a domain with no path, such as docs.python.org or *.example.org")
    return domains


def _size(value: object) -> object:
    if not isinstance(value, str):
        return value
    match = _whole(_SIZE, value.strip(), "a size such as 512m or 2g")
    size = float(match[1]) * 1024 ** " kmgt".index(match[2].lower() or " ")
    if not 1024**2 <= size <= _LARGEST_SIZE:
        place = _place(match[0], 0)
        raise ValueError(f"{place}, expected a size from 1m to 1024t, with its unit, such as 512m or 2g")
    return int(size)


def _dollars(value: object) -> object:
    return value.strip().removeprefix("$") if isinstance(value, str) else value


def _rates(value: object) -> object:
    if not isinstance(value, str):
        return value
    rates = tuple(_dollars(part) for part in re.split(r"[\s,/]+", value.strip()))
    if len(rates) not in (2, 4):
        raise ValueError("expected INPUT,OUTPUT or INPUT,OUTPUT,CACHE_WRITE,CACHE_READ")
    return rates


def _dotenv(value: object) -> object:
    if isinstance(value, dict):  # in TOML, people write `WORKERS = 2` and `CI = true`
        return {name: str(each).lower() if isinstance(each, int) else each for name, each in value.items()}
    if not isinstance(value, str):
        return value
    variables = {}
    for binding in parse_stream(io.StringIO(value)):
        if binding.error or (binding.key and binding.value is None):
            raise ValueError(f"line {binding.original.line} is not NAME=value")
        if binding.key:
            variables[binding.key] = binding.value
    return variables


def _word(value: object) -> object:
    return value.strip().lower().replace("_", "-") if isinstance(value, str) else value


AnyCase = BeforeValidator(_word)
Lines = Annotated[tuple[str, ...], BeforeValidator(_lines)]
Items = Annotated[tuple[str, ...], BeforeValidator(_items)]
Globs = Annotated[Items, AfterValidator(_globs)]
Domains = Annotated[Items, AfterValidator(_domains)]
Size = Annotated[int, BeforeValidator(_size)]
Count = Annotated[int, Field(gt=0)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Dollars = Annotated[Amount, BeforeValidator(_dollars)]
Rates = Annotated[tuple[Annotated[float, Field(ge=0, allow_inf_nan=False)], ...], BeforeValidator(_rates)]
Dotenv = Annotated[dict[str, str], BeforeValidator(_dotenv)]
