"""Turn an event into JSON values: remove secrets, and escape what JSON cannot represent."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, Literal, get_args, get_origin

from bot.audit.events import Event, Value
from bot.outcome import Outcome

_MAX_DEPTH = 60  # jq 1.6 gives up at 128 nested objects
_SHORT_NUMBER = 10**7  # a longer one could be a secret
_MAX_NUMBER_BITS = 1000  # a longer one overflows most JSON readers


@dataclasses.dataclass(frozen=True)
class Cleaned:
    fields: dict[str, Any]
    redacted: list[str]
    escaped: list[str]


def clean(event: Event, redact: Callable[[str], str]) -> Cleaned:
    cleaned = Cleaned({}, [], [])
    for name, value in vars(event).items():
        walk = _Walk(redact)
        cleaned.fields[name] = walk.value(value, 0)
        if walk.redacted:
            cleaned.redacted.append(name)
        if walk.escaped:
            cleaned.escaped.append(name)
    return cleaned


def redacted(values: Mapping[str, Any], redact: Callable[[str], str]) -> dict[str, Any]:
    walk = _Walk(redact)
    return {name: walk.value(value, 0) for name, value in values.items()}


def escape_surrogates(text: str) -> str:
    """Replace each lone surrogate with its backslash escape. It has no UTF-8 form, and jq rejects it."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


@cache
def _vocabulary() -> frozenset[str]:
    """Return the format's keywords. They are never redacted, so a secret `test` leaves `tests_ran`."""

    def words(annotation: Any) -> Iterator[str]:
        if get_origin(annotation) is Literal:
            yield from get_args(annotation)
        elif isinstance(annotation, type) and issubclass(annotation, Value):
            for field in annotation.model_fields.values():
                yield from words(field.annotation)
        else:
            for argument in get_args(annotation):
                yield from words(argument)

    return frozenset([*words(Event), *Outcome])


class _Walk:
    def __init__(self, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self.redacted = False
        self.escaped = False

    def value(self, value: Any, depth: int) -> Any:
        if isinstance(value, str):
            return self._text(value)
        if value is None or isinstance(value, int | float):
            return self._number(value)
        if depth > _MAX_DEPTH:
            return self._escape("[nested too deeply]")
        if isinstance(value, list | tuple):
            return [self.value(item, depth + 1) for item in value]
        if isinstance(value, Mapping):
            return self._mapping(value, depth + 1)
        if isinstance(value, Value) or dataclasses.is_dataclass(value):
            return {name: self.value(item, depth + 1) for name, item in vars(value).items()}
        return self._escape(self._text(repr(value)))

    def _mapping(self, mapping: Mapping[Any, Any], depth: int) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, item in mapping.items():
            name = self._text(str(key))
            while name in members:  # two keys that differed only in their secrets
                name += f"#{len(members)}"
            members[name] = self.value(item, depth)
        return members

    def _text(self, text: str) -> str:
        if not text or text in _vocabulary():
            return text
        encodable = escape_surrogates(text)
        self.escaped |= encodable != text
        safe = self._redact(encodable)
        self.redacted |= safe != encodable
        return safe

    def _number(self, number: float | None) -> float | str | None:
        if isinstance(number, float):
            return number if math.isfinite(number) else self._escape(str(number))
        if number is None or abs(number) < _SHORT_NUMBER:
            return number
        if number.bit_length() > _MAX_NUMBER_BITS:
            return self._escape(f"[an integer of {number.bit_length()} bits]")
        digits = self._text(str(number))
        return number if digits == str(number) else digits

    def _escape(self, stand_in: str) -> str:
        self.escaped = True
        return stand_in
