"""Check that a bundle is what the run wrote."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass

from bot.audit.chain import Chain, Logs, Mismatch, result_json
from bot.audit.events import Sealed
from bot.audit.files import LOG, NAMES, PUBLISH_LOG, RESULT, Files
from bot.audit.overview import Overview


@dataclass(frozen=True)
class Verified:
    """The facts of an intact bundle. Only an anchor shows that it was not forged."""

    count: int  # of both logs
    head: str  # of the last log
    seal: Sealed | None  # the last one. None: the run was killed
    torn: bool
    checked: tuple[str, ...]  # the files beside the log
    run: Overview
    places: dict[str, int]  # the record of each hash that was looked for and found
    run_count: int  # the records of the first log
    run_head: str
    run_seal: Sealed | None
    publisher_killed: bool  # there is a second log, and it has no seal


def verify(files: Files, look_for: Collection[str] = ()) -> Verified:
    """Check the chain and the sealed files, in one pass and constant memory. Raise Mismatch on a fault."""
    run, places, logs = Overview(), {}, Logs(files)
    for record in logs:
        run.add(record)
        if record.hash in look_for:
            places[record.hash] = record.seq
    first, last = logs.chains[0], logs.chains[-1]
    return Verified(
        count=last.count,
        head=last.head,
        seal=last.seal or first.seal,
        torn=last.torn,
        checked=_check_files(files, first),
        run=run,
        places=places,
        run_count=first.count,
        run_head=first.head,
        run_seal=first.seal,
        publisher_killed=last is not first and not last.seal,
    )


def anchored_records(verified: Verified, hashes: Collection[str], source: str) -> int:
    """Return how many records the latest of `hashes` covers, or raise Mismatch.

    `hashes` must have been passed to `verify` as `look_for`.
    """
    place = max((verified.places.get(digest, 0) for digest in hashes), default=0)
    if not place:
        raise Mismatch(
            f"No record has the hash that {source} gives: the log was rewritten or cut short, "
            f"is another run's, or lacks its {PUBLISH_LOG}. "
            f"It ends at record {verified.count}, with {verified.head}."
        )
    if place == verified.count:
        return place
    # A commit's trailer is taken after the verdict, so only the publishing may follow it.
    if not verified.run.verdict or place < verified.run.work_ends:
        raise Mismatch(f"Record {place + 1} and those after it were appended: {source} names record {place}.")
    check_seal(verified)
    return place


def check_seal(verified: Verified) -> None:
    """Raise Mismatch if the seal claims more than the verdict. It may claim less: publishing can fail."""
    verdict, seal = verified.run.verdict, verified.run_seal
    if not seal or not seal.outcome.judged:
        return
    if not verdict or seal.outcome != verdict.outcome or seal.tree not in (None, verdict.tree):
        raise Mismatch(f"Record {verified.run_count}, the seal, contradicts the run's verdict.")


def _check_files(files: Files, chain: Chain) -> tuple[str, ...]:
    if not chain.seal:
        if RESULT in files.names:
            raise Mismatch(
                f"Record {chain.count + 1} was dropped or cut: the log has no seal, yet {RESULT} follows one."
            )
        return ()
    digests = {name: chain.seal.files.get(name) for name in (*NAMES, *chain.seal.files) if name != LOG}
    digests[RESULT] = hashlib.sha256(result_json(chain.seal, chain.head)).hexdigest()
    for name, digest in digests.items():
        if name in files.names:
            if _digest(files, name) != digest:
                raise Mismatch(f"{name} was changed: it is not what the seal gives.")
        elif files.whole:
            raise Mismatch(f"{name} is missing.")
    return tuple(name for name in digests if name in files.names)


def _digest(files: Files, name: str) -> str:
    with files.open(name) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload, no-any-return]
