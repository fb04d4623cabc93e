"""Cleaning and shortening what runners print."""

import re

from sandbox.worker.output import Output

_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\x1b\(B|[\x00-\x08\x0b-\x1f]")
_FRAME = re.compile(r"\n\s+at \S")


def plain(text: str) -> str:
    """Remove colours and control characters, and replace what UTF-8 cannot hold."""
    return _CONTROL.sub("", text).encode(errors="replace").decode()


def shortened(text: str, limit: int) -> str:
    """Keep the start and the end of a long text."""
    output = Output(limit)
    output.add(text.encode(errors="replace"))
    return output.text()


def before_frames(text: str) -> str:
    """Return an error's message, without the `at ...` lines of its stack."""
    return _FRAME.split(text, maxsplit=1)[0].strip()


def mentions(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w$]){re.escape(word)}(?![\w$])", text))
