"""Replaces the model in a replay: makes the recorded calls through the same gate and tools."""

import re
import shlex

from pydantic import JsonValue

from bot.agent.calls import Dispatcher
from bot.agent.conversation import ToolCall
from bot.agent.tools.toolbox import IN_SANDBOX, Toolbox
from bot.agent.working_copy import WorkingCopy
from bot.context.run_context import RunContext
from bot.guard.calls import CallGate
from bot.outcome import RunEnded
from bot.replay.segments import Call, Segment

_ALIAS = "/tmp/workspace"


def repeated(call: Call) -> bool:
    """Return whether a replay repeats the call. It repeats only finished calls that ran in the sandbox."""
    return call.finished is not None and any(call.decided.tool == tool.name for tool in IN_SANDBOX)


class ReplayAgent:
    def __init__(self, segment: Segment, context: RunContext, copy: WorkingCopy) -> None:
        self._segment = segment
        self._context = context
        self._copy = copy
        self.attempts_left = list(segment.attempts)
        # The calls were allowed once, so whatever a person had to confirm has been confirmed.
        gate = CallGate(context.settings, copy.workspace.path, "", lambda _question: True)
        self._dispatcher = Dispatcher(context, copy, Toolbox(read_only=copy.read_only), gate)

    @property
    def spent(self) -> bool:
        return not self.attempts_left

    def work(self, feedback: str | None) -> str:
        calls = self.attempts_left.pop(0) if self.attempts_left else []
        for call in filter(repeated, calls):
            arguments = self._moved(call.decided.arguments)
            self._dispatcher.dispatch(ToolCall(str(call.seq), call.decided.tool, arguments))
        if self.spent and (ending := self._segment.cut_short):
            # Use the recorded by-products: they depended on whether the base's tests had finished.
            for _, patch in self._segment.patches[-1:]:
                self._copy.tool_context.by_products.update(patch.left_out)
                self._copy.tool_context.written.update(file.path for file in patch.files)
            raise RunEnded(ending.outcome, ending.reason)
        return ""

    def _moved(self, arguments: JsonValue) -> JsonValue:
        """Replace the recorded workspace path with ours. A bundle must not choose mount points."""
        there, here = self._segment.opened.workspace, self._copy.workspace.path
        if there == here or not isinstance(arguments, dict):
            return arguments
        mention = re.compile(rf"(?<![\w./-]){re.escape(there)}(?![\w.-])")
        moved = dict(arguments)
        if isinstance(path := moved.get("path"), str):
            moved["path"] = mention.sub(lambda _: here, path)
        if isinstance(command := moved.get("command"), str) and mention.search(command):
            word = self._shell_word(here)
            moved["command"] = mention.sub(lambda _: word, command)
        return moved

    def _shell_word(self, path: str) -> str:
        """Return a path to the workspace that needs no shell quoting, making a link if necessary."""
        if shlex.quote(path) == path:
            return path
        link, timeout = shlex.join(["ln", "-sfn", path, _ALIAS]), self._context.settings.tool_timeout
        self._context.switch.wait(lambda: self._copy.tool_context.sandbox.run(link, timeout))
        return _ALIAS
