"""One test command, run as a proof would run it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from bot.context.run_context import RunContext
from bot.proof.runners import is_check, run_fresh
from bot.proof.runs import Case, Run
from sandbox.patch import Patch
from sandbox.workspace.workspace import Workspace


@dataclass(frozen=True)
class Trial:
    command: str
    run: Run
    seconds: float  # with the making of the copy and the sandbox
    new_files: tuple[str, ...] = ()
    stale_code: tuple[str, ...] = ()  # why the tests may not have run the patched code
    is_check: bool = False  # a proof would take the command for a linter


def try_command(
    workspace: Workspace,
    context: RunContext,
    command: str,
    patch: Patch | None = None,
    select: Mapping[str, Case] | None = None,
) -> Trial:
    """Run the command on a throw-away copy of the base, or of the patch."""
    settings = context.settings

    def read(path: str) -> str:
        return workspace.base_contents([path]).get(path, b"").decode(errors="replace")

    def work() -> Trial:
        began = time.monotonic()
        checkout = workspace.copy(patch, prepared=False)
        try:
            run = run_fresh(
                workspace,
                checkout,
                command,
                purpose="doctor: tests",
                timeout=settings.test_timeout,
                report_globs=settings.test_report,
                select=select,
            )
            seconds = time.monotonic() - began
            if patch:
                return Trial(command, run, seconds, stale_code=workspace.stale_code(patch, checkout, command))
            lints = not run.cases and is_check(command, read)
            return Trial(command, run, seconds, new_files=checkout.new_files(), is_check=lints)
        finally:
            checkout.remove()

    return context.switch.wait(work)
