"""Globs over a repository's paths, as people know them from .gitignore, with `{a,b}` as well."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from sandbox.worker.globs import translate


@lru_cache
def compile_globs(globs: tuple[str, ...]) -> re.Pattern[str]:
    """Return one pattern to `match` paths against.

    A glob with no inner slash applies at any depth, and one that names a folder covers all below it.
    """
    return re.compile("|".join(each for glob in globs for each in _patterns(glob)) or "(?!)", re.DOTALL)


def _patterns(glob: str) -> Iterator[str]:
    """Yield a glob's patterns. Brackets also match literally, since web frameworks name folders [id]."""
    anywhere = "" if "/" in glob.rstrip("/") else "(?:.*/)?"
    body = glob.removeprefix("./").strip("/")
    for spelling in dict.fromkeys((body, body.replace("[", r"\["))):
        with suppress(re.error):  # a backward range, as in [user-id]
            yield re.compile(rf"{anywhere}{translate(spelling)}(?:/|\Z)").pattern
