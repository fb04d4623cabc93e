"""Globs over a repository's paths, as people know them from .gitignore, with `{a,b}` as well."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from sandbox.repo.glob_syntax import alternatives
from sandbox.worker.globs import translate

_OPENING = re.compile(r"(?<!\\)[\[{]")


@lru_cache
def compile_globs(globs: tuple[str, ...]) -> re.Pattern[str]:
    """Return one pattern to `match` paths against.

    A glob with no inner slash applies at any depth, and one that names a folder covers all below it.
    """
    patterns = (each for glob in globs for choice in alternatives(glob) for each in _patterns(choice))
    return re.compile("|".join(patterns) or "(?!)", re.DOTALL)


def _patterns(glob: str) -> Iterator[str]:
    """Yield a glob's patterns. Brackets and braces also match literally, as in [id] and {{name}}."""
    anywhere = "" if "/" in glob.rstrip("/") else "(?:.*/)?"
    body = glob.removeprefix("./").strip("/")
    for spelling in dict.fromkeys((body, _OPENING.sub(r"\\\g<0>", body))):
        with suppress(re.error):  # a backward range, as in [user-id]
            yield re.compile(rf"{anywhere}{translate(spelling)}(?:/|\Z)").pattern
