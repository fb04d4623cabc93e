"""Parse JUnit XML, with each runner's quirks. It comes from the sandbox, so none of it is trusted."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring, iterparse

from bot.proof.runs import Case, State

MAX_BYTES = 50 * 1024**2

_NAME_LENGTH = 1_000
_DETAIL_LENGTH = 4_000
_SUITE_DEPTH = 10
# Node's reporter copies colour codes and other control characters into the file, which XML forbids.
_FORBIDDEN = re.compile(rb"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f]")
_SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
_NODE_FAILURES = re.compile(rb"<!-- fail (\d{1,4}) -->")
_SECONDS = re.compile(r"[0-9]{1,9}(?:\.[0-9]+)?")

Entry = tuple[str, Case]


class BadReport(Exception):
    """The file is not well-formed XML, or declares entities."""


class OtherDocument(BadReport):
    """The file is XML, but not a test report."""


def parse(data: bytes, workspace: str) -> list[Entry]:
    entries = parse_with(data, lambda element, suites: _entry(element, suites, workspace.rstrip("/") + "/"))
    return entries + _left_out_by_node(data, entries)


def parse_with(data: bytes, read: Callable[[Element, list[str]], Entry]) -> list[Entry]:
    """Call `read` with each `testcase` element and the names of the suites around it."""
    try:
        return list(_entries(_decoded(data), read))
    except (ParseError, ValueError) as error:  # defusedxml's refusals are ValueErrors
        raise BadReport(str(error)) from None


def document(data: bytes) -> Element:
    """Parse a report in another XML format."""
    try:
        return fromstring(_decoded(data))
    except (ParseError, ValueError) as error:
        raise BadReport(str(error)) from None


def result(element: Element) -> Case:
    """Return a `testcase` element's state, failure and duration."""
    state, cause = _state(element)
    message, text = "", ""
    if cause is not None:
        message, text = cause.get("message", ""), (cause.text or "").strip()
    detail = text if message in text else f"{message}\n{text}".strip()
    if len(detail) > _DETAIL_LENGTH:
        detail = f"{detail[: _DETAIL_LENGTH // 2]}\n...\n{detail[-_DETAIL_LENGTH // 2 :]}"
    expected = cause is not None and cause.get("type") in ("todo", "pytest.xfail")
    return Case(state, detail, seconds=seconds(element.get("time", "")), expected_failure=expected)


def seconds(text: str) -> float:
    """Return a duration, or 0 if the text is not one."""
    match = _SECONDS.fullmatch(text.replace(",", ""))
    return float(match[0]) if match else 0.0


def merge(entries: Iterable[Entry]) -> dict[str, Case]:
    """Number tests that share a name, by their position."""
    by_name: defaultdict[str, list[Case]] = defaultdict(list)
    for name, case in entries:
        by_name[name].append(case)
    return {
        f"{name} [#{number}]" if number > 1 else name: case
        for name, cases in by_name.items()
        for number, case in enumerate(cases, 1)
    }


def _decoded(data: bytes) -> str:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = data.decode("utf-16", "replace")
    else:
        text = data.decode("utf-8-sig", "replace")
    return _FORBIDDEN.sub(b"", text.encode()).decode().lstrip()


def _entries(text: str, read: Callable[[Element, list[str]], Entry]) -> Iterator[Entry]:
    suites: list[str] = []
    for index, (event, element) in enumerate(iterparse(io.StringIO(text), ("start", "end"))):
        if index == 0 and element.tag not in ("testsuites", "testsuite"):
            raise OtherDocument(element.tag)
        if element.tag == "testsuite" and event == "start":
            suites.append(element.get("name", "")[:_NAME_LENGTH])
        elif element.tag == "testsuite":
            suites.pop()
        elif element.tag == "testcase" and event == "end":
            yield read(element, suites[-_SUITE_DEPTH:])
            element.clear()


def _entry(element: Element, suites: list[str], workspace: str) -> Entry:
    name, owner = element.get("name", ""), element.get("classname", "")
    # "pytest" and Node's "test" are the same on every test, and so say nothing.
    parts = [*(suite for suite in suites if suite != "pytest"), "" if owner == "test" else owner]
    parts = [part for part in dict.fromkeys(parts) if part and part != name]
    case = result(element)
    state = case.state
    # A file that does not load is reported as one test, named after the file.
    opaque = state != "passed" and name.startswith(workspace)
    collecting = case.detail.startswith("collection failure")
    unloaded = collecting or (state != "passed" and bool(_SCRIPT.fullmatch(name)))
    file = element.get("file", "").removeprefix(workspace) or None
    full_name = "::".join(part.removeprefix(workspace) for part in [*parts, name])[:_NAME_LENGTH]
    return full_name, replace(case, file=file, group=opaque or unloaded or state == "skipped", opaque=opaque)


def _state(element: Element) -> tuple[State, Element | None]:
    skipped = element.find("skipped")
    if skipped is not None and skipped.get("type") == "todo":  # Node lets these fail
        return "skipped", skipped
    if (failure := element.find("failure")) is not None:
        return "failed", failure
    if (error := element.find("error")) is not None:
        return "error", error
    if skipped is not None or element.get("status") in ("notrun", "disabled", "skipped"):
        return "skipped", skipped
    return "passed", None


def _left_out_by_node(data: bytes, entries: list[Entry]) -> list[Entry]:
    """Return the failures that only Node's final count shows. It writes a test with subtests as a suite."""
    counted = _NODE_FAILURES.search(data[-1_000:])
    missing = int(counted[1]) - sum(case.failed for _, case in entries) if counted else 0
    return [("(a test with subtests)", Case("failed"))] * missing
