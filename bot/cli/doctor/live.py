"""`glovebox doctor --live`: two small requests to the real model. Claude gets a run's prompt and tools."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing

from bot.agent import prompts
from bot.agent.conversation import Conversation, Reply, ToolResult
from bot.agent.faults import ContextOverflow
from bot.agent.history import THINKING
from bot.agent.model import Model
from bot.agent.tools.toolbox import InvalidCall, Toolbox
from bot.audit import events
from bot.cli.doctor import limits
from bot.cli.doctor.findings import Finding, of_problem
from bot.context.run_context import RunContext
from bot.guard.untrusted import external_document, tool_result, user_input
from bot.outcome import RunEnded
from bot.settings import Settings
from sandbox.errors import Problem

# The sum gives a model that thinks only when it needs to a reason to think.
_TASK = (
    "This is a check of the connection. Work out the sum of the primes between 20 and 50, and call "
    "read_file once, on the file `SUM.txt` with that sum for SUM. Then reply with the word that it holds."
)
# Some models cache nothing under 4,096 tokens.
_FILLER = "\n".join(f"Line {number} makes this prompt long enough to be cached." for number in range(200))
# Another model may be on a laptop, which reads a run's prompt for minutes and can ramble as long.
_SHORT_SYSTEM, _SHORT_TASK, _SHORT_TOKENS = "You read files with a tool.", "Read word.txt", 300
_GATEWAY = "If a gateway is in use, have it pass on"


def check_live(context: RunContext) -> Iterator[Finding]:
    """Yield what each step showed, and then the cost. No tool runs, and no repository file is sent."""
    seen: list[events.Event] = []
    replies: list[Reply] = []

    def record(event: events.Event) -> None:
        seen.append(event)
        if isinstance(event, events.ModelWriting):
            print(event, file=sys.stderr)

    try:
        max_tokens = None if _is_claude(context.settings) else _SHORT_TOKENS
        with closing(Model(context.settings, context.environ, record, max_tokens)) as model:
            yield from (Finding("model", "note", f"Model: {text}") for text in _notes(seen))
            yield from _converse(model, context, seen, replies)
    except Problem as problem:
        yield of_problem(problem, "model")
    except ContextOverflow as overflow:
        fix = "Give the server a context of 32,000 tokens or more."
        yield Finding("model", "FAIL", f"Model: the prompt does not fit its context ({overflow}).", fix)
    except RunEnded as ended:
        yield limits.ended(ended, context.settings)
    failed_tries = [event for event in seen if isinstance(event, events.ModelRetried)]
    if replies and failed_tries:
        yield Finding("model", "note", f"Model: a request had to be sent again ({failed_tries[0].cause}).")
    cost = sum(reply.cost_usd for reply in replies) + sum(each.cost_usd for each in failed_tries)
    yield Finding("live-cost", "ok", f"Cost of the live check: ${cost:.4f}.", data={"usd": round(cost, 6)})


def _converse(
    model: Model, context: RunContext, seen: Sequence[events.Event], replies: list[Reply]
) -> Iterator[Finding]:
    settings, switch = context.settings, context.switch
    read_only = settings.permission_mode == "read-only"
    toolbox = Toolbox(read_only=read_only, web=bool(settings.web_domains))
    if _is_claude(settings):
        conversation = Conversation(model, prompts.system_prompt(read_only), toolbox.specs())
        conversation.tell(f"{external_document('filler', None, _FILLER)}\n\n{user_input(_TASK)}")
    else:
        conversation = Conversation(
            model, _SHORT_SYSTEM, [each for each in toolbox.specs() if each.name == "read_file"]
        )
        conversation.tell(_SHORT_TASK)

    def ask() -> Reply:
        replies.append(switch.wait(lambda: conversation.reply(switch.seconds_left)))
        return replies[-1]

    first = ask()
    yield Finding(
        "model", "ok", f"Model: {settings.provider} took the credentials, and {first.model} answered."
    )
    yield (tools := _tools(first, toolbox))
    if tools.mark != "ok":
        return
    conversation.answer([ToolResult(call.id, tool_result("1\tready")) for call in first.calls])
    earlier = len(seen)
    second = ask()
    yield _thinking(first, _notes(seen[earlier:]))
    if _is_claude(settings):
        yield _cache(second)


def _is_claude(settings: Settings) -> bool:
    return any(name in settings.model.lower() for name in ("claude", "anthropic", "arn:aws"))


def _notes(seen: Sequence[events.Event]) -> list[str]:
    return [event.text for event in seen if isinstance(event, events.Noted)]


def _tools(reply: Reply, toolbox: Toolbox) -> Finding:
    fix = f"Set `model` to one that can call tools. {_GATEWAY} `tools` and `tool_use` blocks."
    if reply.stop_reason == "max_tokens":
        text = (
            f"Tool call: the reply was cut at {reply.usage.output_tokens:,} tokens, before it had made one."
        )
        return Finding("live-tools", "note", text, "A model that thinks first may still make one in a run.")
    if not reply.calls:
        text = f"Tool call: the model was asked for one, and made none (it ended with {reply.stop_reason})."
        return Finding("live-tools", "FAIL", text, fix)
    try:
        for call in reply.calls:
            toolbox.parse(call.name, call.arguments)
    except InvalidCall as invalid:
        return Finding("live-tools", "FAIL", f"Tool call: it was not valid ({invalid}).", fix)
    return Finding("live-tools", "ok", f"Tool call: {reply.calls[0].name}, with valid arguments.")


def _thinking(first: Reply, refusals: Sequence[str]) -> Finding:
    if refusals:
        fix = f"{_GATEWAY} thinking blocks and their signatures unchanged, always to the same organization."
        return Finding("live-thinking", "FAIL", f"Thinking: its return failed. {refusals[0]}", fix)
    if any(block["type"] in THINKING for block in first.content):
        return Finding("live-thinking", "ok", "Thinking: a signed block was sent back, and accepted.")
    text = "Thinking: the reply had no thinking block, so its return was not checked."
    return Finding(
        "live-thinking", "note", text, "If this model can think, check again with `--effort high`."
    )


def _cache(second: Reply) -> Finding:
    if read := second.usage.cache_read_tokens:
        return Finding("live-cache", "ok", f"Cache: the second request read {read:,} tokens from it.")
    missed = "Cache: the second request read nothing from it"
    if not second.cost_usd:
        return Finding("live-cache", "note", f"{missed}. At this `price` that costs only time.")
    fix = f"{_GATEWAY} `cache_control` and `usage`. For a model that is free, set `price` to 0,0."
    return Finding("live-cache", "FAIL", f"{missed}, so a run would cost several times as much.", fix)
