"""Read the JUnit reports of Maven and Gradle, and find each test class's file."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from bot.proof import junit
from bot.proof.runners import names
from bot.proof.runners.runner import Call, Written
from bot.proof.runners.sources import Sources
from bot.proof.runners.text import before_frames
from bot.proof.runs import Case

SUFFIXES = (".java", ".kt", ".groovy", ".scala")
DECLARATION = r"^[ \t]*@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b"

# For a class and a test as a report shows them: the real class and method of each such test, in order.
OwnNames = dict[tuple[str, str], deque[tuple[str, str]]]

_CLASS = re.compile(r"[\w.$]+")
_METHOD = re.compile(r"(\w+)(?:$|[(\[{])")
_DECLARES = r"\b(?:void|fun|def)\s+"
_WHOLE_CLASS = ("", "initializationError", "classMethod", "executionError")
_COMPILER_ERROR = re.compile(r"^(?:\[ERROR\] |e: )?(\S.*\.(?:java|kt)\b:.*(?:\n.*symbol:.*)?)", re.MULTILINE)


def read_reports(
    written: Written, build_failed: bool, narrowed: bool, own: OwnNames | None = None
) -> Iterator[Call]:
    entries = []
    for data in written.reports.values():
        try:
            rows = junit.parse_with(
                data, lambda element, _suites: _entry(element, written.sources, own or {})
            )
        except junit.OtherDocument:
            continue
        entries += rows
    if build_failed:  # it keeps this module's tests from running, and those of every module that needs it
        errors = "\n".join(dict.fromkeys(_COMPILER_ERROR.findall(written.output)))
        errors = errors.replace(f"{written.sources.path}/", "")
        entries.append(("(build)", Case("error", errors, group=True, lacks_name=True, scope="")))
    if entries or written.reports:
        yield Call(entries, narrowed=narrowed)


def _entry(element: Element, sources: Sources, own: OwnNames) -> junit.Entry:
    owner, name = element.get("classname", ""), element.get("name", "")
    if real := own.get((" ".join(owner.split()), " ".join(name.split()))):
        owner, name = real.popleft()
    case, file = junit.result(element), file_of(owner, sources)
    selector = owner if _CLASS.fullmatch(owner) and file else ""
    case = replace(
        case, file=file, summary=before_frames(case.detail), lacks_name=names.in_linking(case.detail)
    )
    if name in (owner, *_WHOLE_CLASS):
        return owner, replace(case, group=True, scope=f"{owner}::", selector=selector)
    if selector and (method := _method(name, sources.text(file))):
        selector += f"#{method}"
    return f"{owner}::{name.removesuffix('()')}", replace(case, selector=selector)


def _method(name: str, source: str) -> str:
    """Return the method that a test's name or display name stands for, or "" if the source has none."""
    _, displayed, rest = source.partition(f'@DisplayName("{name}")')
    if displayed:
        found = re.search(rf"{_DECLARES}(\w+)\(", rest)
        return found[1] if found else ""
    own = _METHOD.match(name)
    return own[1] if own and re.search(rf"{_DECLARES}{own[1]}\s*\(", source) else ""


def file_of(owner: str, sources: Sources) -> str | None:
    path = owner.partition("$")[0].replace(".", "/")
    endings = (stem + suffix for stem in (path, path.rpartition("/")[2]) for suffix in SUFFIXES)
    return next((file for ending in endings for file in sources.named(ending)), None)


def locate(name: str, file: str, sources: Sources) -> list[str]:
    owner, _, method = name.partition("::")
    if file:
        package = re.search(r"^package ([\w.]+)", sources.text(file), re.MULTILINE)
        owner = file.rpartition("/")[2].partition(".")[0]
        owner = f"{package[1]}.{owner}" if package else owner
    if not _CLASS.fullmatch(owner) or not file_of(owner, sources):
        return []
    return [f"{owner}#{method}" if method.isidentifier() else owner]
