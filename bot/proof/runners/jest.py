"""Jest. hooks/node.cjs adds `--json`, `--bail=0` and the selection to its command line."""

import json
from collections.abc import Iterator, Sequence

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from bot.proof.junit import Entry
from bot.proof.runners import names, node
from bot.proof.runners.records import Record, as_case
from bot.proof.runners.runner import Call, Runner, Written
from bot.proof.runners.text import before_frames, plain
from bot.proof.runs import State

_STATES: dict[str, State] = {"passed": "passed", "failed": "failed"}


class _Json(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Test(_Json):
    ancestor_titles: list[str]
    title: str
    status: str
    duration: float | None = Field(default=None, allow_inf_nan=False)
    failure_messages: list[str] | None = None


class _File(_Json):
    name: str
    status: str
    message: str = ""
    assertion_results: list[_Test]


class _Report(_Json):
    test_results: list[_File]
    num_total_test_suites: int = 0
    was_interrupted: bool | None = None  # only Jest has it


def read(written: Written) -> Iterator[Call]:
    for data in written.results.values():
        try:
            report = _Report.model_validate(json.loads(data))
        except (ValueError, ValidationError, RecursionError):
            yield Call(finished=False)
            continue
        entries = [entry for file in report.test_results for entry in _entries(file, written)]
        left_out = (
            report.was_interrupted is not None and len(report.test_results) < report.num_total_test_suites
        )
        yield Call(
            entries, incomplete=bool(report.was_interrupted) or left_out, narrowed=bool(written.selected)
        )


def _entries(file: _File, written: Written) -> Iterator[Entry]:
    path = written.sources.relative(file.name) or file.name
    records = []
    for test in file.assertion_results:
        state = _STATES.get(test.status, "skipped")
        messages = [plain(message) for message in test.failure_messages or ()]
        name = "::".join([path, *filter(None, test.ancestor_titles), test.title])
        if state == "skipped" and written.selected and {name, path}.isdisjoint(written.selected):
            continue  # every test that was not selected is reported as skipped
        record = Record(
            event="result", id=plain(name), file=plain(path), state=state, detail="\n".join(messages)
        )
        record.errors, record.seconds = list(map(before_frames, messages)), max(test.duration or 0, 0) / 1000
        records.append(record)
    if file.status == "failed" and not any(record.state == "failed" for record in records):
        message = plain(file.message)
        error = before_frames(message.partition("Test suite failed to run")[2] or message)
        records.append(
            Record(
                event="result", id=plain(path), file=plain(path), group=True, detail=message, errors=[error]
            )
        )
    return ((record.id, as_case(record, written, names.in_javascript)) for record in records)


def selection(selectors: Sequence[str]) -> str:
    """Write the files, and a pattern for full names. The runner joins a test's titles with spaces."""
    files = {selector.partition("::")[0] for selector in selectors}
    pattern = ""
    if files.isdisjoint(selectors):
        titles = node.title_pattern([selector.partition("::")[2] for selector in selectors])
        pattern = f"^ *(?:{titles.replace('::', '(?: +| > |::)')})$"
    return json.dumps({"pattern": pattern, "files": sorted(files)})


RUNNER = Runner(
    "jest",
    read,
    suffixes=node.SUFFIXES,
    declaration=node.DECLARATION,
    config=("jest.config.*", "jest.*.config.*", "jest.setup.*", "jest-setup.*", "setupTests.*"),
    selection=selection,
)
