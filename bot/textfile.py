"""A text file that the user named, however their editor saved it."""

import codecs
from pathlib import Path

from sandbox.errors import BadInput

MAX_TEXT_BYTES = 10 * 1024 * 1024

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def read_text(path: Path, flag: str) -> str:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", f"Give {flag} a text file.") from None
    if len(data) > MAX_TEXT_BYTES:
        raise BadInput(
            f"{path} is over 10 MB.", "Cut it to the part that matters; give the rest with --mounts."
        )
    text = data.decode(_encoding(data), errors="replace")
    if "\0" in text:
        raise BadInput(f"{path} is not a text file.", f"Save it as UTF-8 text and give that to {flag}.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if max(even, odd) > 10 * min(even, odd):  # UTF-16 with no mark: ASCII leaves every other byte zero
        return "utf-16-le" if odd > even else "utf-16-be"
    # Mostly valid UTF-8 is a damaged UTF-8 file; with no valid sequence at all it is from Windows.
    return "cp1252" if data.decode(errors="ignore").isascii() else "utf-8"
