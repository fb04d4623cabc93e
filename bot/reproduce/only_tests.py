"""A reproduction's patch holds only tests. The model's may only add to them."""

import re
from collections.abc import Iterator

from bot.proof.blocks import syntax
from bot.proof.parts import Parts
from bot.proof.parts.comments import MAX_BYTES
from bot.proof.parts.lines import changed_lines, text_of

_IMPORT = re.compile(rb"\s*(?:(?:import|from|use)\b|.*\brequire\(|$)")


def changes_to_code(parts: Parts) -> Iterator[str]:
    """Yield what follows "The patch"."""
    yield from (f"changes the code in `{path}`" for path in parts.code)


def changes_to_old_tests(parts: Parts) -> Iterator[str]:
    for path, change in parts.changes.items():
        if path not in {*parts.code, *parts.tests, *parts.support}:
            yield f"changes `{path}`, which holds no test"
        elif path not in parts.code and not only_adds(path, change.before, change.content):
            yield f"changes what `{path}` already had"


def only_adds(path: str, before: bytes, after: bytes) -> bool:
    """Whether every old line but an import is still there, and every old function is as it was."""
    lines = before.split(b"\n")
    lost = (lines[number - 1] for number in changed_lines(after, before))
    return all(map(_IMPORT.match, lost)) and _functions(path, before) <= _functions(path, after)


def _functions(path: str, content: bytes) -> set[str]:
    """Return the code of each named function. A callback, such as Jest's `describe`, may gain a test."""
    if not syntax.language_of(path) or len(content) > MAX_BYTES:
        return set()
    found, pending = set(), [syntax.parse(path, text_of(content).encode(errors="replace").decode())[1]]
    while pending:
        node = pending.pop()
        if node.kind() in syntax.FUNCTIONS and (node.field("name") or node.field("declarator")):
            found.add(node.text())
        else:
            pending += node.named_children()
    return found
