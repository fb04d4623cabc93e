"""Remove characters that a reader cannot see, and those that control a terminal."""

import re

# Persian, Indic scripts, Thai and emoji need these one or two at a time, so only long runs are removed.
INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u180b-\u180f\u200b-\u200f\u2060-\u2064\u206a-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U000e0100-\U000e01ef"
)
_INVISIBLE_RUN = re.compile(f"[{INVISIBLE}]{{4,}}")
_FLAGS = "|".join("".join(chr(0xE0000 + ord(c)) for c in code) for code in ("gbeng", "gbsct", "gbwls"))
_TAGS = re.compile(f"(\U0001f3f4(?:{_FLAGS})\U000e007f)|[\U000e0000-\U000e007f]+")
_BIDI = re.compile("[\u202a-\u202e\u2066-\u2069]")
_NO_BIDI = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])
_OVERRIDE = re.compile("[\u202d\u202e]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U0001e800-\U0001efff]")
# A long text is cleaned in pieces, since a million short strings take ten times the memory of the text.
_WHOLE_LINES = re.compile(r"(?s:.{1,65536}+)[^\n]*+")
_WHOLE_RUNS = re.compile(f"(?s:.{{1,65536}}+)[{INVISIBLE}\U000e0000-\U000e007f]*+")

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\([0-B])")
_LINE_END = re.compile("\r\n?|[\x85\u2028\u2029]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
SURROGATE = re.compile(r"[\ud800-\udfff]")


def _without_tags(text: str) -> str:
    """Remove tag characters, except in the flags of England, Scotland and Wales, which are made of them."""
    return _TAGS.sub(r"\1", text)


def _without_bidi(text: str) -> str:
    """Remove direction controls, except on lines of right-to-left text that have no override."""
    return "\n".join(map(_line_without_bidi, text.split("\n")))


def _line_without_bidi(line: str) -> str:
    if _RIGHT_TO_LEFT.search(line) and not _OVERRIDE.search(line):
        return line
    return line.translate(_NO_BIDI)


def _without_runs(text: str) -> str:
    return _INVISIBLE_RUN.sub("", text)


def without_hidden(text: str) -> tuple[str, tuple[str, ...]]:
    """Remove characters that can hide a message. Return the text and the kinds that were removed."""
    if text.isascii():
        return text, ()
    dropped = []
    for kind, sign, drop, pieces in (
        ("Unicode tag characters", _TAGS, _without_tags, _WHOLE_RUNS),
        ("bidirectional overrides", _BIDI, _without_bidi, _WHOLE_LINES),
        ("runs of invisible characters", _INVISIBLE_RUN, _without_runs, _WHOLE_RUNS),
    ):
        if not sign.search(text):
            continue
        kept = "".join(drop(piece[0]) for piece in pieces.finditer(text))
        if kept != text:
            text = kept
            dropped.append(kind)
    return text, tuple(dropped)


def without_controls(text: str) -> str:
    """Return valid UTF-8 with no hidden characters, and no control characters except tab and line feed."""
    text = _CONTROL.sub("", _LINE_END.sub("\n", _ESCAPE_SEQUENCE.sub("", text)))
    return without_hidden(SURROGATE.sub("\ufffd", text))[0]
