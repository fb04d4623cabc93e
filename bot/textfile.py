"""A text file that the user named, however their editor saved it."""

from pathlib import Path

import chardet

from sandbox.errors import BadInput

MAX_TEXT_BYTES = 10 * 1024 * 1024
UTF_8 = "UTF-8"

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_MAYBE_BINARY = (None, "utf-16-le", "utf-16-be")  # chardet takes a small gzip file for UTF-16


def read_text(path: Path, flag: str) -> str:
    return read_with_encoding(path, flag)[0]


def read_with_encoding(path: Path, flag: str) -> tuple[str, str]:
    """Return the file's text and the name of the encoding that it was read in."""
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", f"Give {flag} a text file.") from None
    if len(data) > MAX_TEXT_BYTES:
        raise BadInput(
            f"{path} is over 10 MB.", "Cut it to the part that matters; give the rest with --mounts."
        )
    if not (decoded := decode(data)):
        raise BadInput(f"{path} is not a text file.", f"Save it as UTF-8 text and give that to {flag}.")
    return decoded


def decode(data: bytes) -> tuple[str, str] | None:
    """Return the text and the name of its encoding, or None if the data is binary."""
    found = chardet.detect(
        data.replace(b"\x1b", b" "),  # a log's colour codes would count as binary
        max_bytes=max(len(data), 1),
        include_encodings=_ENCODINGS,
        no_match_encoding=UTF_8,
    )["encoding"]
    if found in _MAYBE_BINARY and _has_scattered_nuls(data):
        return None
    encoding = found or UTF_8
    text = data.decode(encoding, errors="replace")
    if text == data.decode("utf-8-sig", errors="replace"):
        encoding = UTF_8
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n"), encoding


def _has_scattered_nuls(data: bytes) -> bool:
    """Whether NULs are at both even and odd offsets, unlike those of UTF-16 or one stray byte."""
    fewer, more = sorted((data[0::2].count(0), data[1::2].count(0)))
    return 0 < more <= 10 * fewer
