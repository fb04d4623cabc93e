"""Searches whole folders for a few exact values, in memory that does not grow with their size."""

import ctypes
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from sandbox.deps.credentials import is_candidate

_PIECE_BYTES = 1 << 18  # small enough to stay in the processor's cache while each value is looked for
# Two to three times as fast as `in`, and a run may have gigabytes of dependencies to search.
_memmem = ctypes.PyDLL(None).memmem
_memmem.argtypes = (ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p, ctypes.c_size_t)
_memmem.restype = ctypes.c_void_p


def first_holder(
    root: str, values: Collection[bytes], encoded: Collection[bytes], skip: Callable[[str], bool]
) -> tuple[str, bytes] | None:
    """Return a file under `root` that holds one of the values, and that value. `skip` excuses a file.

    Each value costs a pass. So the `encoded` ones, which tools write into their settings, are not looked for
    in code and binary formats, which are nearly all of the bytes.
    """
    everything = (*values, *encoded)
    overlap = max(map(len, everything), default=0)
    for path in _files(root):
        wanted = everything if is_candidate(path.rpartition("/")[2]) else values
        for piece in _pieces(path, overlap):
            for value in wanted:
                if _memmem(piece, len(piece), value, len(value)) and not skip(path):
                    return path, value
    return None


def _pieces(path: str, overlap: int) -> Iterator[bytes]:
    """Yield a file's content. The pieces overlap, so that no value is cut in two."""
    with suppress(OSError):  # what the harness cannot read, the sandbox cannot either
        file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            size = os.fstat(file).st_size
            for offset in range(0, size, _PIECE_BYTES):
                yield os.pread(file, min(size - offset, _PIECE_BYTES + overlap), offset)
        finally:
            os.close(file)


def _files(root: str) -> Iterator[str]:
    """Yield the regular files. Links are not followed: in the sandbox they lead to nothing of the host's."""
    if os.path.isfile(root):
        yield root
    pending = [root]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                elif entry.is_file(follow_symlinks=False):
                    yield entry.path
