"""Read the JSON lines that Glovebox's hooks write from inside a runner, one file for each call.

A hook writes `start`, then `running` and `result` for each test, then `end`. It writes each line at once, so
a run that hangs or crashes keeps the results so far.
"""

from collections.abc import Callable, Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from bot.proof.runners.runner import Call, Written
from bot.proof.runs import Case, State
from bot.tasks.linters import is_linters_item

UNFINISHED = "The runner ended or was stopped during this test."


class Record(BaseModel):
    event: Literal["start", "running", "result", "end"]
    id: str = ""
    file: str = ""
    state: State = "error"
    detail: str = ""
    errors: list[str] = []  # each exception's type and message
    summary: str = ""
    lines: list[int] = []  # where in `file` it failed
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0
    group: bool = False
    expected_failure: bool = False
    inline: bool = False
    selector: str | None = None  # if not the id
    scope: str | None = None  # if not what the id and the file imply
    narrowed: bool = False
    incomplete: bool = False


# Takes an error, the text of the test's file, and whether that file failed to load.
LacksName = Callable[[str, str, bool], bool]


def read_records(written: Written, lacks_name: LacksName) -> Iterator[Call]:
    for data in written.results.values():
        call = Call(finished=False)
        running: dict[str, Record] = {}
        for line in data.splitlines():
            try:
                record = Record.model_validate_json(line)
            except ValidationError:
                call.finished = False
                break
            call.finished = record.event == "end"
            call.narrowed |= record.narrowed
            call.incomplete |= record.incomplete
            if record.event == "running":
                running[record.id] = record.model_copy(update={"state": "failed", "detail": UNFINISHED})
            elif record.event == "result":
                running.pop(record.id, None)
                call.entries.append((record.id, as_case(record, written, lacks_name)))
        if not call.finished:
            call.entries += [(name, as_case(each, written, lacks_name)) for name, each in running.items()]
        yield call


def as_case(record: Record, written: Written, lacks_name: LacksName) -> Case:
    file = written.sources.relative(record.file) if record.file else None
    missing = [lacks_name(error, written.sources.text(file), record.group) for error in record.errors]
    return Case(
        record.state,
        record.detail,
        file,
        record.group,
        seconds=record.seconds,
        lacks_name=bool(missing) and all(missing),
        expected_failure=record.expected_failure,
        inline=record.inline or is_linters_item(record.id),
        selector=record.id if record.selector is None else record.selector,
        summary=record.summary or "\n".join(record.errors),
        lines=tuple(record.lines),
        scope=_scope(record, is_file=bool(written.sources.text(file))),
    )


def _scope(record: Record, is_file: bool) -> str | None:
    if not record.group or record.scope is not None:
        return record.scope
    if record.id.endswith("/__init__.py"):
        return record.id.removesuffix("__init__.py")
    return f"{record.id}::" if is_file else None
