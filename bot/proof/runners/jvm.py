"""Read the JUnit reports of Maven and Gradle, and find each test class's file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from bot.proof import junit
from bot.proof.runners import names
from bot.proof.runners.runner import Call, Written
from bot.proof.runners.sources import Sources
from bot.proof.runners.text import before_frames, mentions
from bot.proof.runs import Case

SUFFIXES = (".java", ".kt", ".groovy", ".scala")
DECLARATION = r"^[ \t]*@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b"

_CLASS = re.compile(r"[\w.$]+")
_METHOD = re.compile(r"(\w+)(?:$|[(\[{])")
_WHOLE_CLASS = ("", "initializationError", "classMethod", "executionError")
_COMPILER_ERROR = re.compile(r"^(?:\[ERROR\] |e: )?(\S.*\.(?:java|kt)\b:.*(?:\n.*symbol:.*)?)", re.MULTILINE)


def read_reports(written: Written, build_failed: bool, narrowed: bool) -> Iterator[Call]:
    entries = []
    for data in written.reports.values():
        try:
            rows = junit.parse_with(data, lambda element, _suites: _entry(element, written.sources))
        except junit.OtherDocument:
            continue
        entries += rows
    if build_failed:  # it keeps this module's tests from running, and those of every module that needs it
        errors = "\n".join(dict.fromkeys(_COMPILER_ERROR.findall(written.output)))
        errors = errors.replace(f"{written.sources.path}/", "")
        entries.append(("(build)", Case("error", errors, group=True, lacks_name=True, scope="")))
    if entries or written.reports:
        yield Call(entries, narrowed=narrowed)


def _entry(element: Element, sources: Sources) -> junit.Entry:
    owner, name = element.get("classname", ""), element.get("name", "")
    case, file = junit.result(element), file_of(owner, sources)
    method = _METHOD.match(name)
    selector = owner if _CLASS.fullmatch(owner) and file else ""
    case = replace(
        case, file=file, summary=before_frames(case.detail), lacks_name=names.in_linking(case.detail)
    )
    if name in (owner, *_WHOLE_CLASS):
        return owner, replace(case, group=True, scope=f"{owner}::", selector=selector)
    if selector and method and mentions(sources.text(file), method[1]):  # and not a display name
        selector += f"#{method[1]}"
    return f"{owner}::{name.removesuffix('()')}", replace(case, selector=selector)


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
