"""A finding: one thing that an experiment showed."""

from collections.abc import Iterable
from dataclasses import dataclass

Names = tuple[str, ...]

LIMIT = "limit"  # the id of a finding that says what the proof left out
# These are only counted, for the headline.
COUNTED = BLOCK_RAN, BLOCK_MISSED, FAULT_NOTICED = "block_ran", "block_missed", "fault_noticed"


@dataclass(frozen=True)
class Finding:
    """The text and the names may hold the model's words or the sandbox's.

    A rule in rules.py may read the id. If none does, a finding with a `test` is listed under its id, and
    the reports show any other as it is.
    """

    id: str
    text: str = ""
    path: str = ""
    line: int = 0  # in the patched file; 0 for the whole file
    last_line: int = 0
    test: str = ""
    command: str = ""  # the line of `test-command` that ran `test`
    code: str = ""  # the first few of its lines


def about_tests(id: str, tests: Iterable[str], command: str) -> list[Finding]:
    return [Finding(id, test=test, command=command) for test in tests]


def with_id(findings: Iterable[Finding], *ids: str) -> list[Finding]:
    return [finding for finding in findings if finding.id in ids]


def named_tests(findings: Iterable[Finding], id: str, command: str | None = None) -> Names:
    """Return the tests that have a finding with this id, each once."""
    found = (each for each in with_id(findings, id) if command in (None, each.command))
    return tuple(dict.fromkeys(each.test for each in found))


def without(names: Iterable[str], unwanted: Iterable[str]) -> Names:
    left_out = set(unwanted)
    return tuple(name for name in names if name not in left_out)
