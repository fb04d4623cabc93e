"""Runs a tool call: validate its arguments, ask the call gate, log the decision, run the tool."""

import time

from bot.agent.conversation import ToolCall, ToolResult
from bot.agent.guides import paths_of
from bot.agent.shorten import shorten
from bot.agent.tools.tool import Output, Tool, ToolContext, failure
from bot.agent.tools.toolbox import InvalidCall, Toolbox
from bot.agent.working_copy import WorkingCopy
from bot.audit import events
from bot.context.run_context import RunContext
from bot.guard.calls import CallGate, refuse_schema
from bot.guard.rules import Decision, Rule
from bot.guard.secrets import Secrets
from bot.guard.untrusted import external_document, tool_result
from sandbox.box import FileFault
from sandbox.errors import SandboxDied


def presented(output: Output, secrets: Secrets) -> str:
    """Return the output as the model receives it: redacted, shortened and tagged."""
    text = shorten(secrets.redact(output.text))
    if output.source:
        text = external_document(output.source, None, text)
    return tool_result(text)


class Dispatcher:
    def __init__(self, context: RunContext, copy: WorkingCopy, toolbox: Toolbox, gate: CallGate) -> None:
        self._context = context
        self._copy = copy
        self._toolbox = toolbox
        self._gate = gate

    def dispatch(self, call: ToolCall) -> tuple[ToolResult, str]:
        """Return the call's result, and anything that the maintainer typed in answer to it."""
        started = time.monotonic()
        tool_context = self._copy.tool_context
        notebook = tool_context.notebook
        try:
            output = self._decide_and_run(call, tool_context)
        except SandboxDied as death:
            self._copy.revive(death)
            output = failure(
                f"The sandbox died and was started again. {death.what} The repository's files are kept; "
                "/tmp and background processes are gone. If it dies again the run ends."
            )
        result = ToolResult(call.id, presented(output, self._context.secrets), output.is_error)
        self._context.log.append(
            events.CallFinished(
                id=call.id,
                result=result.text,
                is_error=output.is_error,
                status=output.status,
                timed_out=output.timed_out,
                seconds=round(time.monotonic() - started, 4),
            )
        )
        if tool_context.notebook != notebook:
            self._context.log.append(tool_context.notebook)
        return result, output.maintainer

    def _decide_and_run(self, call: ToolCall, tool_context: ToolContext) -> Output:
        wait = self._context.switch.wait
        try:
            tool = self._toolbox.parse(call.name, call.arguments)
            decision = wait(lambda: self._judge(tool, tool_context))
        except InvalidCall as invalid:
            return self._refuse(call, refuse_schema(invalid.errors), invalid.errors)
        except SandboxDied as death:  # the call gate needs the sandbox to resolve a path
            self._record(call, Decision(False, Rule.SANDBOX_DIED, death.what), [])
            raise
        if not decision.allowed:
            return self._refuse(call, decision, [])
        self._record(call, decision, [])
        return wait(lambda: tool.perform(tool_context))

    def _judge(self, tool: Tool, tool_context: ToolContext) -> Decision:
        try:
            intent = tool.intent(tool_context)
        except FileFault as fault:
            raise InvalidCall([f"path: {fault}"]) from None
        decision = self._gate.judge(intent)
        if decision.allowed:
            tool_context.visited |= paths_of(intent, tool_context.workspace)
        return decision

    def _refuse(self, call: ToolCall, decision: Decision, errors: list[str]) -> Output:
        self._record(call, decision, errors)
        return failure(f"refused ({decision.rule}): {decision.reason}")

    def _record(self, call: ToolCall, decision: Decision, errors: list[str]) -> None:
        self._context.log.append(
            events.CallDecided(
                id=call.id,
                tool=call.name,
                arguments=call.arguments,
                errors=errors,
                allowed=decision.allowed,
                rule=decision.rule,
                reason=decision.reason,
                drift=decision.drift,
                asked=decision.asked,
                observed=list(decision.observed),
            )
        )
