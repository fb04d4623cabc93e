"""Which tools a run has, and the check of a call against its schema."""

from collections.abc import Sequence

from pydantic import JsonValue, ValidationError

from bot.agent.conversation import ToolSpec
from bot.agent.tools.editing import EditFile, WriteFile
from bot.agent.tools.harness import AskQuestion, Scratchpad, Todo, WebFetch
from bot.agent.tools.reading import GlobFiles, Grep, ReadFile
from bot.agent.tools.shell import RunBash, RunTests
from bot.agent.tools.tool import Tool

IN_SANDBOX = (ReadFile, GlobFiles, Grep, WriteFile, EditFile, RunBash, RunTests)
_IN_HARNESS = (WebFetch, Todo, Scratchpad, AskQuestion)
# Logged with each attempt. If the same call would leave other files, raise it and tell `bot.replay.releases`.
TOOLS_VERSION = 2


class InvalidCall(Exception):
    def __init__(self, errors: Sequence[str]) -> None:
        super().__init__("; ".join(errors))
        self.errors = list(errors)


class Toolbox:
    def __init__(self, *, read_only: bool = False, web: bool = False) -> None:
        offered = {"edit": not read_only, "web": web}
        every: tuple[type[Tool], ...] = (*IN_SANDBOX, *_IN_HARNESS)
        self._tools = {tool.name: tool for tool in every if offered.get(tool.kind, True)}

    def specs(self) -> list[ToolSpec]:
        return [tool.spec() for tool in self._tools.values()]

    def parse(self, name: str, arguments: JsonValue) -> Tool:
        """Return the validated call, or raise `InvalidCall` with all of its errors."""
        if name not in self._tools:
            raise InvalidCall([f"there is no tool {name!r}; the tools are {', '.join(self._tools)}"])
        try:
            return self._tools[name].model_validate(arguments)
        except ValidationError as error:
            faults = [(".".join(map(str, each["loc"])) or "input", each["msg"]) for each in error.errors()]
            raise InvalidCall([f"{at}: {why.removeprefix('Value error, ')}" for at, why in faults]) from None
