"""SWE-bench's formats: its tasks in, and predictions out."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel, Field, Json, ValidationError

from bot.backtest.task import HiddenTest, Task
from bot.job import Document
from bot.textfile import read_text
from sandbox.errors import BadInput
from sandbox.repo.clone import Clone

_FORMAT = "Give JSON Lines or one JSON list, each task with instance_id, base_commit and problem_statement."
_UNITTEST_NAME = re.compile(r"(\w+) \((?:\w+\.)*?(\w+)\.(\w+)(?:\.\1)?\)")


class _Instance(BaseModel):
    instance_id: str = Field(pattern=r"^\w[\w.-]{0,199}$")  # it names a folder
    base_commit: str
    problem_statement: str
    patch: str = ""
    test_patch: str = ""
    FAIL_TO_PASS: list[str] | Json[list[str]] = []
    PASS_TO_PASS: list[str] | Json[list[str]] = []


def read_tasks(path: Path, clone: Clone) -> tuple[list[Task], Counter[str]]:
    """The tasks whose commit the clone has, and a count of the others."""
    tasks, skipped = dict[str, Task](), Counter[str]()
    for instance in _instances(path):
        if not (base := clone.resolve(instance.base_commit)):
            skipped["has a base commit that this clone lacks"] += 1
        elif instance.instance_id in tasks:
            raise BadInput(f"--tasks {path} has {instance.instance_id} twice.", "Give each task its own id.")
        else:
            tasks[instance.instance_id] = _task(instance, base)
    return list(tasks.values()), skipped


def predictions(model: str, patches: Iterable[tuple[str, bytes]]) -> str:
    rows = (
        {
            "instance_id": name,
            "model_name_or_path": f"glovebox-{model}",
            "model_patch": diff.decode(errors="replace"),
        }
        for name, diff in patches
    )
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def _instances(path: Path) -> Iterator[_Instance]:
    text = read_text(path, "--tasks")
    is_list, number = text.lstrip().startswith("["), 0
    try:
        for item in json.loads(text) if is_list else filter(str.strip, text.split("\n")):
            number += 1
            yield _Instance.model_validate(item if is_list else json.loads(item))
    except ValidationError as error:
        fault = error.errors()[0]
        name = fault["loc"][0] if fault["loc"] else "its form"
        raise BadInput(f"Task {number} of {path} is not valid: {name}: {fault['msg']}.", _FORMAT) from None
    except ValueError as error:
        where = f"Task {number} of {path}" if number else str(path)
        raise BadInput(f"{where} is not JSON: {error}.", _FORMAT) from None


def _task(instance: _Instance, base: str) -> Task:
    lists = ((instance.FAIL_TO_PASS, True), (instance.PASS_TO_PASS, False))
    tests = (
        HiddenTest(command=None, name=_id(name), shows_fix=shows) for names, shows in lists for name in names
    )
    return Task(
        id=instance.instance_id,
        title=instance.problem_statement.strip().partition("\n")[0][:200],
        base=base,
        source="tasks file",
        documents=(Document("issue", None, instance.problem_statement),),
        diff=(instance.patch + instance.test_patch).encode(),
        tests=tuple(tests) if instance.FAIL_TO_PASS else (),
        tests_diff=instance.test_patch.encode(),
    )


def _id(name: str) -> str:
    """Turn unittest's `test_a (pkg.tests.Case)` into the end of our id, `tests.py::Case::test_a`."""
    found = _UNITTEST_NAME.fullmatch(name)
    return f"{found[2]}.py::{found[3]}::{found[1]}" if found else name
