"""dotnet test. MSBuild reads variables as properties, so they ask for a TRX report and select tests."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element

from bot.proof import junit
from bot.proof.runners import names
from bot.proof.runners.runner import Call, Runner, Written
from bot.proof.runners.sources import Sources
from bot.proof.runs import Case, State

_SUFFIXES = (".cs", ".fs", ".vb")
_SETUP = """
export VSTestLogger=trx
if [ -e "$GLOVEBOX_RESULTS/dotnet.select" ]; then
  VSTestTestCaseFilter=$(cat "$GLOVEBOX_RESULTS/dotnet.select")
  export VSTestTestCaseFilter
fi
"""
_STATES: dict[str, State] = {"Passed": "passed", "NotExecuted": "skipped", "Inconclusive": "skipped"}
_NAME = re.compile(r"[\w.+]+")
_COMPILER_ERROR = re.compile(r"^\s*(\S.*\): error (?:CS|FS|BC)\d+: .*?)(?: \[[^\]\n]*\])?$", re.MULTILINE)


def read(written: Written) -> Iterator[Call]:
    for data in written.reports.values():
        call = _report(junit.document(data), written.sources)
        # A filter on the command line replaces ours.
        selected = tuple(written.selected)
        call.narrowed = bool(selected) and all(case.selector.startswith(selected) for _, case in call.entries)
        yield call
    if errors := "\n".join(dict.fromkeys(_COMPILER_ERROR.findall(written.output))):
        errors = errors.replace(f"{written.sources.path}/", "")
        yield Call([("(build)", Case("error", errors, group=True, lacks_name=True, scope=""))])


def _report(root: Element, sources: Sources) -> Call:
    methods = {
        test.get("id"): (method.get("className", "").partition(",")[0], method.get("name", ""))
        for test in root.iterfind("{*}TestDefinitions/{*}UnitTest")
        for method in test.iterfind("{*}TestMethod")
    }
    files = _classes(sources)
    call = Call()
    for result in root.iterfind("{*}Results/{*}UnitTestResult"):
        owner, method = methods.get(result.get("testId"), ("", ""))
        title = result.get("testName", "").removeprefix(f"{owner}.")
        selector = f"{owner}.{method.partition('(')[0].removeprefix(f'{owner}.')}"
        case = replace(
            _case(result),
            file=files.get(owner.rpartition(".")[2].partition("+")[0]),
            selector=selector if _NAME.fullmatch(selector) else "",
        )
        call.entries.append((f"{owner}::{title}", case))
    summary = root.find("{*}ResultSummary")
    errors = " ".join(text.text or "" for text in root.iterfind("{*}ResultSummary/{*}RunInfos/*/{*}Text"))
    call.finished = summary is not None and "test run was aborted" not in errors.lower()
    return call


def _case(result: Element) -> Case:
    message = result.findtext("{*}Output/{*}ErrorInfo/{*}Message", "").strip()
    stack = result.findtext("{*}Output/{*}ErrorInfo/{*}StackTrace", "")
    state = _STATES.get(result.get("outcome", ""), "failed")
    clock = result.get("duration", "").split(":")
    seconds = sum(junit.seconds(part) * 60**power for power, part in enumerate(reversed(clock[-3:])))
    detail = f"{message}\n{stack}".strip() if state == "failed" else message
    return Case(state, detail, seconds=seconds, summary=message, lacks_name=names.in_linking(message))


def _classes(sources: Sources) -> dict[str, str]:
    """Return the file of each class that is declared beside a test."""
    return {
        name: path
        for path in sources.find(*(f"**/*{suffix}" for suffix in _SUFFIXES))
        if re.search(RUNNER.declaration, sources.text(path), re.MULTILINE)
        for name in re.findall(r"\b(?:[Cc]lass|type|module) (?:\w+\.)*(\w+)", sources.text(path))
    }


def selection(selectors: Sequence[str]) -> str:
    """Match by part of a name, since some frameworks put a row's arguments in the test's full name."""
    return "|".join(f"FullyQualifiedName~{selector}" for selector in selectors)


def locate(name: str, file: str, sources: Sources) -> list[str]:
    classes = _classes(sources)
    if name == file:
        return [owner for owner, path in classes.items() if path == file]
    test = name.removeprefix(f"{file}::").replace("::", ".")
    return [test] if _NAME.fullmatch(test) and not classes.keys().isdisjoint(test.split(".")) else []


RUNNER: Runner = Runner(
    "dotnet",
    read,
    suffixes=_SUFFIXES,
    declaration=r"^[ \t]*[\[<]+(?:Fact|Theory|Test|TestCase|TestMethod|DataTestMethod)\b",
    config=("*.runsettings", "xunit.runner.json"),
    setup=_SETUP,
    shims={"dotnet": "dotnet.sh"},
    reports=("**/*.trx",),
    projects=("*.sln", "*.slnx", "*.csproj", "*.fsproj", "*.vbproj"),
    selection=selection,
    locate=locate,
)
