"""Read a bundle's files from a folder, a zip or beside a log. Nothing is ever unpacked to disk."""

import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from sandbox.errors import BadInput

LOG = "audit.jsonl"
PATCH = "changes.patch"
REPORT = "report.md"
PAGE = "report.html"
RESULT = "result.json"
NAMES = (LOG, PATCH, REPORT, PAGE, RESULT)
PUBLISH_LOG = "publish.jsonl"  # the second log, if a job of its own published the run
ALL_NAMES = (*NAMES, PUBLISH_LOG)

MAX_UNPACKED_BYTES = 10**9
_MAX_ENTRIES = 1000
_CLIMBS_OUT = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)")
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
_DOWNLOAD_AGAIN = "Download the artifact again, and give the zip as it came."
_GIVE_A_BUNDLE = f"Give a run's --out folder, the artifact's zip, or its {LOG}."


@dataclass(frozen=True)
class Files:
    names: frozenset[str]
    open: Callable[[str], IO[bytes]]
    whole: bool = True  # False if the path named only the log, so the other files may be missing

    def read(self, name: str, limit: int = -1) -> bytes:
        with self.open(name) as stream:
            return stream.read(limit)


@contextmanager
def open_files(path: Path) -> Iterator[Files]:
    """Open a bundle's folder, zip or log. Raise BadInput on a read error, also inside the block."""
    try:
        if path.is_dir():
            yield _folder(path)
        elif not stat.S_ISREG(path.stat().st_mode):
            raise BadInput(f"{path} is not a regular file.", _GIVE_A_BUNDLE)
        elif _is_zip(path):
            with zipfile.ZipFile(path) as archive:
                yield _zip(path, archive)
        else:
            yield _log(path)
    except _ZIP_FAULTS as error:
        raise BadInput(f"{path} is a damaged zip: {error}.", _DOWNLOAD_AGAIN) from None
    except BrokenPipeError:  # the caller's output, not our input
        raise
    except OSError as error:
        raise BadInput(
            f"{error.filename or path} cannot be read: {error.strerror}.", _GIVE_A_BUNDLE
        ) from None


def _is_zip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == b"PK" or path.suffix.lower() == ".zip"


def _regular(path: Path) -> IO[bytes]:
    if not stat.S_ISREG(path.lstat().st_mode):
        raise BadInput(f"{path} is not a regular file.", "A bundle holds no links, pipes or folders.")
    return path.open("rb")


def _folder(path: Path) -> Files:
    names = frozenset(entry.name for entry in path.iterdir())
    if LOG not in names:
        raise BadInput(f"{path} holds no {LOG}.", _GIVE_A_BUNDLE)
    return Files(names, lambda name: _regular(path / name))


def _log(path: Path) -> Files:
    # The files beside a renamed log belong to another run.
    beside = [name for name in ALL_NAMES if path.name == LOG and path.with_name(name).exists()]
    return Files(
        frozenset([LOG, *beside]),
        lambda name: path.open("rb") if name == LOG else _regular(path.with_name(name)),
        whole=False,
    )


def _zip(path: Path, archive: zipfile.ZipFile) -> Files:
    entries = archive.infolist()
    if any(entry.header_offset < 0 for entry in entries):
        raise zipfile.BadZipFile("its start is missing")
    if fault := _zip_fault(entries):
        raise BadInput(f"{path} is refused: {fault}.", _DOWNLOAD_AGAIN)
    # Zipping a folder by hand puts its name before each file's.
    places = {PurePosixPath(entry.filename): entry for entry in entries if not entry.is_dir()}
    logs = sorted((place for place in places if place.name == LOG), key=lambda place: len(place.parts))
    if not logs:
        raise BadInput(f"{path} holds no {LOG}.", _GIVE_A_BUNDLE)
    root = logs[0].parent
    if not all(log.is_relative_to(root) for log in logs):
        raise BadInput(f"{path} holds several bundles.", "Unpack it, and give their folders.")
    members = {str(at.relative_to(root)): entry for at, entry in places.items() if at.is_relative_to(root)}
    return Files(frozenset(members), lambda name: archive.open(members[name]))


def _zip_fault(entries: list[zipfile.ZipInfo]) -> str | None:
    if len(entries) > _MAX_ENTRIES:
        return f"it has {len(entries):,} entries, and a bundle has at most {len(ALL_NAMES)}"
    # zipfile gives no more of an entry than its declared size, so a zip gains nothing by lying here.
    if (size := sum(entry.file_size for entry in entries)) > MAX_UNPACKED_BYTES:
        return f"it unpacks to {size:,} bytes, which is more than 1 GB"
    seen = set()
    for entry in entries:
        name = entry.filename
        place = str(PurePosixPath(name.replace("\\", "/"))).casefold()
        faults = {
            "climbs out of the folder": _CLIMBS_OUT.search(name),
            "is there twice": place in seen,  # one copy would be checked, and the other unpacked
            "is a link": stat.S_ISLNK(entry.external_attr >> 16),
            "is encrypted": entry.flag_bits & 1,
            # zipfile inflates the other methods without a bound.
            "is not stored or deflated": entry.compress_type
            not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED),
        }
        if fault := next((text for text, found in faults.items() if found), None):
            return f"the entry {name!r} {fault}"
        seen.add(place)
    return None
