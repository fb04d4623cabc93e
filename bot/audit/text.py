"""Print a bundle's text safely, with control and invisible characters escaped."""

import re
import sys

# Controls, direction overrides, zero-width and tag characters, and lone surrogates. Joiners are kept.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)
# GitHub's runner obeys `##[` anywhere in a job's output, and `::` at the start of a line.
_RUNNER_COMMAND = re.compile(r"(?<=##)(?=\[)|^[^\S\n]*:(?=:)", re.MULTILINE)


def revealed(text: str) -> str:
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)


def escaped(text: str) -> str:
    return _RUNNER_COMMAND.sub(lambda found: found[0] + "\\", revealed(text))


def one_line(text: str, limit: int = 160) -> str:
    line = revealed(" ".join(text[: limit * 20].split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def say(*lines: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(escaped("\n".join(lines)).encode(encoding, "backslashreplace").decode(encoding))
