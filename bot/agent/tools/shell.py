"""Tools that run commands, inside the sandbox."""

from typing import Annotated

from bot.agent.shorten import RESULT_LIMIT
from bot.agent.tools.tool import KB, TIMED_OUT, Argument, Output, Tool, ToolContext, ToolFault, at_most
from bot.guard.calls import Intent

_STATUS_ROOM = 300


def _run(context: ToolContext, command: str, timeout: float, limit: int) -> Output:
    done = context.sandbox.run(command, timeout, limit - _STATUS_ROOM)
    printed = done.output.removesuffix("\n") + "\n" if done.output else ""
    if done.timed_out:
        ending = f"Error: timed out after {timeout:g} s {TIMED_OUT}"
        return Output(printed + ending, is_error=True, timed_out=True)
    memory = "; the sandbox ran out of memory" if done.out_of_memory else ""
    return Output(f"{printed}[exit status {done.status}{memory}]", status=done.status)


class RunBash(Tool):
    """Run a command in a fresh shell at the repository's root, with no network and no input.
    Gives stdout and stderr together, and the exit status. `cd` and variables do not carry over."""

    name = "run_bash"
    kind = "shell"

    command: Annotated[Argument, at_most(4 * KB, "; put a longer script in a file with write_file")]

    def intent(self, context: ToolContext) -> Intent:
        return Intent(self.name, self.kind, command=self.command)

    def run(self, context: ToolContext) -> Output:
        return _run(context, self.command, context.settings.tool_timeout, RESULT_LIMIT)


class RunTests(Tool):
    """Run the maintainer's test commands on your working copy, with a longer time limit than run_bash."""

    name = "run_tests"
    kind = "shell"

    def run(self, context: ToolContext) -> Output:
        commands = context.settings.test_command
        if not commands:
            raise ToolFault("No test command is set. Find the project's own, and run it with run_bash.")
        before = set(context.checkout.new_files())
        share = max(RESULT_LIMIT // len(commands), 2 * _STATUS_ROOM)
        outputs = [_run(context, command, context.settings.test_timeout, share) for command in commands]
        context.by_products.update(set(context.checkout.new_files()) - before)
        timed_out = any(output.timed_out for output in outputs)
        return Output(
            "\n\n".join(f"$ {command}\n{each.text}" for command, each in zip(commands, outputs, strict=True)),
            is_error=timed_out,
            status=None if timed_out else next((each.status for each in outputs if each.status), 0),
            timed_out=timed_out,
        )
