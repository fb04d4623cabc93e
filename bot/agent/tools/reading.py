"""Tools that read and search, inside the sandbox."""

from typing import Annotated

from pydantic import AfterValidator, Field

from bot.agent.shorten import RESULT_LIMIT
from bot.agent.tools.tool import Output, Short, Tool, ToolContext, ToolFault
from bot.guard.calls import Intent
from sandbox.worker.files import readable


def _relative(pattern: str) -> str:
    if pattern.startswith(("/", "~")) or ".." in pattern.split("/"):
        raise ValueError("must be relative to the repository, with no `..`")
    return pattern


Glob = Annotated[Short, AfterValidator(_relative)]


def _outside(context: ToolContext, path: str) -> str | None:
    resolved = context.sandbox.locate(path).path
    return resolved if context.relative(resolved) is None else None


class ReadFile(Tool):
    """Read a text file. Each line comes with its number and a tab, which are not part of the file."""

    name = "read_file"
    kind = "read"

    path: Short = Field(description="Relative to the repository, or absolute.")
    offset: int = Field(default=1, ge=1, le=1_000_000, description="The first line to read.")
    limit: int = Field(default=2_000, ge=1, le=2_000, description="How many lines.")

    def intent(self, context: ToolContext) -> Intent:
        return Intent(self.name, self.kind, path=context.sandbox.locate(self.path).path)

    def run(self, context: ToolContext) -> Output:
        lines, more = context.sandbox.read_lines(self.path, self.offset, self.limit)
        if not lines and self.offset == 1:
            return Output("The file is empty.")
        if not lines:
            return Output("The file ends before that line.")
        if any(b"\0" in line for line in lines):
            raise ToolFault(f"{self.path} is not a text file. Look at it with run_bash.")
        shown: list[str] = []
        room = RESULT_LIMIT - 100
        for number, line in enumerate(lines, self.offset):
            text = readable(line.removesuffix(b"\n").removesuffix(b"\r"))
            numbered = f"{number}\t{text}"
            room -= len(numbered) + 1
            if room < 0 and shown:
                break
            shown.append(numbered)
        if more or len(shown) < len(lines):
            shown.append(f"[More follows: read on with offset={self.offset + len(shown)}.]")
        return Output("\n".join(shown), source=_outside(context, self.path))


class GlobFiles(Tool):
    """List the repository's files that match a glob, such as `src/**/*.py`. Ignored files are skipped."""

    name = "glob_files"
    kind = "read"

    pattern: Glob

    def run(self, context: ToolContext) -> Output:
        return Output(context.sandbox.glob(self.pattern, context.settings.tool_timeout) or "No file matches.")


class Grep(Tool):
    """Search files for a regular expression; gives `path:line:text`. Ignored files are skipped."""

    name = "grep"
    kind = "read"

    pattern: Short
    path: Short = Field(default=".", description="A file or folder to search.")
    include: Glob | None = Field(default=None, description="Only files that match this glob, such as `*.py`.")
    context: int = Field(default=0, ge=0, le=500, description="Lines to show before and after each match.")

    def intent(self, context: ToolContext) -> Intent:
        return Intent(self.name, self.kind, path=context.sandbox.locate(self.path).path)

    def run(self, context: ToolContext) -> Output:
        timeout = context.settings.tool_timeout
        found = context.sandbox.grep(self.pattern, self.path, self.include, timeout, self.context)
        return Output(found, source=_outside(context, self.path)) if found else Output("No line matches.")
