"""Parse values typed in a flag or a workflow file. Values that are not text pass through unchanged."""

import io
import re
from typing import Annotated

from dotenv.parser import parse_stream
from pydantic import BeforeValidator, Field

_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", re.IGNORECASE)
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")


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
    parts = (part for line in lines if not line.startswith("#") for part in _COMMA_OUTSIDE_BRACES.split(line))
    return tuple(item for part in parts if (item := part.strip().strip("\"'")))


def _size(value: object) -> object:
    if not isinstance(value, str):
        return value
    match = _SIZE.fullmatch(value.strip())
    if not match:
        raise ValueError("expected a size such as 512m or 2g")
    size = int(float(match[1]) * 1024 ** " kmgt".index(match[2].lower() or " "))
    if size < 1024**2:
        raise ValueError("expected a size of 1m or more, with its unit, such as 512m or 2g")
    return size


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
Size = Annotated[int, BeforeValidator(_size)]
Count = Annotated[int, Field(gt=0)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Dollars = Annotated[Amount, BeforeValidator(_dollars)]
Rates = Annotated[tuple[Annotated[float, Field(ge=0, allow_inf_nan=False)], ...], BeforeValidator(_rates)]
Dotenv = Annotated[dict[str, str], BeforeValidator(_dotenv)]
