"""node --test. hooks/node.sh adds a reporter (hooks/node_reporter.cjs) beside the project's own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.proof.runners import names
from bot.proof.runners.records import read_records
from bot.proof.runners.runner import Call, Runner, Written

SUFFIXES = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx")
DECLARATION = r"""(?<![\w$.])(?:test|it|specify)(?:\.\w+)*(?:\(\s*["'`]|\.each\b)"""
# hooks/node.cjs is for Jest, Mocha and Vitest too.
# Turborepo would drop the hooks' variables, and could answer from its cache.
_SETUP = """
export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }--require $GLOVEBOX_HOOKS/node.cjs"
export TURBO_ENV_MODE=loose TURBO_FORCE=true
"""


def read(written: Written) -> Iterator[Call]:
    results = {name: data for name, data in written.results.items() if name.endswith(".jsonl")}
    return read_records(replace(written, results=results), names.in_javascript)


def title_pattern(titles: Sequence[str]) -> str:
    """Escape titles for a JavaScript pattern. A line break in one cannot pass through a line of a file."""
    return "|".join(
        re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title).replace("\n", r"\n") for title in titles
    )


def selection(selectors: Sequence[str]) -> str:
    """Write a pattern of test names on the first line, and then a file on each line."""
    files = {selector.partition("::")[0] for selector in selectors}
    titles = [title for selector in selectors for title in selector.split("::")[1:]]
    pattern = ""
    if files.isdisjoint(selectors):
        pattern = f"(?:^|::)(?:{title_pattern(titles)})(?:::|$)"
    return "\n".join([pattern, *sorted(files), ""])


RUNNER = Runner(
    "node",
    read,
    suffixes=SUFFIXES,
    declaration=DECLARATION,
    setup=_SETUP,
    shims={"node": "node.sh"},
    selection=selection,
    locate=lambda name, file, sources: [file] if file else [],  # a new test's subtests are not known
)
