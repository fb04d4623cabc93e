"""Prepare, seal and open a bundle: the five files that a run leaves."""

import fcntl
import hashlib
import itertools
import json
import os
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bot.audit.chain import Chain, Logs, Mismatch, result_json
from bot.audit.events import Event, Sealed, VerdictReached
from bot.audit.files import ALL_NAMES, LOG, PAGE, PATCH, PUBLISH_LOG, REPORT, RESULT, Files, open_files
from bot.audit.log import AuditLog
from bot.audit.page import render_page
from bot.audit.record import Record
from bot.audit.redaction import escape_surrogates
from bot.audit.verify import Verified, anchored_records, verify
from sandbox.errors import BadInput, Unavailable
from sandbox.repo.reserve import Reserve, is_disk_full
from sandbox.spec import SandboxSpec

_AS_UPLOADED = "Use the artifact as the run uploaded it."
_ANOTHER_FOLDER = "Choose another folder with --out."
_DRAFT = ".glovebox-draft"
_UNSEALED = f"""\
## Unsealed

This run has not ended, or was killed. `{PATCH}` holds its latest edits, less any file with a secret in it.
They may be untested, and no hash in `{LOG}` covers them. Read the patch before you apply it.
""".encode()
_NO_PAGE = b"<!doctype html><p>The disk was full. Make this page with: glovebox audit show --html FILE\n"


def prepare_folder(out: Path) -> Path | None:
    """Make `out` ready for a run. An earlier bundle moves to `out/earlier/N`, which is returned."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
        taken = [name for name in ALL_NAMES if os.path.lexists(out / name)]
        if taken and LOG not in taken:
            raise BadInput(f"{out} holds {taken[0]}, which the run would overwrite.", _ANOTHER_FOLDER)
        if not taken:
            return None
        return _set_aside(out, taken)
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise BadInput(f"The bundle cannot be written to {out}: {cause}.", _ANOTHER_FOLDER) from None


def _set_aside(out: Path, names: list[str]) -> Path:
    with (out / LOG).open("rb") as log, suppress(OSError):
        try:
            fcntl.flock(log, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadInput(f"Another run is writing its bundle to {out}.", _ANOTHER_FOLDER) from None
    aside = next(path for n in itertools.count(1) if not (path := out / "earlier" / str(n)).exists())
    aside.mkdir(parents=True)
    (out / _DRAFT).unlink(missing_ok=True)
    for name in reversed(names):  # the log goes last: it marks the others as a bundle's
        (out / name).rename(aside / name)
    return aside


def check_unmounted(out: Path, spec: SandboxSpec) -> None:
    """Refuse a sandbox that could see the log."""
    lowers = (lower for overlay in spec.overlays for lower in overlay.lower)
    for source in (*(bind.source for bind in spec.binds), *lowers):
        if (out / LOG).resolve().is_relative_to(source.resolve()):
            raise BadInput(
                f"The audit log would be inside {source}, which the sandbox mounts.", _ANOTHER_FOLDER
            )


def save_patch(out: Path, log: AuditLog, diff: bytes) -> None:
    """Write the patch so far, beside a report that says that it is unsealed. Raises OSError."""
    _write(out / PATCH, diff, log.room_for_files)
    _write(out / REPORT, _UNSEALED, log.room_for_files)


def seal_bundle(out: Path, log: AuditLog, diff: bytes, report_md: str, ending: Sealed) -> str:
    """Write the patch and the reports, then the seal with their hashes, then result.json. Return the head."""
    ending = log.redacted(ending)
    try:
        # These two first: they are the run's work, even if the log has failed.
        hashes = {
            PATCH: _write(out / PATCH, diff, log.room_for_files),
            REPORT: _write(out / REPORT, _utf8(report_md), log.room_for_files),
        }
        with log.path.open("rb") as stream:
            page = render_page(Chain(stream), diff, ending)
        hashes[PAGE] = _write_page(out, log, _utf8(page))
        seal = log.redacted(ending.model_copy(update={"files": hashes}))
        log.append(seal)
        _write(out / RESULT, result_json(seal, log.head), log.room_for_seal)
    except OSError as error:
        raise Unavailable(
            f"The bundle cannot be written to {out}: {error.strerror}.",
            "Free some disk space, or choose another folder with --out.",
        ) from None
    except (Mismatch, BadInput) as error:
        raise Unavailable(
            f"{log.path} was damaged during the run. {error.args[0]}", "Let nothing else write to --out."
        ) from None
    finally:  # the action has yet to save its report
        log.room_for_files.close()
        log.room_for_seal.close()
    return log.head


def _utf8(text: str) -> bytes:
    return escape_surrogates(text).encode()


def _write_page(out: Path, log: AuditLog, page: bytes) -> str:
    """The page grows with the log, so no reserve is sure to hold it."""
    try:
        return _write(out / PAGE, page, log.room_for_files)
    except OSError as error:
        if not is_disk_full(error):
            raise
    return _write(out / PAGE, _NO_PAGE, log.room_for_seal)


def _write(path: Path, data: bytes, room: Reserve) -> str:
    """Write the file whole or not at all, and return its hash."""
    draft = path.with_name(_DRAFT)
    if not (path.is_file() and path.read_bytes() == data):
        try:
            room.spend(lambda: draft.write_bytes(data), len(data))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Bundle:
    """An intact bundle. Its content is still untrusted: anyone can compute a chain."""

    files: Files
    verified: Verified

    @property
    def result(self) -> dict[str, Any]:
        """The fields of result.json. If a second log follows, they have its ending and its head."""
        seal = self.verified.seal
        if not seal:
            return {}
        return dict(json.loads(result_json(seal, self.verified.head)))

    @property
    def verdict(self) -> VerdictReached | None:
        """The verdict as the run recorded it, or None if the run was killed before it had one."""
        return self.verified.run.verdict

    @property
    def diff(self) -> bytes:
        return self.files.read(PATCH) if PATCH in self.verified.checked else b""

    def records(self) -> Iterator[Record]:
        """Yield the records of the run's log, and then those of the second log."""
        yield from Logs(self.files)  # a generator keeps the bundle, and so its zip, open

    def events(self) -> Iterator[Event]:
        for record in self.records():
            yield record.event


@contextmanager
def open_verified(path: Path) -> Iterator[Bundle]:
    """Verify and open a finished run's bundle, or raise BadInput.

    Trust it only if `result["audit_head"]` is anchored.
    """
    with open_files(path) as files:
        verified = verify_or_refuse(files)
        if PATCH not in verified.checked:
            raise BadInput("The bundle is unfinished, or lacks its patch.", _AS_UPLOADED)
        yield Bundle(files, verified)


@contextmanager
def open_unsealed(path: Path, hashes: Mapping[str, str]) -> Iterator[Bundle]:
    """Open a killed run's bundle, or raise BadInput. `hashes` has the SHA-256 of its log and its patch."""
    with open_files(path) as files:
        for name in (LOG, PATCH):
            if name not in files.names or hashlib.sha256(files.read(name)).hexdigest() != hashes.get(name):
                raise BadInput(f"The bundle's {name} is not the one whose hash was posted.", _AS_UPLOADED)
        verified = verify_or_refuse(replace(files, names=frozenset([LOG]), whole=False))
        yield Bundle(replace(files, names=files.names - {PUBLISH_LOG}), replace(verified, checked=(PATCH,)))


def open_bundle(path: str | os.PathLike[str], *, head: str | None = None) -> Bundle:
    """Verify a bundle's folder, zip or log, and return it. Raise BadInput if it is not intact.

    `head` is the hash in the run's comment. Without it, the bundle is consistent but may be forged.
    """
    with ExitStack() as stack:
        files = stack.enter_context(open_files(Path(path).expanduser().absolute()))
        bundle = Bundle(files, verify_or_refuse(files, head))
        weakref.finalize(bundle, stack.pop_all().close)  # a zip stays open for as long as the bundle is used
    return bundle


def verify_or_refuse(files: Files, head: str | None = None) -> Verified:
    hashes = [] if head is None else [head.strip().lower()]
    try:
        verified = verify(files, hashes)
        if hashes:
            anchored_records(verified, hashes, "`head`")
    except Mismatch as mismatch:
        raise BadInput(f"The bundle does not verify. {mismatch}", _AS_UPLOADED) from None
    return verified
