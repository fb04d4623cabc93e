"""The base's results on the user's disk, so that the next `glovebox prove` can spare that run."""

import hashlib
import json
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from bot import __version__
from bot.proof.rules import RULES
from bot.proof.runs import Run
from bot.settings import SandboxSettings, Settings

_SECONDS = 24 * 3600  # a test may depend on the date, or on something that the key does not cover
_RUN = TypeAdapter(Run)


class KeptResults:
    """`fingerprint` describes the base's tree, and the toolchain and dependencies that a sandbox sees."""

    def __init__(self, folder: Path, settings: Settings, fingerprint: Callable[[], str]) -> None:
        self.folder = folder
        self._settings = settings
        self._fingerprint = fingerprint

    def get(self, command: str) -> Run | None:
        with suppress(OSError, ValidationError):
            if not _is_old(file := self._file(command)):
                return _RUN.validate_json(file.read_bytes())
        return None

    def put(self, command: str, run: Run) -> None:
        """Keep each test's state and none of its output. A run that only its output explains is not kept."""
        if run.failed_without_report or run.incomplete or any(run.tests[name].group for name in run.failures):
            return
        cases = run.cases and {name: replace(case, detail="", summary="") for name, case in run.cases.items()}
        with suppress(OSError, ValueError):  # the next run makes its own
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            for old in filter(_is_old, self.folder.iterdir()):
                old.unlink()
            with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as new:
                new.write(_RUN.dump_json(replace(run, cases=cases, output=""), exclude_defaults=True))
            Path(new.name).replace(self._file(command))

    def _file(self, command: str) -> Path:
        return self.folder / f"{hashlib.sha256(json.dumps([self._key, command]).encode()).hexdigest()}.json"

    @cached_property
    def _key(self) -> list[object]:
        settings = self._settings.model_dump(
            mode="json", include={*SandboxSettings.model_fields, "test_report"}
        )
        return [__version__, RULES, settings, self._fingerprint()]


def _is_old(file: Path) -> bool:
    return abs(time.time() - file.stat().st_mtime) > _SECONDS
