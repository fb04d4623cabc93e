"""A job's matrix: its legs, and which is the most ordinary one."""

import itertools
import re
from typing import Any

from bot.init.ci.expressions import Partial, text_of
from bot.init.ci.names import oddness
from bot.tables import mapping, sequence

Leg = dict[str, Any]

_MAX_LEGS = 1024  # GitHub allows 256, after `exclude`
_VERSION = re.compile(r"\d+(?:\.\d+)*")


def legs(matrix: Any) -> list[Leg]:
    """Expand a matrix as GitHub does. Where another job computes it, the values are unknown."""
    if isinstance(matrix, str):
        return [Partial()]
    axes = {name: sequence(values) for name, values in mapping(matrix).items()}
    included, excluded = axes.pop("include", []), axes.pop("exclude", [])
    product = itertools.islice(itertools.product(*axes.values()), _MAX_LEGS) if axes else ()
    combinations = (dict(zip(axes, values, strict=True)) for values in product)
    original = [leg for leg in combinations if not any(_matches(rule, leg) for rule in excluded)]
    added: list[Leg] = []
    for extra in included:
        if not isinstance(extra, dict):
            added.append(Partial())
            continue
        shared = {name: value for name, value in extra.items() if name in axes}
        extended = [leg for leg in original if _matches(shared, leg)]
        for leg in extended:
            leg.update(extra)
        if not extended:
            added.append(mapping(extra))
    return original + added or [{}]


def _matches(rule: Any, value: Any) -> bool:
    if isinstance(rule, dict) and isinstance(value, dict):
        return all(_matches(item, value.get(name)) for name, item in rule.items())
    return bool(rule == value)


def by_preference(candidates: list[Leg]) -> list[Leg]:
    """Sort legs: no unusual word, `stable` or else the middle version, few options, the file's order.

    The oldest version of a matrix is often past its end of life, and the newest not yet released.
    """
    flat = [_flatten(leg) for leg in candidates]
    words = [oddness(_describe(leg)) for leg in flat]

    def rank(index: int) -> tuple[int, bool, int, int]:
        leg = flat[index]
        alike = [each for each, count in zip(flat, words, strict=True) if count == words[index]]
        distance = sum(_from_middle(name, value, alike) for name, value in leg.items())
        return words[index], "stable" not in leg.values(), distance, len(leg)

    return [candidates[index] for index in sorted(range(len(flat)), key=rank)]


def _flatten(leg: Leg) -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in leg.items():
        if isinstance(value, dict):
            flat |= _flatten(value)
        elif value:
            flat[str(name)] = text_of(value)
    return flat


def _describe(leg: dict[str, str]) -> str:
    """A switch such as `cross: true` says what it is by its name."""
    return " ".join(name if value == "true" else value for name, value in leg.items())


def _version(value: str) -> tuple[int, ...]:
    found = _VERSION.search(value)
    if not found or "ubuntu" in value:
        return ()
    return tuple(map(int, found[0].split(".")))


def _from_middle(name: str, value: str, among: list[dict[str, str]]) -> int:
    own = _version(value)
    if not own:
        return 0
    versions = sorted({own, *(_version(leg.get(name, "")) for leg in among)} - {()})
    return abs(versions.index(own) - len(versions) // 2)
