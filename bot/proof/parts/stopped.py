"""Makes programs end as they start. A command that only reads them then behaves as it did."""

import re
from collections.abc import Iterable

from bot.proof.parts import comments, kinds
from bot.proof.parts.lines import bytes_of, text_of
from sandbox.patch import Change

# Nothing may come before these imports.
_FUTURE = re.compile(r"(?:(?:[ \t\r]*(?:#.*)?\n)*from __future__ import (?:\([^)]*\))?.*\n)*")


def stopped_programs(changes: Iterable[Change], status: int) -> dict[str, bytes]:
    """Python and shell scripts exit with `status`, and still parse. Any other language has a syntax error."""
    present = (change for change in changes if change.status != "deleted")
    programs = (each for each in present if kinds.is_program(each.path) or each.content.startswith(b"#!"))
    return {each.path: bytes_of(_stopped(each.path, text_of(each.content), status)) for each in programs}


def _stopped(path: str, text: str, status: int) -> str:
    start = comments.header_length(path, text)
    start += len(future[0]) if (future := _FUTURE.match(text, start)) else 0
    is_shell = path.endswith((".sh", ".bash", ".zsh")) or re.match(r"#!.*\b(ba|da|z)?sh\b", text)
    ending = f"exit {status}" if is_shell else f"raise SystemExit({status})"
    return f"{text[:start]}{ending}\n{text[start:]}"
