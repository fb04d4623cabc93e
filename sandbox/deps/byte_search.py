"""Searches files for a few exact values, in memory that does not grow with their size."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import suppress

PIECE_BYTES = 1 << 18  # small enough to stay in the processor's cache while each value is looked for
# Two to three times as fast as `in`, and a run may have gigabytes of dependencies to search.
_memmem = ctypes.PyDLL(None).memmem
_memmem.argtypes = (ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p, ctypes.c_size_t)
_memmem.restype = ctypes.c_void_p


def holds(piece: bytes, value: bytes) -> bool:
    return bool(_memmem(piece, len(piece), value, len(value)))


def pieces(path: str, overlap: int) -> Iterator[bytes]:
    """Yield a file's content. The pieces overlap, so that no value is cut in two."""
    with suppress(OSError):  # what the harness cannot read, the sandbox cannot either
        file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            size = os.fstat(file).st_size
            for offset in range(0, size, PIECE_BYTES):
                yield os.pread(file, min(size - offset, PIECE_BYTES + overlap), offset)
        finally:
            os.close(file)
