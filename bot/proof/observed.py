"""What a run is asked to observe, and what it saw. hooks/glovebox_watch.py and the probes write it."""

import json
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from sandbox.patch import Change

MARK = "ran-"  # a probe in the source makes an empty file, named with this and its block's key
PYTHON_PROBE = "_glovebox_ran"  # what the watch calls before each block
DOCTEST = "<doctest>"  # in place of the file that opened something
NO_THRESHOLD = {"no-threshold": b""}  # for a run of tests that cannot be expected to cover the code

_EVENTS = ("start", "opened", "listed", "imported", "copied")
_LONGEST_PATH = 500
_RECORD = TypeAdapter(tuple[str, str, str])


@dataclass(frozen=True)
class Observed:
    python: bool = False  # a Python process was watched
    opened: Mapping[str, list[str]] = field(default_factory=dict)  # by data file: the files that opened it
    listed: Mapping[str, list[str]] = field(default_factory=dict)  # the same, for its folder
    ran: Mapping[str, list[str]] = field(default_factory=dict)  # by block: the tests, where they are known
    interpreter: str = ""  # the Python that ran the tests
    old_copies: Mapping[str, str] = field(default_factory=dict)  # by module: what was imported in its place


def watch_request(
    data: Iterable[str], blocks: Mapping[str, Mapping[str, str]], modules: Iterable[Change] = ()
) -> dict[str, bytes]:
    """Return the file that starts the watch.

    `blocks` has each Python file's keys, by `line:column`. Imports of `modules` are noted.
    """
    checksums = {each.path: (zlib.crc32(each.before), zlib.crc32(each.content)) for each in modules}
    wanted = {"data": sorted(data), "blocks": blocks, "modules": checksums}
    return {"watch.json": json.dumps(wanted).encode()} if any(wanted.values()) else {}


def read_observed(results: Mapping[str, bytes]) -> Observed:
    marks = {name.removeprefix(MARK): list[str]() for name in results if name.startswith(MARK)}
    seen = {event: dict[str, list[str]]() for event in _EVENTS} | {"ran": marks}
    logs = (data for name, data in results.items() if name.startswith("observed-"))
    for line in (line for log in logs for line in log.splitlines()):
        with suppress(ValidationError, KeyError):
            event, subject, by = _RECORD.validate_json(line)
            seen[event].setdefault(subject, []).append(by)
    interpreter = results.get("interpreter", b"")[:_LONGEST_PATH].decode(errors="replace")
    copies = {
        path: seen["copied"][path][0][:_LONGEST_PATH]
        for path in sorted(seen["copied"].keys() - seen["imported"])
    }
    return Observed(bool(seen["start"]), seen["opened"], seen["listed"], seen["ran"], interpreter, copies)
