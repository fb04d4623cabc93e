"""The results of running a test command."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import dropwhile
from typing import Literal

from bot.lexer import TooDeep, split
from bot.proof.observed import Observed
from bot.words import last_lines

State = Literal["passed", "failed", "error", "skipped"]

SUBTEST = " [subtest "  # follows its test's id. Only a test that fails has results for its subtests

_FIRST_SIGNAL_STATUS = 129
_GIST_LINES = 8
_FRAME = re.compile(r"\n\s+at \S|(?: \{)?\s+code: 'ERR_TEST_FAILURE'")
_THROWN = re.compile(r"^\W{0,2}\w*Error\b.*", re.MULTILINE)
_FAILED_IN_TOX = re.compile(r"^\S+: exit [1-9]\d* \([\d.]+ seconds\) .*", re.MULTILINE)
_SEPARATOR = re.compile(r"::|[/.]")
_RUNS_TESTS = re.compile(
    r"(?!\s*(?:cd|cp|mv|ln|rm|mkdir|touch|echo|export|source|\.)\s)"
    r".*\b(?:py\.?test|unittest|c?test|nextest|vitest|jest|mocha)\b"
)
_NO_NETWORK = re.compile(
    r"Network is unreachable|Temporary failure in name resolution|Name or service not known"
    r"|Could not resolve host|failed to lookup address|no such host|UnknownHostException"
    r"|NameResolutionError|\b(?:ENOTFOUND|EAI_AGAIN|ENETUNREACH)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Case:
    """One entry of a test report."""

    state: State
    detail: str = ""
    file: str | None = None  # relative to the workspace, where the report gives it
    group: bool = False  # a file or folder that failed to load or was skipped, in place of its tests
    opaque: bool = False  # a group whose tests do not carry its name
    seconds: float = 0.0
    runner: str = ""
    lacks_name: bool = False  # the failure shows only that a name or a parameter is missing
    expected_failure: bool = False  # xfail or todo; the state is "skipped"
    inline: bool = False  # the test is in a source file, as Rust's unit tests and doctests are
    selector: str = ""  # what the runner needs to select the test; "" if it cannot
    summary: str = ""  # the failure's own few lines, if the runner's reader picked them out
    scope: str | None = None  # how the ids of a group's tests start, if not with the group's own id
    lines: tuple[int, ...] = ()  # where in `file` it failed, if its hook says so

    @property
    def passed(self) -> bool:
        return self.state == "passed"

    @property
    def failed(self) -> bool:
        return self.state in ("failed", "error")

    @property
    def gist(self) -> str:
        """The few lines of `detail` that say what went wrong."""
        text = self.summary or _FRAME.split(self.detail)[0]
        lines = [line for line in text.splitlines() if line.strip()]
        marked_by_pytest = [line for line in lines if line.startswith(("E ", "> "))]
        return "\n".join((marked_by_pytest or lines)[:_GIST_LINES])

    @property
    def wants_network(self) -> bool:
        return self.failed and bool(_NO_NETWORK.search(self.detail))


@dataclass(frozen=True)
class Run:
    """One command, on a fresh copy in a fresh sandbox."""

    status: int | None  # None if it timed out
    cases: Mapping[str, Case] | None = field(default=None, repr=False)  # None without a report
    output: str = field(default="", repr=False)
    fault: str = ""  # why its results cannot be used; follows "The command"
    reports: int = 1
    seconds: float = 0.0
    build_failed: bool = False  # the build failed before any test ran
    lacks_name: bool = False  # a failed build, or a failure with no results by test, shows only missing names
    incomplete: bool = False  # the runner stopped before it had run everything
    narrowed: bool = False  # only the selected tests were run
    observed: Observed = field(default_factory=Observed, repr=False)
    long_output: str = field(default="", repr=False)  # less shortened, for a failure with no results by test

    @cached_property
    def crash(self) -> str:
        """How the runner failed to finish, or "" if it finished."""
        if self.fault or self.status is None:
            return self.fault or "times out"
        if any(
            case.scope == "" for case in (self.cases or {}).values()
        ):  # no test started, for a known cause
            return ""
        # Some runners exit with the number of failures.
        if self.status >= _FIRST_SIGNAL_STATUS and self.cases and self.status != len(self.failures):
            return f"crashes (exit status {self.status})"
        return ""

    @cached_property
    def tests(self) -> Mapping[str, Case]:
        """The results by test, or none if the runner did not finish."""
        return {} if self.crash else self.cases or {}

    @property
    def reported(self) -> bool:
        return self.cases is not None and not self.crash

    @cached_property
    def failures(self) -> tuple[str, ...]:
        return tuple(name for name, case in (self.cases or {}).items() if case.failed)

    @property
    def green(self) -> bool:
        return self.status == 0 and not (self.crash or self.failures or self.incomplete)

    @property
    def failed_without_report(self) -> bool:
        """Whether the command failed although no test is reported as failing."""
        return bool(self.crash) or (self.status != 0 and not self.failures)

    @property
    def ran_nothing(self) -> bool:
        """Whether the runner found no test to run. pytest then exits with 5."""
        if not self.reported or self.build_failed or self.status not in (0, 5):
            return False
        return all(case.state == "skipped" for case in self.tests.values())

    def find(self, name: str) -> Case | None:
        """The test's own result, or that of the file which kept it from running."""
        if name in self.tests:
            return self.tests[name]
        test, is_subtest, _ = name.partition(SUBTEST)
        if is_subtest and (whole := self.tests.get(test)):
            return None if whole.failed else whole
        outer = (self.tests.get(prefix) for prefix in prefixes(name))
        groups = [case for case in outer if case and case.group and case.scope is None]
        starts = (name[:length] for length in self._scope_lengths)
        groups += [self._scoped[start] for start in starts if start in self._scoped]
        return next(iter(groups), None)

    @cached_property
    def _scoped(self) -> Mapping[str, Case]:
        """The first group that states each scope."""
        return {case.scope: case for case in reversed(list(self.tests.values())) if case.scope is not None}

    @cached_property
    def _scope_lengths(self) -> list[int]:
        """Longest first, so that the narrowest group is found first."""
        return sorted(set(map(len, self._scoped)), reverse=True)

    def cause(self, name: str) -> str:
        """Why a test failed, briefly. Node says why a file did not load only in its output."""
        thrown = _THROWN.search(self.output) if self.tests[name].opaque else None
        return thrown[0] if thrown else self.tests[name].gist

    @property
    def last_words(self) -> str:
        """The end of the output. tox goes on after a command fails, so that command's end is taken."""
        failed = _FAILED_IN_TOX.search(self.output)
        return last_lines(self.output[: failed.end()] if failed else self.output)

    def tally(self) -> str:
        """Summarise the run in a few words, quoting nothing from the runner."""
        if self.crash:
            return "timed out" if self.status is None else "did not finish"
        if self.cases is None:
            return f"exit status {self.status}"
        whole = (case for name, case in self.cases.items() if SUBTEST not in name)
        counts = Counter("failed" if case.failed else case.state for case in whole)
        parts = [f"{counts[state]:,} {state}" for state in ("failed", "passed", "skipped") if counts[state]]
        parts = parts or ["no tests"]
        if self.failed_without_report:
            parts.append(f"exit status {self.status}")
        return ", ".join(parts)


def runs_tests(command: str) -> bool:
    """Return whether the command looks like a test runner rather than a build step or a linter."""
    return any(map(_RUNS_TESTS.match, _chained(command)))


def parts_from_tests(command: str) -> int:
    """Return how many parts `&&` joins, from the first that runs tests on."""
    rest = list(dropwhile(lambda each: not _RUNS_TESTS.match(each), _chained(command)))
    return bool(rest) + rest.count("&&")


def _chained(script: str) -> Iterator[str]:
    """Yield commands and separators. A word that holds `&&`, as after `sh -c`, is a script too."""
    with suppress(TooDeep):
        for command in split(script):
            inner = [word for word in command.words if "&&" in word and len(word) < len(script)]
            yield " ".join(word for word in command.words if word not in inner)
            yield from (each for word in inner for each in _chained(word))
            yield command.separator


def prefixes(name: str) -> list[str]:
    """Return the names that may contain a test: its folders, file and class."""
    return [name[: match.start()] for match in _SEPARATOR.finditer(name.partition("[")[0])]
