"""Searches whole folders for a few exact values, in memory that does not grow with their size."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

_BATCH_BYTES = 1 << 20


def first_holder(
    root: str, values: Collection[bytes], skip: Callable[[str], bool]
) -> tuple[str, bytes] | None:
    """Return a file under `root` that holds one of the values, and that value. `skip` excuses a file."""
    overlap = max(map(len, values), default=0)
    for batch in _batches(root, overlap):
        # One search of many small files is several times faster than a search of each.
        joined = b"".join(piece for _, piece in batch)
        for value in values:
            if value not in joined:
                continue
            for path, piece in batch:
                if value in piece and not skip(path):
                    return path, value
    return None


def _batches(root: str, overlap: int) -> Iterator[list[tuple[str, bytes]]]:
    batch, size = [], 0
    for path in _files(root):
        for piece in _pieces(path, overlap):
            batch.append((path, piece))
            size += len(piece)
            if size >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
    yield batch


def _pieces(path: str, overlap: int) -> Iterator[bytes]:
    """Yield a file's content. The pieces overlap, so that no value is cut in two."""
    with suppress(OSError):  # what the harness cannot read, the sandbox cannot either
        file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            size = os.fstat(file).st_size
            for offset in range(0, size, _BATCH_BYTES):
                yield os.pread(file, min(size - offset, _BATCH_BYTES + overlap), offset)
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
