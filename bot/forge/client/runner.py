"""What a step tells the runner: outputs, the job summary and lines in the job's log."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Runner:
    environ: Mapping[str, str] = field(repr=False)

    def output(self, **values: object) -> None:
        """Set step outputs. Underscores in a name become hyphens, and None becomes empty."""
        end = secrets.token_hex(16)
        for name, value in values.items():
            text = "" if value is None else value
            self._append("GITHUB_OUTPUT", f"{name.replace('_', '-')}<<{end}\n{text}\n{end}")

    def summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", markdown)

    def say(self, text: str, level: Literal["notice", "warning", "error"] | None = None) -> None:
        """Print one log line, or an annotation if `level` is set. Workflow commands in it are escaped."""
        if level:
            print(f"::{level} title=Glovebox::{_escaped(text)}", flush=True)
        else:
            print("Glovebox:", *_inert(text).split(), flush=True)

    def mark(self, path: str, first: int, last: int, text: str) -> None:
        """Annotate lines of the commit that the workflow runs on."""
        file = _escaped(path).replace(":", "%3A").replace(",", "%2C")
        print(
            f"::notice file={file},line={first},endLine={last},title=Glovebox::{_escaped(text)}", flush=True
        )

    def _append(self, variable: str, text: str) -> None:
        if path := self.environ.get(variable):
            with open(path, "a", encoding="utf-8", errors="replace") as file:
                file.write(text + "\n")


def _inert(text: str) -> str:
    return text.replace("##[", "## [").encode(errors="replace").decode()


def _escaped(text: str) -> str:
    return _inert(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
