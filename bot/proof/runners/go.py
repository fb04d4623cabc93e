"""go test. hooks/go_test.sh wraps each package's test binary: it logs, selects, and goes on after a panic."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from bot.proof.junit import Entry
from bot.proof.runners.records import UNFINISHED
from bot.proof.runners.runner import Call, Runner, Written, as_lines
from bot.proof.runners.sources import Sources
from bot.proof.runs import Case, State

_DECLARATION = r"^func (?!TestMain\()((?:Test|Example|Fuzz)\w*)\("
_EVENT = re.compile(r"=== (RUN|CONT|NAME|PAUSE) +(\S*)$|--- (PASS|FAIL|SKIP): (\S+) \((\d+\.\d+)s\)$")
_STATES: dict[str, State] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_EXIT = re.compile(r"^glovebox: exit (\d+)\n", re.MULTILINE)
_UNBUILT = re.compile(r"FAIL(?:\s+|\\t)(\S+) \[(?:build|setup) failed\]")
_PLACE = re.compile(r"^\s*\S+\.go:\d+: ", re.MULTILINE)
# GOFLAGS reaches a `go` that is called by its path. The shim reaches one whose Makefile replaces GOFLAGS.
_SETUP = """
if command -v go >/dev/null; then
  mkdir -p "$GLOVEBOX_SHIMS"
  cp "$GLOVEBOX_HOOKS/go_test.sh" "$GLOVEBOX_SHIMS/go-test" && chmod +x "$GLOVEBOX_SHIMS/go-test"
  export GOFLAGS="${GOFLAGS:+$GOFLAGS }-count=1 -exec=$GLOVEBOX_SHIMS/go-test"
fi
"""


@dataclass
class _Test:
    state: State | None = None
    seconds: float = 0.0
    lines: list[str] = field(default_factory=list)


def read(written: Written) -> Iterator[Call]:
    sources = written.sources
    for log in written.logs():
        path, _, rest = log.partition("\n")
        yield _package(sources.relative(path) or ".", rest, written)
    unbuilt = [_unbuilt(package, written) for package in sorted(set(_UNBUILT.findall(written.output)))]
    if (unbuilt or "\t[no test files]" in written.output) and sources.named("go.mod"):
        yield Call(unbuilt, narrowed=bool(written.selected))


def _package(folder: str, log: str, written: Written) -> Call:
    """Read one package's log, which has one more attempt after each crash."""
    *attempts, cut = _EXIT.split(log)
    call = Call(finished=bool(attempts) and not cut.strip(), narrowed=bool(written.selected))
    tests: dict[str, _Test] = {}
    failure = ""
    for text, status in zip([*attempts[::2], cut], [*attempts[1::2], None], strict=True):
        if status is None and call.finished:
            break
        found, ended = _attempt(text)
        tests |= {name: test for name, test in found.items() if test.state}
        if status != "0" and not any(test.state == "failed" for test in found.values()):
            failure = text[-4_000:].strip() or UNFINISHED
        call.incomplete = not ended and bool(found)
    package, files = _import_path(folder, written.sources), _declared(folder, written.sources)
    printed = _printed(tests)
    for name, test in tests.items():
        top = name.partition("/")[0]
        case = Case(
            test.state or "error", file=files.get(top), seconds=test.seconds, selector=f"{folder}::{top}"
        )
        call.entries.append((f"{package}::{name}", _explained(case, test.lines or printed.get(name, []))))
    if failure:  # in TestMain or in an `init` function
        call.entries.append((package, replace(_group(package, folder, failure), summary=_summary(failure))))
    return call


def _attempt(text: str) -> tuple[dict[str, _Test], bool]:
    """Return the tests of one run of a binary, and whether it reached its end."""
    tests: dict[str, _Test] = {}
    current, verdict = _Test(), ""
    for line in text.splitlines():
        if line in ("PASS", "FAIL"):
            verdict, current = line, _Test()
        elif not (event := _EVENT.search(line[-2_000:])):
            current.lines.append(line)
        elif event[3]:
            current = tests.setdefault(event[4], _Test())
            if current.state != "failed":  # with -count, a test has several results
                current.state, current.seconds = _STATES[event[3]], float(event[5])
        elif event[2]:
            current, verdict = tests.setdefault(event[2], _Test()), ""
    if verdict == "PASS":  # any failure belongs to a suite that a test ran inside itself
        return {name: test for name, test in tests.items() if test.state != "failed"}, True
    if not verdict and tests and current.state is None:
        crashed = next((name for name, test in tests.items() if test is current), "")
        for name, test in tests.items():
            if f"{crashed}/".startswith(f"{name}/"):
                test.state = "failed"
    return tests, bool(verdict)


def _printed(tests: dict[str, _Test]) -> dict[str, list[str]]:
    """Return, for each parent, the lines of its first failing subtest that has some.

    A test fails with its subtests, and a panic is printed after the innermost one.
    """
    found: dict[str, list[str]] = {}
    for name, test in tests.items():
        while test.state == "failed" and test.lines and (name := name.rpartition("/")[0]):
            found.setdefault(name, test.lines)
    return found


def _explained(case: Case, lines: list[str]) -> Case:
    if case.passed:
        return case
    if not case.failed:
        return replace(case, detail=_PLACE.sub("", "\n".join(lines)))
    detail = "\n".join(line.removeprefix("    ") for line in lines) or UNFINISHED
    return replace(case, detail=detail, summary=_summary(detail))


def _summary(detail: str) -> str:
    return detail.partition("\ngoroutine ")[0].strip()


def _group(package: str, folder: str | None, detail: str) -> Case:
    selector = f"{folder}::" if folder else ""
    return Case("error", detail, group=True, selector=selector, scope=f"{package}::")


def _unbuilt(package: str, written: Written) -> Entry:
    sources = written.sources
    modules = (posixpath.dirname(path) or "." for path in sources.named("go.mod"))
    folders = (
        sources.relative(top + package.removeprefix(name))
        for top in modules
        if f"{package}/".startswith(f"{(name := _import_path(top, sources))}/")
    )
    folder = next((each for each in folders if each and _import_path(each, sources) == package), None)
    errors = re.findall(r"^(?:vet: )?(\S+\.go)(:\d+:\d+: .*)", written.output, re.MULTILINE)
    tests = set(_declared(folder, sources).values()) if folder else set()
    own = [
        (path, text)
        for path, text in errors
        if posixpath.normpath(f"{folder}/{posixpath.basename(path)}") in tests
    ]
    group = _group(package, folder, "\n".join(path + text for path, text in own or errors))
    file = posixpath.normpath(f"{folder}/{posixpath.basename(own[0][0])}") if own else None
    return package, replace(group, file=file, lacks_name=True)


def _import_path(folder: str, sources: Sources) -> str:
    parts = [part for part in folder.split("/") if part != "."]
    for end in range(len(parts), -1, -1):
        text = sources.text("/".join([*parts[:end], "go.mod"]))
        if module := re.search(r'^module[ \t]+"?([^\s"]+)', text, re.MULTILINE):
            return "/".join([module[1], *parts[end:]])
    return folder


def _declared(folder: str, sources: Sources) -> dict[str, str]:
    """Return the file of each test function in a package."""
    files = sources.find(f"{folder}/*_test.go")
    return {
        name: file for file in files for name in re.findall(_DECLARATION, sources.text(file), re.MULTILINE)
    }


def locate(name: str, file: str, sources: Sources) -> list[str]:
    wanted = name.rpartition("::")[2].partition("/")[0] if name != file else ""
    return [
        f"{posixpath.dirname(path) or '.'}::{test}"
        for path in ([file] if file else sources.find("**/*_test.go"))
        for test in re.findall(_DECLARATION, sources.text(path), re.MULTILINE)
        if wanted == test or name == file
    ]


RUNNER = Runner(
    "go",
    read,
    suffixes=("_test.go",),
    declaration=r"^func (?!TestMain\()(?:Test|Fuzz)\w*\(|^\s*// (?:Unordered o|O)utput:",
    setup=_SETUP,
    shims={"go": "go.sh"},
    selection=as_lines,
    locate=locate,
)
