"""Takes apart a task that does several things, such as `make ci`, so that each part goes where it can run."""

import re
import shlex
from collections.abc import Sequence
from itertools import dropwhile, groupby

from bot.init.ci.programs import Kind
from bot.init.ci.purpose import Purpose, Reader
from bot.init.ci.statements import Statement, statements
from bot.tasks import Call, call_of
from bot.tasks.calls import SCRIPT

_MAX_DEPTH = 3
_JUDGES = (Kind.TEST, Kind.LINT)
_UNKNOWN = {Kind.BUILD, Kind.OTHER}  # make's targets count as builds if nothing more is known
_PART_OF_A_TEST_RUN = {Kind.TEST, *_UNKNOWN, Kind.FILES, Kind.WAIT, Kind.STATE, Kind.PRINT}
# Such a script would act differently as a part of another, or change what follows it.
_STANDS_ALONE = re.compile(
    r"\$\{?[0-9@*#]|BASH_SOURCE|\b(cd|pushd|exit|trap|function|exec|export|source|unset)\b|\(\) *\{|^\s*\. ",
    re.MULTILINE,
)


def split(statement: Statement, reader: Reader, depth: int = _MAX_DEPTH) -> list[Statement]:
    """Return statements that do the same work. One that only builds and tests stays whole."""
    purpose = reader.purpose(statement)
    if not (depth and statement.simple and purpose.kind in _JUDGES):
        return [statement]
    texts = _parts(statement, purpose, reader)
    parts = [each for text in texts for part in statements(text) for each in split(part, reader, depth - 1)]
    kinds = [reader.purpose(each).kind for each in parts]
    does_more = purpose.needs_the_network or not _PART_OF_A_TEST_RUN.issuperset(kinds)
    has_the_same_kind = purpose.kind is next((kind for kind in _JUDGES if kind in kinds), None)
    may_hide_tests = not _UNKNOWN.isdisjoint(dropwhile(lambda kind: kind not in _JUDGES, kinds))
    return parts if does_more and has_the_same_kind and not may_hide_tests else [statement]


def _parts(statement: Statement, purpose: Purpose, reader: Reader) -> Sequence[str]:
    words = statement.commands[0]
    call = call_of(words, reader.files, reader.env)
    if not call or re.search(r"[$<>*]", statement.text):
        return ()
    if call.runner == "tox":
        return _environments(words, call, reader)
    if not call.is_known or not call.names or words[-1].rpartition("/")[2] != call.names[-1]:
        return ()  # it has arguments, which only the whole task knows how to use
    if call.runner == SCRIPT:
        cannot_run = purpose.kind is Kind.TEST and purpose.needs_the_network
        is_bare = words[:-1] in ([], ["sh"], ["bash"])
        return [call.script] if cannot_run and is_bare and not _STANDS_ALONE.search(call.script) else ()
    return _steps_of_task([word for word in words if word not in call.names], call)


def _steps_of_task(runner: Sequence[str], call: Call) -> list[str]:
    """`runner` is the command without the names of its tasks."""
    if len(call.names) > 1:  # to just, the second may be an argument of the first
        return [shlex.join([*runner, name]) for name in call.names if call.runner == "make"]
    if call.runner not in ("make", "just", "poe"):
        return []
    task = call.tasks[call.names[0]]
    return [
        f"{shlex.join(runner if step.split()[0] in task.needs else runner[:-1])} {step}"
        for step in task.steps
    ]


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
