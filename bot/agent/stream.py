"""Assembles a reply from its stream of events.

The SDK's own accumulator treats a stream that ended early, or a truncated call, as complete. It also
parses a call's arguments again at every piece, which is quadratic in the size of a written file.
"""

import json
from collections import defaultdict
from typing import Any

from bot.agent.prices import US_ONLY_FACTOR
from bot.audit.events import Usage

Block = dict[str, Any]

# Fewer than in most code or prose, so that an estimate is too high rather than too low.
BYTES_PER_TOKEN = 3

# A kind of delta: the field that carries its piece, which is also the block's field that it extends.
_PIECES = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class BrokenReply(Exception):
    """The stream was not a whole reply. None of it may be used."""


class Draft:
    def __init__(self) -> None:
        self.begun = False
        self.model = ""
        self.stop_reason = ""
        self.stop_details: dict[str, Any] = {}
        self.content: list[Block] = []
        self._blocks: dict[int, Block] = {}
        self._pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
        self._usage: dict[str, Any] = {}
        self.characters = 0

    def add(self, event: dict[str, Any]) -> None:
        self.begun = True
        match event["type"]:
            case "message_start":
                self.model = str(event["message"].get("model") or "")
                self._count(event["message"].get("usage"))
                self._usage.pop("output_tokens", None)  # a placeholder until the end
            case "content_block_start":
                self._blocks[event["index"]] = dict(event["content_block"])
            case "content_block_delta" if field := _PIECES.get(event["delta"]["type"]):
                self._pieces[event["index"], field].append(event["delta"][field])
                self.characters += len(event["delta"][field])
            case "message_delta":
                self.stop_reason = str(event["delta"].get("stop_reason") or self.stop_reason)
                self.stop_details = dict(event["delta"].get("stop_details") or {})
                self._count(event.get("usage"))

    def finish(self) -> None:
        """Set `content`. It has calls only if the reply stopped in order to make them."""
        if not self.stop_reason:
            raise BrokenReply("the reply ended early")
        for (index, field), pieces in self._pieces.items():
            self._blocks[index][field] = (self._blocks[index].get(field) or "") + "".join(pieces)
        content = list(self._blocks.values())
        calls = [block for block in content if block["type"] == "tool_use"]
        if self.stop_reason == "tool_use":
            _complete(calls)
        elif calls:
            content = content[: content.index(calls[0])]
        # JSON can spell half a surrogate pair, which nothing downstream could encode.
        text = json.dumps(content, ensure_ascii=False, allow_nan=False)
        self.content = json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))

    @property
    def began_a_call(self) -> bool:
        return any(block["type"] == "tool_use" for block in self._blocks.values())

    @property
    def surcharge(self) -> float:
        return US_ONLY_FACTOR if self._usage.get("inference_geo") == "us" else 1

    def usage(self, prompt_estimate: int, max_tokens: int, least_output: int = 0) -> Usage:
        """Return the server's token counts, with estimates for any that are missing."""
        names = ("input", "cache_creation_input", "cache_read_input", "output")
        fresh, written, read, output = map(self._tokens, names)
        prompt_known = bool(fresh + written + read)
        output_estimate = max(self.characters // BYTES_PER_TOKEN + 1, least_output)
        return Usage(
            input_tokens=fresh if prompt_known else prompt_estimate,
            output_tokens=output or min(output_estimate, max_tokens),
            cache_write_tokens=written,
            cache_read_tokens=read,
            estimated=not (prompt_known and output),
            hour_cache_write_tokens=self._written_for_an_hour(),
        )

    def _written_for_an_hour(self) -> int:
        match self._usage:
            case {"cache_creation": {"ephemeral_1h_input_tokens": int(count)}}:
                return max(count, 0)
        return 0

    def _tokens(self, name: str) -> int:
        count = self._usage.get(f"{name}_tokens")
        return max(count, 0) if isinstance(count, int) else 0

    def _count(self, usage: dict[str, Any] | None) -> None:
        # Running totals: each replaces the last, unless it is missing or zero.
        self._usage |= {name: count for name, count in (usage or {}).items() if count}


def _complete(calls: list[Block]) -> None:
    if not calls or len({call["id"] for call in calls}) < len(calls):
        raise BrokenReply("the reply's tool calls were missing or shared an id")
    for call in calls:
        if not (isinstance(call["id"], str) and isinstance(call["name"], str)):
            raise BrokenReply("a tool call had no id or no name")
        arguments = call.pop("partial_json", "")
        try:
            call["input"] = json.loads(arguments) if arguments.strip() else call.get("input", {})
        except ValueError:
            raise BrokenReply("a tool call's arguments were not JSON") from None
