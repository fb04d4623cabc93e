"""Tools that run commands, inside the sandbox."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from bot.agent.shorten import RESULT_LIMIT
from bot.agent.tools.results import describe_run
from bot.agent.tools.tool import KB, TIMED_OUT, Argument, Output, Short, Tool, ToolContext, ToolFault, at_most
from bot.guard.calls import Intent
from bot.proof.parts.kinds import is_expected_output
from bot.proof.runners import OUTPUT_FILE, is_check, run_live
from sandbox.repo.folder import Folder

_STATUS_ROOM = 300
_MOST_GOLDEN_FILES, _LARGEST_GOLDEN_FILE = 200, 256 * KB


class RunBash(Tool):
    """Run a command in a fresh shell at the repository's root, with no network and no input.
    Gives stdout and stderr together, and the exit status. `cd` and variables do not carry over.
    A process started with `&` keeps running, and later calls can reach it on localhost."""

    name = "run_bash"
    kind = "shell"

    command: Annotated[Argument, at_most(100 * KB, "; put a longer script in a file with write_file")]
    timeout: float | None = Field(
        default=None, gt=0, allow_inf_nan=False, description="Seconds, for a command that is slow."
    )

    def intent(self, context: ToolContext) -> Intent:
        return Intent(self.name, self.kind, command=self.command)

    def run(self, context: ToolContext) -> Output:
        settings = context.settings
        longest = max(settings.tool_timeout, settings.test_timeout)
        timeout = min(self.timeout or settings.tool_timeout, longest)
        made = self._golden_files(context)
        done = context.sandbox.run(self.command, timeout, RESULT_LIMIT - _STATUS_ROOM)
        # A golden file that the tests first made is the model's once it has rewritten it.
        context.by_products -= {
            path for path, text in self._golden_files(context).items() if text != made[path]
        }
        printed = done.output.removesuffix("\n") + "\n" if done.output else ""
        if done.timed_out:
            ending = f"Error: timed out after {timeout:g} s {TIMED_OUT}"
            if timeout < longest:
                ending += f" If it is only slow, `timeout` may be up to {longest:g}."
            return Output(printed + ending, is_error=True, timed_out=True)
        memory = "; the sandbox ran out of memory" if done.out_of_memory else ""
        return Output(f"{printed}[exit status {done.status}{memory}]", status=done.status)

    def _golden_files(self, context: ToolContext) -> dict[str, str]:
        """Return the by-products that the command names, or that are named as expected output."""
        files = Folder(context.checkout.root)
        paths = sorted(
            path for path in context.by_products if path in self.command or is_expected_output(path)
        )
        return {path: files.text(path, _LARGEST_GOLDEN_FILE) for path in paths[:_MOST_GOLDEN_FILES]}


class RunTests(Tool):
    """Run the maintainer's test commands on your working copy. Gives the counts and each failure's message,
    and marks those that failed before any change, once you have been told of them."""

    name = "run_tests"
    kind = "shell"

    tests: list[Short] = Field(
        default=[],
        max_length=200,
        description="Only these: files, or ids as this tool prints them. Leave it out to run everything.",
    )

    def run(self, context: ToolContext) -> Output:
        commands: Sequence[str] = context.settings.commands
        if not commands:
            raise ToolFault("No test command is set. Find the project's own, and run it with run_bash.")
        if self.tests:
            commands = [command for command in commands if not is_check(command)] or commands
        before = set(context.checkout.new_files())
        share = max(RESULT_LIMIT // len(commands) - 2 * _STATUS_ROOM, _STATUS_ROOM)
        outputs = [
            self._run_one(context, command, number, share) for number, command in enumerate(commands, 1)
        ]
        context.by_products.update(set(context.checkout.new_files()) - before)
        return _joined(commands, outputs)

    def _run_one(self, context: ToolContext, command: str, number: int, limit: int) -> Output:
        settings = context.settings
        run = run_live(
            context.sandbox,
            context.checkout,
            context.workspace,
            command,
            timeout=settings.test_timeout,
            report_globs=settings.test_report,
            tests=self.tests,
            known=context.known_tests(command),
        )
        context.tests_seen.setdefault(command, {}).update(run.cases or {})
        file = f"/tmp/test-output-{number}.txt"
        context.sandbox.run(f"mv -f {OUTPUT_FILE} {file}", settings.tool_timeout)
        lines = [describe_run(run, context.base_runs().get(command), limit)]
        if self.tests and not run.narrowed and not run.build_failed:
            lines.append("These tests could not be selected, so the whole command ran.")
        if run.status is None:
            ending = f"Error: timed out after {settings.test_timeout:g} s {TIMED_OUT}"
        else:
            ending = f"[exit status {run.status}]"
        text = "\n".join(filter(None, [*lines, ending, f"The whole output is in {file}."]))
        return Output(text, status=run.status, timed_out=run.status is None)


def _joined(commands: Sequence[str], outputs: Sequence[Output]) -> Output:
    """Return one result for several commands. Its status is the first that is not zero."""
    timed_out = any(output.timed_out for output in outputs)
    return Output(
        "\n\n".join(f"$ {command}\n{each.text}" for command, each in zip(commands, outputs, strict=True)),
        is_error=timed_out,
        status=None if timed_out else next((each.status for each in outputs if each.status), 0),
        timed_out=timed_out,
    )
