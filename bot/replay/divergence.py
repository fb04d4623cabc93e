"""Find where a replay differs from its run, and the changes of environment that could explain it."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bot.audit import events
from bot.audit.commit import differing_paths
from bot.audit.progress import subject_of
from bot.audit.text import one_line
from bot.replay.segments import Call, Segment
from bot.words import stage_name

# Output that differs in every run: dates, times of day, durations, addresses and temporary names.
_NOISE = re.compile(
    r"\b\d{4}-\d\d-\d\d[T ]?|\b[A-Z][a-z]{2} +\d{1,2} (?=\d\d:)|\b\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?"
    r"|\b(?:\d{1,9}m ?)?\d{1,9}(?:\.\d{1,9})? ?(?:[nuµm]?s|secs?|seconds?)\b|\b0x[0-9a-f]{6,16}\b|/tmp/\S+"
    r"|duration_ms:? [\d.]+"
)
_RULERS = re.compile(r"([=_ -])\1+")  # their length depends on the duration they surround


@dataclass(frozen=True)
class Divergence:
    seq: int  # the run's record
    step: str
    recorded: str
    replayed: str
    text_only: bool = False


def divergences(run: Segment, replay: Segment) -> list[Divergence]:
    """Return the differences in the run's order. A replayed call's id is its record's number."""
    found = (*_of_calls(run, replay), *_of_patches(run, replay), *_of_tests(run, replay))
    return sorted(found, key=lambda divergence: divergence.seq)


def _of_calls(run: Segment, replay: Segment) -> Iterator[Divergence]:
    again = {call.decided.id: call.finished for call in replay.calls}
    for call in run.calls:
        ours, theirs = call.finished, again.get(str(call.seq))
        if not ours or not theirs:
            continue
        if _ending(ours) != _ending(theirs):
            yield Divergence(call.seq, describe(call), _ending(ours), _ending(theirs))
            continue
        lines = itertools.zip_longest(ours.result.split("\n"), theirs.result.split("\n"), fillvalue="")
        for one, other in lines:
            if one != other and _quiet(one, run) != _quiet(other, replay) and "[redacted" not in one:
                yield Divergence(call.seq, describe(call), one, other, text_only=True)
                break


def describe(call: Call) -> str:
    return f"{call.decided.tool} {subject_of(call.decided.arguments)}".strip()


def _ending(end: events.CallFinished) -> str:
    if end.timed_out:
        return "timed out"
    if end.is_error:
        return "an error"
    if end.status is None:
        return "no error"
    return f"exit status {end.status}"


def _quiet(line: str, segment: Segment) -> str:
    return _RULERS.sub(r"\1", _NOISE.sub("", line.replace(segment.opened.workspace, "")))


def _of_patches(run: Segment, replay: Segment) -> Iterator[Divergence]:
    for (seq, ours), (_, theirs) in zip(run.patches, replay.patches, strict=False):
        if ours.tree != theirs.tree:
            paths = ", ".join(differing_paths(ours.files, theirs.files))
            yield Divergence(
                seq, f"the patch, in {paths or 'its tree'}", f"tree {ours.tree}", f"tree {theirs.tree}"
            )


def _of_tests(run: Segment, replay: Segment) -> Iterator[Divergence]:
    again = {_identity(ran): ran for _, ran in replay.tests}
    for seq, ours in run.tests:
        if not (theirs := again.get(_identity(ours))):
            continue
        step, before, now = f"the tests {stage_name(ours.stage)}", ours.tests or {}, theirs.tests or {}
        if name := next((name for name in sorted(before | now) if before.get(name) != now.get(name)), None):
            yield Divergence(seq, f"{step}, at {name}", before.get(name, "absent"), now.get(name, "absent"))
        elif ours.status != theirs.status:
            yield Divergence(seq, step, f"exit status {ours.status}", f"exit status {theirs.status}")


def _identity(ran: events.TestsRan) -> tuple[str, ...]:
    return (ran.stage, ran.command, ran.tree, *(ran.selected or ()))


def environment_changes(run: Segment, replay: Segment) -> Iterator[str]:
    yield from changes("the ", {"image": run.image}, {"image": replay.image})
    yield from changes("", run.opened.tools, replay.opened.tools)
    yield from changes("the SHA-256 of ", run.opened.lock_files, replay.opened.lock_files)


def changes(prefix: str, before: Mapping[str, object], now: Mapping[str, object]) -> Iterator[str]:
    def shown(value: object) -> str:
        return one_line(json.dumps(value, ensure_ascii=False), 200) if value else "none"

    for name in sorted({*before, *now}):
        if before.get(name) != now.get(name):
            yield f"{prefix}{name} was {shown(before.get(name))} and is {shown(now.get(name))}"
