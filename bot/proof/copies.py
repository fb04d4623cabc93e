"""Runs a test command on a fresh copy in a fresh sandbox, and logs the run."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from bot.audit import events
from bot.proof.observed import NO_THRESHOLD
from bot.proof.parts import Contents, Parts
from bot.proof.runners import run_fresh
from bot.proof.runs import Case, Run
from bot.settings import Settings
from bot.words import stage_name
from sandbox.patch import Patch
from sandbox.workspace.checkout import Checkout
from sandbox.workspace.workspace import Workspace

# Such a command checks the uncommitted work, so that is what the patch must be.
_LISTS_EDITS = re.compile(r"\bgit diff [^&|;]*--(check|name-only|name-status)\b")


@dataclass(frozen=True)
class Copy:
    """What an experiment's copy holds: the patch, with `contents` in place of some of its files."""

    contents: Contents = field(default_factory=dict)
    prepared: bool = True  # it has what `prepare` installed
    tree: str = ""  # a git tree, to take in place of the patch
    requests: Mapping[str, bytes] = field(default_factory=dict)  # to the hooks; see observed.py

    @classmethod
    def only_code(cls, parts: Parts) -> Self:
        return cls(parts.only_code)

    @classmethod
    def without_code(cls, parts: Parts) -> Self:
        return cls(parts.less_code, prepared=False)

    @classmethod
    def base(cls, parts: Parts) -> Self:
        return cls(dict.fromkeys(parts.only_code), prepared=False)


WHOLE_PATCH = Copy()


@dataclass(frozen=True)
class Finished:
    """A run, and what its copy showed afterwards."""

    run: Run
    new_files: tuple[str, ...]
    stale_code: tuple[str, ...]
    checkout: Checkout | None = None  # kept for its compiler output


@dataclass(frozen=True)
class Copies:
    workspace: Workspace
    settings: Settings
    record: Callable[[events.Event], None]
    _running: dict[object, tuple[str, str, float]] = field(default_factory=dict)  # stage, command, start

    def unfinished(self) -> list[str]:
        """Return a sentence for each run that is under way."""
        now = time.monotonic()
        return [
            f"`{command}` had not finished after {now - start:.0f} s ({stage_name(stage)})."
            for stage, command, start in list(self._running.values())
        ]

    def run_experiment(
        self,
        patch: Patch,
        base: Mapping[str, Finished],
        stage: str,
        command: str,
        copy: Copy,
        select: Mapping[str, Case] | None,
        timeout: float,
    ) -> Run:
        """Run the command on one variant of the patch. It starts from the base's build, to compile less."""
        workspace, built = self.workspace, base[command].checkout
        variant = workspace.patch_to(copy.tree) if copy.tree else workspace.rewrite(patch, copy.contents)
        copy = replace(copy, requests={**copy.requests, **NO_THRESHOLD})
        run = self.run(stage, command, variant, copy, select, timeout, built).run
        if built and run.failed_without_report and not (run.crash or run.lacks_name):
            # The command may need an empty folder, as `mkdir build && ...` does.
            return self.run(stage, command, variant, copy, select, timeout).run
        return run

    def run(
        self,
        stage: str,
        command: str,
        patch: Patch | None,
        copy: Copy = WHOLE_PATCH,
        select: Mapping[str, Case] | None = None,
        timeout: float = float("inf"),
        built: Checkout | None = None,
        *,
        keep_build: bool = False,
    ) -> Finished:
        """Run the command on the patch, or on the base if there is none."""
        workspace, settings = self.workspace, self.settings
        prepared, committed = copy.prepared and patch is not None, not _LISTS_EDITS.search(command)
        checkout = workspace.copy(patch, prepared=prepared, built=built, committed=committed)
        keep, key = False, object()
        self._running[key] = stage, command, time.monotonic()
        try:
            run = run_fresh(
                workspace,
                checkout,
                command,
                purpose=f"tests: {stage.replace('_', ' ')}",
                timeout=min(round(timeout, 1), settings.test_timeout),
                report_globs=settings.test_report,
                select=select,
                requests=copy.requests,
            )
            new_files = checkout.new_files() if stage == "before" else ()
            stale_code = (
                workspace.stale_code(patch, checkout, command) if patch and stage == "with_fix" else ()
            )
            keep = keep_build and run.reported
        finally:
            del self._running[key]
            if not keep:
                checkout.remove()
        self.log(stage, command, patch, run, list(select) if select and run.narrowed else None)
        return Finished(run, new_files, stale_code, checkout if keep else None)

    def log(
        self, stage: str, command: str, patch: Patch | None, run: Run, selected: list[str] | None = None
    ) -> None:
        self.record(
            events.TestsRan(
                stage=stage,
                tree=patch.tree if patch else self.workspace.base_tree,
                command=command,
                status=run.status,
                timed_out=run.status is None,
                tests=None if run.cases is None else {name: case.state for name, case in run.cases.items()},
                output=run.output,
                seconds=run.seconds,
                selected=selected,
            )
        )
