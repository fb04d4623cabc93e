"""A conversation with the model, which stays valid for the API whatever a reply looks like."""

import base64
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import JsonValue

from bot.agent.faults import ContextOverflow, Rejected, TooLarge
from bot.agent.history import (
    BREAKPOINT,
    HOUR_BREAKPOINT,
    THINKING,
    History,
    encode,
    estimate_tokens,
    most_tokens,
)
from bot.agent.model import Answer, Model, Prompt
from bot.agent.prices import prompt_tokens
from bot.agent.stream import Block, Draft
from bot.audit.events import Noted, Usage
from bot.job import Image

Stop = Literal["done", "calls", "continue", "refused"]

_INTERRUPTED = "Your reply was interrupted, and no tool call in it was run. Go on."
_TOO_LONG = (
    "Your reply reached the output limit and was cut off. No tool call in it was run. "
    "Go on in smaller steps; write a large file in several parts."
)


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: JsonValue


@dataclass(frozen=True)
class ToolResult:
    id: str
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[ToolCall, ...]
    stop: Stop
    detail: str  # for "continue", what to tell the model; for "refused", why
    content: list[dict[str, Any]]
    stop_reason: str
    model: str
    usage: Usage
    cost_usd: float
    context_tokens: int
    seconds: float


class Conversation:
    def __init__(self, model: Model, system: str, tools: Sequence[ToolSpec]) -> None:
        request: dict[str, object] = {"model": model.settings.model, "stream": True}
        if tools:
            request["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
                for tool in tools
            ]
        if model.settings.effort:
            request["output_config"] = {"effort": model.settings.effort}
        self._model = model
        self._settings = encode(request).removesuffix(b"}")
        self._system: Block = {"type": "text", "text": system}
        self._marker = BREAKPOINT
        self._hour_refused = False
        self._history = History()
        self._estimate = estimate_tokens({**request, **self._system})
        self._most = most_tokens({**request, **self._system})

    @property
    def prompt(self) -> Prompt:
        return Prompt(self._estimate, self._most, hour_cache=self._marker is HOUR_BREAKPOINT)

    def cache_for_an_hour(self) -> None:
        """Use the one-hour cache from the next request on, unless the provider has refused it."""
        if not self._hour_refused:
            self._marker = HOUR_BREAKPOINT

    def tell(self, text: str, images: Sequence[Image] = ()) -> None:
        if text.strip():
            self._add({"type": "text", "text": text})
        for image in images:
            data = base64.b64encode(image.data).decode()
            self._add(
                {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": data}}
            )

    def answer(self, results: Sequence[ToolResult]) -> None:
        for result in results:
            text = result.text if result.text.strip() else "(no output)"
            block: Block = {"type": "tool_result", "tool_use_id": result.id, "content": text}
            if result.is_error:
                block["is_error"] = True
            self._add(block)
        self._history.unanswered.sort(key=lambda block: block["type"] != "tool_result")  # results go first

    def reply(self, seconds_left: float, dollars_left: Callable[[], float] = lambda: math.inf) -> Reply:
        started = time.monotonic()
        if not self._history.unanswered:
            self.tell("Go on.")  # a request may not end with the model's own message
        answer = self._ask(started + seconds_left, dollars_left)
        draft = answer.draft
        if draft.stop_reason == "model_context_window_exceeded":
            raise ContextOverflow("The reply filled the context window.", answer.cost_usd)
        stop, detail = _classify_stop(draft)
        usable = stop != "refused" and draft.stop_reason != "schema_enforcement_failed"
        if usable and (kept := _resendable(draft.content)):
            self._history.settle(kept)
        context = prompt_tokens(answer.usage) + answer.usage.output_tokens
        self._estimate = self._most = context
        calls = (block for block in draft.content if block["type"] == "tool_use")
        return Reply(
            text="\n\n".join(block["text"] for block in draft.content if _has_text(block)),
            calls=tuple(ToolCall(call["id"], call["name"], call["input"]) for call in calls),
            stop=stop,
            detail=detail,
            content=draft.content,
            stop_reason=draft.stop_reason,
            model=draft.model or self._model.settings.model,
            usage=answer.usage,
            cost_usd=answer.cost_usd,
            context_tokens=context,
            seconds=time.monotonic() - started,
        )

    def _add(self, block: Block) -> None:
        self._history.unanswered.append(block)
        self._estimate += estimate_tokens(block)
        self._most += most_tokens(block)

    def _body(self, max_tokens: int) -> bytes:
        system = encode(self._system | self._marker)
        messages = b",".join(self._history.encoded(self._marker))
        return b'%s,"max_tokens":%d,"system":[%s],"messages":[%s]}' % (
            self._settings,
            max_tokens,
            system,
            messages,
        )

    def _ask(self, deadline: float, dollars_left: Callable[[], float]) -> Answer:
        while True:  # each pass drops something from the request, so there are at most four
            try:
                return self._model.ask(self._body, self.prompt, deadline, dollars_left)
            except Rejected as refusal:
                self._drop_rejected_content(refusal)

    def _drop_rejected_content(self, refusal: Rejected) -> None:
        about_thinking = any(word in refusal.what for word in ("thinking", "different conversation"))
        if self._marker is HOUR_BREAKPOINT and "ttl" in refusal.what:
            self._marker, self._hour_refused = BREAKPOINT, True
            dropped = "the one-hour cache"
        elif about_thinking and self._history.drop_thinking():
            dropped = "the model's earlier thinking"
        elif self._history.drop_images():
            dropped = "the images"
        elif isinstance(refusal, TooLarge):
            raise ContextOverflow(refusal.what)
        else:
            raise refusal
        self._model.record(Noted(text=f"{refusal.what} It was sent again without {dropped}."))


def _classify_stop(draft: Draft) -> tuple[Stop, str]:
    match draft.stop_reason:
        case "tool_use":
            return "calls", ""
        case "end_turn" | "stop_sequence" if not draft.began_a_call:
            return "done", ""
        case "refusal":
            if category := draft.stop_details.get("category"):
                return "refused", f"The model declined to go on (category: {category})."
            return "refused", "The model declined to go on."
        case "max_tokens":
            return "continue", _TOO_LONG
    return "continue", _INTERRUPTED  # pause_turn, schema_enforcement_failed, and whatever is added later


def _has_text(block: Block) -> bool:
    return block["type"] == "text" and bool(str(block.get("text") or "").strip())


def _resendable(content: list[Block]) -> list[Block]:
    """Return the content without the blocks that the API rejects: empty text and trailing thinking."""
    kept = [block for block in content if block["type"] != "text" or _has_text(block)]
    while kept and kept[-1]["type"] in THINKING:
        kept.pop()
    return [_with_object_input(block) for block in kept]


def _with_object_input(block: Block) -> Block:
    if block["type"] == "tool_use" and not isinstance(block["input"], dict):
        return block | {"input": {}}
    return block
