"""Finds the copies that builds made of the clone's secrets: whole files, and values inside other files."""

import gzip
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import IO

from sandbox.deps.byte_search import PIECE_BYTES, holds, pieces
from sandbox.deps.host_view import HeldBack
from sandbox.deps.ignored_files import is_dependencies
from sandbox.deps.key_shapes import key_lines
from sandbox.deps.originals import Original
from sandbox.deps.own_copies import OwnCopies
from sandbox.deps.packaged import SITES
from sandbox.repo.base import Base

_ZIPS = (".zip", ".jar", ".war", ".ear", ".whl", ".egg", ".aar", ".apk", ".nupkg")
_GZIPS = (".gz", ".tgz", ".crate")
_UNREADABLE_TWINS = (".br", ".zst")  # a bundler writes them beside the file that they hold
_DAMAGED = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)
_MOST_UNPACKED = 200_000_000
_PACKAGES = ("node_modules", *SITES)
_BUILT_AMONG_PACKAGES = (".cache", ".vite", ".vite-temp", ".vitest", ".prisma")


def find_copies(
    base: Base,
    originals: Sequence[Original],
    held_back: Iterable[HeldBack],
    *,
    builds: Iterable[Path] = (),
    installs: Iterable[Path] = (),
) -> list[HeldBack]:
    """Return what else to hold back: in `builds`, and in the project's own packages among `installs`."""
    if not originals:
        return []
    own, search = OwnCopies(base), _Search(originals, partial(base.store.contains, base.commit))
    folders = [*builds, *(path for root in installs if os.path.isdir(root) for path in own.find(root))]
    stems = {_stem(original.path.name) for original in originals}
    hidden = tuple(f"{held.path}/" for held in held_back)
    found: dict[str, HeldBack] = {}
    for path in sorted({path for folder in folders for path in _built_files(folder, stems)}):
        if path not in found and not f"{path}/".startswith(hidden) and (held := search.examine(path)):
            twins = filter(os.path.isfile, (path + ending for ending in _UNREADABLE_TWINS))
            found |= {path: held, **{twin: HeldBack(twin, held.reason) for twin in twins}}
    return list(found.values())


class _Search:
    def __init__(self, originals: Sequence[Original], is_public: Callable[[str], bool]) -> None:
        self._is_public = cache(is_public)  # such a value is test data, and stays
        self._by_content = {original.content: original for original in originals if original.content}
        self._sizes = {len(content) for content in self._by_content}
        self._by_value = {
            _telltale(value).encode(): (value, original)
            for original in originals
            for value in sorted(original.values)
        }
        self._overlap = max(map(len, self._by_value), default=0)

    def examine(self, path: str) -> HeldBack | None:
        with suppress(OSError):
            if os.path.getsize(path) in self._sizes:
                original = self._by_content.get(Path(path).read_bytes())
                if original and str(original.path) != path:
                    return HeldBack(path, f"a copy of {original.path}")
        if path.endswith((*_ZIPS, *_GZIPS)) and (original := self._in_archive(path)):
            return HeldBack(path, f"an archive with a secret of {original.path}")
        if found := self._values_in(pieces(path, self._overlap)):
            values = {part.encode() for value, _ in found for part in (value, *key_lines(value))}
            masked = tuple(sorted(values, key=lambda value: (-len(value), value)))
            return HeldBack(path, f"the values that it has from {found[0][1].path}", masked=masked)
        return None

    def _values_in(self, content: Iterable[bytes]) -> list[tuple[str, Original]]:
        if not self._by_value:
            return []
        present = {value for piece in content for value in self._by_value if holds(piece, value)}
        return [self._by_value[value] for value in sorted(present) if not self._is_public(value.decode())]

    def _in_archive(self, path: str) -> Original | None:
        with suppress(*_DAMAGED):
            if path.endswith(_GZIPS):
                with gzip.open(path) as stream:
                    return self._in_stream(stream)
            with zipfile.ZipFile(path) as archive:
                for member in archive.infolist():
                    if member.file_size in self._sizes and archive.read(member) in self._by_content:
                        return self._by_content[archive.read(member)]
                    with archive.open(member) as unpacked:
                        if original := self._in_stream(unpacked):
                            return original
        return None

    def _in_stream(self, stream: IO[bytes] | gzip.GzipFile) -> Original | None:
        def unpacked() -> Iterator[bytes]:
            piece = b""
            while stream.tell() < _MOST_UNPACKED and (more := stream.read(PIECE_BYTES)):
                yield (piece := piece[-self._overlap :] + more)

        return next((original for _, original in self._values_in(unpacked())), None)


def _telltale(value: str) -> str:
    """Return the part of a value to look for. A private key's line ends change, so one line stands for it."""
    lines = key_lines(value) if value.startswith("-----BEGIN ") else []
    return lines[len(lines) // 2] if lines else value


def _built_files(source: Path, stems: set[str]) -> Iterator[str]:
    """Yield every file of a build. Of installed packages, yield those that are named like an original."""
    if source.is_symlink():
        return
    if source.is_file():
        yield str(source)
    pending = [(str(source), not (is_dependencies(source) or os.path.isdir(source / "conda-meta")))]
    while pending:
        folder, is_built = pending.pop()
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    stays_built = is_built and entry.name not in _PACKAGES
                    pending.append((entry.path, stays_built or entry.name in _BUILT_AMONG_PACKAGES))
                elif (is_built or _stem(entry.name) in stems) and entry.is_file(follow_symlinks=False):
                    yield entry.path


def _stem(name: str) -> str:
    return name.lstrip(".").partition(".")[0]
