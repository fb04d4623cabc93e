"""A source file as the model sees it, and edits that leave every other byte as it was."""

from collections.abc import Sequence

from sandbox.worker.files import STRAY_BYTES, readable

# For each character of Windows-1252, the one that has the same byte in Latin-1.
_AS_LATIN_1 = {ord(character): surrogate - 0xDC00 for surrogate, character in STRAY_BYTES.items()}
_STRAYS_FOR_EACH_CHARACTER = 4  # single-byte text is valid UTF-8 far more rarely than this


class SourceText:
    """`text` has one character for each stray byte, so a place in it is also a place in the stored text."""

    def __init__(self, data: bytes) -> None:
        self.text = readable(data)
        self._stored = data.decode(errors="surrogateescape")
        valid = data.decode(errors="ignore")
        strays = len(self._stored) - len(valid)
        multibyte = len(valid) - len(valid.encode("ascii", errors="ignore"))
        self._is_utf8 = strays <= multibyte * _STRAYS_FOR_EACH_CHARACTER

    def with_line_endings(self, old: str, new: str) -> tuple[str, str]:
        """Return both strings with CRLF if the file has that. The model is never shown the CR."""
        all_crlf = 0 < self.text.count("\r\n") == self.text.count("\n")
        if "\r" not in old and (all_crlf or old not in self.text):
            return _crlf(old), _crlf(new)
        return old, new

    def find(self, old: str) -> list[int]:
        """Return where each occurrence starts. They do not overlap."""
        starts = []
        start = self.text.find(old)
        while start >= 0:
            starts.append(start)
            start = self.text.find(old, start + len(old))
        return starts

    def replaced(self, starts: Sequence[int], old: str, new: str) -> bytes:
        """Return the edited file. Raise `UnicodeEncodeError` if its encoding cannot hold the new text."""
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        changed = new[head : len(new) - tail]
        if not self._is_utf8:
            changed = changed.translate(_AS_LATIN_1).encode("latin-1").decode("ascii", "surrogateescape")
        kept, position = [], 0
        for start in starts:
            kept.append(self._stored[position : start + head])
            position = start + len(old) - tail
        return changed.join([*kept, self._stored[position:]]).encode(errors="surrogateescape")


def _shared(one: str, other: str) -> int:
    """Return the length of the start that both have."""
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def _crlf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n")
