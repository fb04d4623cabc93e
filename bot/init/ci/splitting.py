"""Takes apart a task that does several things, such as `make ci`, so that each part goes where it can run."""

import re
import shlex
from collections.abc import Sequence
from itertools import groupby

from bot.init.ci.programs import Kind
from bot.init.ci.purpose import Reader
from bot.init.ci.statements import Statement, statements
from bot.tasks import Call, call_of
from bot.tasks.calls import SCRIPT

_MAX_DEPTH = 3
_JUDGES = (Kind.TEST, Kind.LINT)
_PART_OF_A_TEST_RUN = (Kind.TEST, Kind.BUILD, Kind.OTHER, Kind.FILES, Kind.STATE, Kind.PRINT)
# Such a script would act differently as a part of another.
_STANDS_ALONE = re.compile(r"\$\{?[0-9@*#]|BASH_SOURCE|\b(cd|pushd|exit|trap|function|exec)\b|\(\) *\{")


def split(statement: Statement, reader: Reader, depth: int = _MAX_DEPTH) -> list[Statement]:
    """Return statements that do the same work. One that only builds and tests stays whole."""
    purpose = reader.purpose(statement)
    if not (depth and statement.simple and purpose.kind in _JUDGES):
        return [statement]
    parts = [
        each
        for text in _parts(statement, reader)
        for part in statements(text)
        for each in split(part, reader, depth - 1)
    ]
    kinds = {reader.purpose(each).kind for each in parts}
    does_more = purpose.needs_the_network or not kinds <= {*_PART_OF_A_TEST_RUN}
    has_the_same_kind = purpose.kind is next((kind for kind in _JUDGES if kind in kinds), None)
    return parts if does_more and has_the_same_kind else [statement]


def _parts(statement: Statement, reader: Reader) -> Sequence[str]:
    words = statement.commands[0]
    call = call_of(words, reader.files, reader.env)
    if not call or re.search(r"[$<>*]", statement.text):
        return ()
    if call.runner == "tox":
        return _environments(words, call, reader)
    if not call.is_known or not call.names or words[-1].rpartition("/")[2] != call.names[-1]:
        return ()  # it has arguments, which only the whole task knows how to use
    if call.runner == SCRIPT:
        purpose = reader.purpose(statement)
        cannot_run = purpose.kind is Kind.TEST and purpose.needs_the_network
        return [call.script] if cannot_run and not _STANDS_ALONE.search(call.script) else ()
    start = [word for word in words if word not in call.names]
    task = call.tasks[call.names[0]]
    if call.runner == "poe" and len(task.steps) > 1:
        return [
            f"{shlex.join(start if step.split()[0] in task.needs else start[:-1])} {step}"
            for step in task.steps
        ]
    if call.runner in ("make", "just") and len(call.names) > 1:
        return [shlex.join([*start, name]) for name in call.names]
    if call.runner in ("make", "just") and not task.script and call.tasks.keys() >= {*task.needs}:
        return [shlex.join([*start, name]) for name in task.needs]
    return ()


def _environments(words: Sequence[str], call: Call, reader: Reader) -> list[str]:
    """Neighbours that run tests stay in one command."""
    listed = ",".join(call.names)
    if len(call.names) < 2:
        return []
    if not {listed, f"-e{listed}"} & {*words}:  # a variable names them
        if "--" in words or listed not in reader.env.values():
            return []
        words = [*words, "-e", listed]

    def with_only(names: str) -> str:
        return shlex.join(word.replace(listed, names) for word in words)

    def is_test(name: str) -> bool:
        return reader.purpose(statements(with_only(name))[0]).kind is Kind.TEST

    groups = ([",".join(names)] if tests else names for tests, names in groupby(call.names, is_test))
    return [with_only(names) for group in groups for names in group]
