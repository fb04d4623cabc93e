"""Reading and writing, with the permissions of the sandbox's user."""

import errno
import os
import stat
from contextlib import suppress
from io import BufferedReader
from typing import Any

from sandbox.worker.wire import LINES_LIMIT, FileFault

_CHUNK = 1 << 20
_LONGEST_LINE = 1 << 16
_REASONS = {
    errno.ENOENT: "not found",
    errno.EISDIR: "is a folder",
    errno.ENOTDIR: "a part of the path is not a folder",
    errno.EROFS: "is read-only",
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "the disk is full",
    errno.EFBIG: "is too large",
}
# The character that shows each byte which is not UTF-8, by the surrogate that `surrogateescape` gives it.
STRAY_BYTES = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}


def readable(data: bytes) -> str:
    """Decode UTF-8, and any other byte as Windows-1252, so that one stray byte garbles nothing else."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(errors="surrogateescape").translate(STRAY_BYTES)


def explain(error: OSError) -> str:
    return _REASONS.get(error.errno or 0) or (error.strerror or "failed").lower()


def locate(path: str) -> dict[str, Any]:
    real = os.path.realpath(path)
    try:
        found = os.stat(real)
    except OSError:
        return {"path": real, "kind": "missing", "size": 0}
    kinds = {stat.S_IFREG: "file", stat.S_IFDIR: "folder"}
    return {"path": real, "kind": kinds.get(stat.S_IFMT(found.st_mode), "other"), "size": found.st_size}


def open_regular(path: str) -> BufferedReader:
    # Without O_NONBLOCK, opening a named pipe would wait for a writer.
    file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))  # noqa: SIM115
    found = os.fstat(file.fileno())
    # The worker, unlike a command, may open its own memory in /proc.
    if not stat.S_ISREG(found.st_mode) or found.st_dev == os.stat("/proc/self/").st_dev:
        file.close()
        raise FileFault(f"{path}: is not a regular file")
    return file


def read(path: str, limit: int) -> bytes:
    with open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > limit or len(data := file.read(limit + 1)) > limit:
            raise FileFault(f"{path}: is too large (over {limit:,} bytes)")
        return data


def read_lines(path: str, offset: int, count: int) -> tuple[bytes, bool]:
    lines: list[bytes] = []
    with open_regular(path) as file:
        _skip_lines(file, offset - 1)
        size = 0
        while len(lines) < count and size < LINES_LIMIT and (line := file.readline(_LONGEST_LINE)):
            if not line.endswith(b"\n") and file.peek(1):
                _skip_lines(file, 1)
                line += b" [... the rest of this line is left out]\n"
            lines.append(line)
            size += len(line)
        return b"".join(lines), bool(file.peek(1))


def _skip_lines(file: BufferedReader, count: int) -> None:
    while count > 0 and (chunk := file.read(_CHUNK)):
        if (found := chunk.count(b"\n")) >= count:
            file.seek(-len(chunk.split(b"\n", count)[-1]), os.SEEK_CUR)
        count -= found


def write(path: str, data: bytes, workspace: str) -> None:
    real = os.path.realpath(path)
    mode = _mode_to_keep(path, real)
    made = _missing_folders(os.path.dirname(real))
    try:
        os.makedirs(os.path.dirname(real), exist_ok=True)
        # A draft under .git stays out of the patch if the sandbox is killed before the rename.
        if not (real.startswith(f"{workspace}/") and _try_replace(f"{workspace}/.git", real, data, mode)):
            _replace(os.path.dirname(real), real, data, mode)
    except BaseException:
        for folder in made:
            with suppress(OSError):
                os.rmdir(folder)
        raise


def _mode_to_keep(path: str, real: str) -> int:
    try:
        mode = os.stat(real).st_mode
    except FileNotFoundError:
        return 0o644
    if stat.S_ISDIR(mode):
        raise FileFault(f"{path}: is a folder")
    if not stat.S_ISREG(mode):
        raise FileFault(f"{path}: is not a regular file")
    return stat.S_IMODE(mode)


def _missing_folders(folder: str) -> list[str]:
    return [] if os.path.lexists(folder) else [folder, *_missing_folders(os.path.dirname(folder))]


def _try_replace(drafts: str, real: str, data: bytes, mode: int) -> bool:
    try:
        _replace(drafts, real, data, mode)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        return False  # there is no .git, or it is on another mount
    return True


def _replace(drafts: str, real: str, data: bytes, mode: int) -> None:
    draft = f"{drafts}/.glovebox-draft-{os.urandom(8).hex()}"
    try:
        with open(draft, "xb") as file:
            file.write(data)
            os.fchmod(file.fileno(), mode)
        os.rename(draft, real)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
