"""ctest. Its results are read from the command's output, since `make test` calls it by its full path.

Each `add_test` is one test, which is often a whole program.
"""

import re
from collections.abc import Iterator

from bot.proof.runners import names, native
from bot.proof.runners.runner import Call, Runner, Written
from bot.proof.runs import Case, State

_PROJECT = re.compile(r"^Test project .*\n", re.MULTILINE)
_RESULT = re.compile(
    r"^ *\d+/(\d+) Test +#\d+: (.{1,1000}?) \.*(?: +|[A-Za-z ]{0,40}\*\*\*)"  # a signal's name may come first
    r"((?:Passed|Failed|Not Run|Skipped|Timeout|Exception).{0,200}?)(?: +(\d+\.\d+) sec)?$",
    re.MULTILINE,
)
_SUMMARY = re.compile(r"^\d+% tests passed(?:, (\d+) tests? failed)? out of \d+", re.MULTILINE)
_NEXT = re.compile(r"^ +Start +\d+: |^\d+% tests passed", re.MULTILINE)


def read(written: Written) -> Iterator[Call]:
    for text in _PROJECT.split(written.output)[1:]:
        _, *parts = _RESULT.split(text)
        rows = list(zip(*(parts[start::5] for start in range(5)), strict=True))
        files = native.files_by_test(written.sources) if rows else {}
        call = Call(narrowed=bool(written.results))  # the shim leaves a file if it has applied the selection
        cases: dict[str, Case] = {}
        for _, name, word, seconds, printed in rows:
            cases[name] = _case(name, word, float(seconds or 0), _NEXT.split(printed)[0], files.get(name))
        call.entries = list(cases.items())
        if rows:
            summary = _SUMMARY.search(text)
            failures = sum(case.failed for case in cases.values())
            call.finished = bool(summary and int(summary[1] or 0) == failures)
            call.incomplete = len(cases) < int(rows[-1][0][:9])
        if rows or "No tests were found" in text:
            yield call


def _case(name: str, word: str, seconds: float, printed: str, file: str | None) -> Case:
    state: State = "failed"
    if word == "Passed":
        return Case("passed", file=file, seconds=seconds, selector=name)
    if word.startswith(("Skipped", "Not Run (Disabled)")):
        state = "skipped"
    return Case(
        state,
        printed.strip() or word,
        file,
        seconds=seconds,
        selector=name,
        lacks_name=word == "Not Run" or names.in_linking(printed.strip()),  # its program was not built
        summary=native.failure_in(printed),
    )


RUNNER = Runner(
    "ctest",
    read,
    suffixes=native.SUFFIXES,
    declaration=native.DECLARATION,
    config=("CTestConfig.cmake", "CTestCustom.cmake", "CTestCustom.cmake.in"),
    setup="export CTEST_OUTPUT_ON_FAILURE=1",
    shims={"ctest": "ctest.sh"},
    selection=lambda tests: "^(" + "|".join(re.sub(r"\W", r"\\\g<0>", test) for test in tests) + ")$",
    locate=native.locate,
)
