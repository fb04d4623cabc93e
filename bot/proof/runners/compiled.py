"""Finds the TypeScript source of a test file that a runner knows only as compiler output."""

import posixpath
import re

from bot.proof.runners.sources import Sources

TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")

_OUTPUT = re.compile(
    r"(?<![^/])[._]?(?:dist|build|built|lib|out|output|compiled|te?mp)(?:-\w+)?/(?:esm/|cjs/)?"
)


def source_of(path: str, sources: Sources) -> str:
    """Return `test/sum.ts` for `dist/test/sum.js`, or else the path itself."""
    stem, ending = posixpath.splitext(path)
    if ending not in (".js", ".jsx", ".mjs", ".cjs"):
        return path
    roots = ("", "src/", "test/", "tests/")
    moved = (
        stem[: each.start()] + root + stem[each.end() :] for each in _OUTPUT.finditer(stem) for root in roots
    )
    candidates = (each + suffix for each in (stem, *moved) for suffix in TYPESCRIPT)
    return next(filter(sources.text, candidates), path)
