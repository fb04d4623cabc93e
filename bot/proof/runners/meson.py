"""`meson test`. Its results are read from the command's output, since `ninja test` calls it by its full path.

Each `test()` is one test, which is often a whole program.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from bot.proof.runners import names, native
from bot.proof.runners.runner import Call, Runner, Written, as_lines
from bot.proof.runs import Case, State

_STATES: dict[str, State] = {
    "OK": "passed",
    **dict.fromkeys(("SKIP", "IGNORED", "EXPECTEDFAIL"), "skipped"),
    **dict.fromkeys(("FAIL", "ERROR", "TIMEOUT", "INTERRUPT", "UNEXPECTEDPASS"), "failed"),
}
_RESULT = re.compile(
    rf"^ *\d+/(\d{{1,9}}) (\S.{{0,1000}}?)(?<! ) +({'|'.join(_STATES)}) +(\d+\.\d+)s(?: +(.*))?$",
    re.MULTILINE,
)
_COUNTS = re.compile(
    r"^(Ok: +\d{1,9} *\n(?:(?:Expected Fail|Fail|Unexpected Pass|Skipped|Ignored|Timeout): +\d{1,9} *\n)+)",
    re.MULTILINE,
)
_REPEATED = "\nSummary of Failures:\n"
_PRINTED = re.compile(r"^[―-]+ (?:✀|8<) +[―-]+\n(.*?)^[―-]{40,}$", re.MULTILINE | re.DOTALL)
# What comes before a test's own name: `project:suite / ` in older versions, `suite - project:` in newer ones.
_QUALIFIER = re.compile(r"^(?:\S+ / |.*:)")


def read(written: Written) -> Iterator[Call]:
    parts = [*_COUNTS.split(written.output), ""]
    for text, counts in zip(parts[::2], parts[1::2], strict=True):
        _, *fields = _RESULT.split(text.partition(_REPEATED)[0])
        rows = list(zip(*(fields[start::6] for start in range(6)), strict=True))
        if not rows:
            continue
        files = native.files_by_test(written.sources)
        entries = [
            (name, _case(name, word, time, note, rest, files)) for _, name, word, time, note, rest in rows
        ]
        ok, *others = map(int, re.findall(r"\d+", counts) or [-1])
        yield Call(
            entries,
            finished=ok == sum(case.passed for _, case in entries) and ok + sum(others) == len(rows),
            incomplete=len(rows) < int(rows[-1][0]),
            narrowed=_all_selected([case for _, case in entries], written.selected),
        )


def _case(
    name: str, word: str, seconds: str, note: str | None, following: str, files: Mapping[str, str]
) -> Case:
    own_name = _QUALIFIER.sub("", name)
    found = _PRINTED.search(following)
    printed = found[1].strip() if found else ""
    state = _STATES[word]
    return Case(
        state,
        "" if state == "passed" else printed or note or word,
        files.get(own_name),
        seconds=float(seconds),
        lacks_name=names.in_linking(printed),
        expected_failure=word == "EXPECTEDFAIL",
        selector="" if re.search(r"[*?\[]", own_name) else own_name,  # only some versions read it as a glob
        summary=native.failure_in(printed),
    )


def _all_selected(cases: Sequence[Case], selected: Sequence[str]) -> bool:
    return {case.selector for case in cases}.issubset(selected)


RUNNER = Runner(
    "meson",
    read,
    suffixes=native.SUFFIXES,
    declaration=native.DECLARATION,
    shims={"meson": "meson.sh"},
    selection=as_lines,
    locate=native.locate,
)
