"""Searches whole folders for a few exact values."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from sandbox.deps.byte_search import holds, pieces
from sandbox.deps.credentials import is_candidate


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
        for piece in pieces(path, overlap):
            for value in wanted:
                if holds(piece, value) and not skip(path):
                    return path, value
    return None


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
