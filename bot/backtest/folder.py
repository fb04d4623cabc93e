"""A backtest's folder. All that is finished is in it, so that an interrupted backtest can go on.

plan.json, report.html, results.json, predictions.jsonl
proofs/COMMIT/        the bundle that judged a real commit, and found.json
tasks/ID/             task.json, row.json, and the model's bundle/
"""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from bot.audit.files import PATCH
from bot.backtest.task import Plan, Row, Stored, Task
from bot.context.run_context import public_settings
from bot.settings import Settings
from sandbox.errors import BadInput

AnyStored = TypeVar("AnyStored", bound=Stored)

_ANOTHER_FOLDER = "Choose another folder with --out."


def identity(settings: Settings) -> dict[str, object]:
    """The settings under which results may be added up."""
    with_suites = settings.model_copy(update={"test_command": settings.commands})
    return public_settings(with_suites, {}, {"model", "provider", "effort", "test_command"})


@dataclass(frozen=True)
class Folder:
    path: Path

    def bundle(self, task: str) -> Path:
        return self.path / "tasks" / task / "bundle"

    def patch(self, task: str) -> bytes:
        file = self.bundle(task) / PATCH
        return file.read_bytes() if file.exists() else b""

    def read(self, name: str, kind: type[AnyStored]) -> AnyStored | None:
        file = self.path / name
        try:
            return kind.model_validate_json(file.read_bytes()) if file.exists() else None
        except ValidationError:
            raise BadInput(
                f"{file} is damaged, or is not a backtest's.", "Delete it, and run again."
            ) from None

    def save(self, name: str, value: Stored) -> None:
        self.write(name, value.model_dump_json(indent=1))

    def write(self, name: str, text: str) -> None:
        """Write the whole file or none of it."""
        file = self.path / name
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(f"{file.name}.new")
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
            draft.replace(file)
        except OSError as error:
            raise BadInput(f"{file} cannot be written: {error.strerror}.", _ANOTHER_FOLDER) from None

    def task(self, name: str) -> Task | None:
        return self.read(f"tasks/{name}/task.json", Task)

    def row(self, task: Task) -> Row:
        return self.read(f"tasks/{task.id}/row.json", Row) or Row.of(task)

    def keep_to(self, wanted: dict[str, object]) -> None:
        """Refuse to mix these settings' results with those of others."""
        file = self.path / "settings.json"
        if file.exists() and any(self.path.glob("tasks/*/bundle")):
            stored = json.loads(file.read_bytes())
            if other := [name for name in wanted if stored.get(name) != wanted[name]]:
                raise BadInput(f"{self.path} holds a backtest with another `{other[0]}`.", _ANOTHER_FOLDER)
        self.write(file.name, json.dumps(wanted))

    def join(self, places: Sequence[Path]) -> Plan:
        """Copy the shards' tasks into this folder. Each place is a shard's folder, or holds some."""
        files = [file for place in places for file in (*place.glob("plan.json"), *place.glob("*/plan.json"))]
        shards = [
            Folder(file.parent) for file in sorted(files) if file.parent.resolve() != self.path.resolve()
        ]
        plans = [plan for shard in shards if (plan := shard.read("plan.json", Plan))]
        if not plans:
            raise BadInput("--join names no backtest's folder.", "Give the --out folder of each shard.")
        for shard in shards:
            self.keep_to(json.loads((shard.path / "settings.json").read_bytes()))
            for source in shard.path.glob("tasks/*"):
                target = self.path / "tasks" / source.name
                if not (target / "bundle").exists() or (source / "row.json").exists():
                    shutil.rmtree(target, ignore_errors=True)
                    shutil.copytree(source, target)
        names = dict.fromkeys(name for plan in plans for name in plan.tasks)
        joined = plans[0].model_copy(update={"tasks": tuple(names)})
        self.save("plan.json", joined)
        return joined
