"""Is this bundle what the run wrote?"""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass

from bot.audit import events
from bot.audit.chain import Chain, Mismatch, result_json
from bot.audit.files import LOG, NAMES, RESULT, Files


@dataclass(frozen=True)
class Verified:
    """What an intact bundle says. Only an anchor shows that a run, and not a forger, said it."""

    count: int
    head: str
    seal: events.Sealed | None  # None: the run was killed
    torn: bool
    checked: tuple[str, ...]
    started: events.RunStarted | None
    patch: events.PatchTaken | None
    verdict: events.VerdictReached | None
    work_ends: int  # the last record that is not about publishing
    anchors: dict[str, int]  # the record of each hash that was looked for and found


_PUBLISHING = (events.GitHubWrite, events.Published, events.Noted, events.Sealed)


def verify(files: Files, look_for: Collection[str] = ()) -> Verified:
    """One pass in flat memory. Raises Mismatch."""
    started = patch = verdict = None
    work_ends, anchors = 0, {}
    with files.open(LOG) as stream:
        chain = Chain(stream)
        for record in chain:
            match event := record.event:
                case events.RunStarted():
                    started = event
                case events.PatchTaken():
                    patch = event
                case events.VerdictReached():
                    verdict = event
            if not isinstance(event, _PUBLISHING):
                work_ends = record.seq
            if record.hash in look_for:
                anchors[record.hash] = record.seq
    checked = _check_files(files, chain)
    return Verified(
        chain.count, chain.head, chain.seal, chain.torn, checked, started, patch, verdict, work_ends, anchors
    )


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
                raise Mismatch(f"{name} was changed: it is not what the seal (record {chain.count}) gives.")
        elif files.whole:
            raise Mismatch(f"{name} is missing.")
    return tuple(name for name in digests if name in files.names)


def _digest(files: Files, name: str) -> str:
    digest = hashlib.sha256()
    with files.open(name) as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
