"""What the Messages API refuses with a 400, and how it signs thinking and counts its cache."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass

_FIELDS = {
    "request": {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "stream", "thinking"}
    | {"output_config", "cache_control", "metadata", "stop_sequences", "service_tier"},
    "message": {"role", "content"},
    "tool": {"name", "description", "input_schema", "strict", "cache_control", "type"},
    "text": {"type", "text", "cache_control", "citations"},
    "image": {"type", "source", "cache_control"},
    "tool_use": {"type", "id", "name", "input", "caller", "cache_control"},
    "tool_result": {"type", "tool_use_id", "content", "is_error", "cache_control"},
    "thinking": {"type", "thinking", "signature"},
    "redacted_thinking": {"type", "data"},
}
_ALLOWED = {
    "system": {"text"},
    "user": {"text", "image", "tool_result"},
    "assistant": {"text", "tool_use", "thinking", "redacted_thinking"},
    "result": {"text", "image"},
}
_MAGIC = {"image/png": b"\x89PNG", "image/jpeg": b"\xff\xd8", "image/gif": b"GIF8", "image/webp": b"RIFF"}
_NOT_STRICT = {"oneOf", "not", "minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"}
THINKING = ("thinking", "redacted_thinking")
CACHE_MINIMUM = 512
LOOK_BACK = 20


class BrokenRule(Exception):
    pass


def require(holds, message):
    if not holds:
        raise BrokenRule(message)


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def turns(request):
    """(role, blocks), with adjacent messages of one role merged."""
    merged = []
    for message in request["messages"]:
        if not merged or merged[-1][0] != message["role"]:
            merged.append((message["role"], []))
        merged[-1][1].extend(blocks_of(message["content"]))
    return merged


def check(request):
    _known(request, "request")
    most = 64_000 if "-4-5" in request["model"] else 128_000
    require(0 < request["max_tokens"] <= most, f"max_tokens: out of range, {most} is this model's maximum")
    require(request.get("thinking", {}).get("type", "adaptive") == "adaptive", "thinking.type: not supported")
    require(
        request.get("tool_choice", {}).get("type", "auto") in ("auto", "none"),
        "tool_choice: cannot be forced",
    )
    if effort := request.get("output_config", {}).get("effort"):
        known = effort in ("low", "medium", "high", "xhigh", "max") and "haiku-4-5" not in request["model"]
        require(known, "This model does not support the effort parameter.")
    _check_tools(request.get("tools", []))
    for block in blocks_of(request.get("system", [])):
        _check_block(block, "system")
    require(request["messages"], "messages: at least one message is required")
    for message in request["messages"]:
        _known(message, "message")
        require(message["role"] in ("user", "assistant"), "messages: unexpected role")
        require(message["content"], "messages: must have non-empty content")
        for block in blocks_of(message["content"]):
            _check_block(block, message["role"])
    _check_order(turns(request))


def _known(value, kind):
    for name, field in value.items():
        require(name in _FIELDS[kind] and field is not None, f"{kind}.{name}: Extra inputs are not permitted")


def _check_tools(tools):
    require(len({tool["name"] for tool in tools}) == len(tools), "tools: Tool names must be unique")
    for tool in tools:
        _known(tool, "tool")
        schema = tool["input_schema"]
        require(re.fullmatch(r"[\w-]{1,64}", tool["name"], re.ASCII), "tools.name: should match pattern")
        require(schema.get("type") == "object", "input_schema.type: should be 'object'")
        require(not {"oneOf", "anyOf", "allOf"} & schema.keys(), "input_schema: no union at the top level")
        if tool.get("strict"):
            _check_strict(schema)


def _check_strict(schema):
    require(not _NOT_STRICT & schema.keys(), "input_schema: keyword not supported with strict")
    if schema.get("type") == "object":
        require(
            schema.get("additionalProperties") is False, "input_schema: additionalProperties must be false"
        )
    inner = [
        *schema.get("properties", {}).values(),
        *schema.get("$defs", {}).values(),
        *schema.get("anyOf", []),
    ]
    for part in [*inner, *([schema["items"]] if "items" in schema else [])]:
        _check_strict(part)


def _check_block(block, place):
    require(block["type"] in _ALLOWED[place], f"{block['type']} blocks are not allowed in {place} content")
    _known(block, block["type"])
    match block["type"]:
        case "text":
            require(block["text"].strip(), "text content blocks must be non-empty")
        case "tool_use":
            require(isinstance(block["input"], dict), "tool_use.input: Input should be a valid dictionary")
        case "image":
            data, magic = block["source"]["data"], _MAGIC.get(block["source"]["media_type"])
            require(len(data) <= 5 * 1024**2, "image exceeds 5 MB maximum")
            require(magic and base64.b64decode(data[:16]).startswith(magic), "Could not process image")
        case "tool_result":
            inner = blocks_of(block.get("content") or [])
            if block.get("is_error"):
                only_text = inner and all(part["type"] == "text" for part in inner)
                require(only_text, "tool_result: content must be non-empty text if is_error is true")
            for part in inner:
                require(
                    "cache_control" not in part, "cache_control is not allowed within tool_result.content"
                )
                _check_block(part, "result")


def _check_order(merged):
    require(merged[0][0] == "user", "messages: the first must be the user's")
    require(merged[-1][0] == "user", "This model does not support assistant message prefill")
    seen, waiting = set(), []
    for role, blocks in merged:
        if role == "assistant":
            require(
                blocks[-1]["type"] not in THINKING,
                "The final block of an assistant message cannot be thinking",
            )
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            require(
                len(seen) + len(waiting) == len(seen := seen | set(waiting)), "tool_use ids must be unique"
            )
            continue
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(set(answered) <= set(waiting), "unexpected tool_use_id found in tool_result blocks")
        require(
            sorted(answered) == sorted(waiting), "each tool_use must have one tool_result in the next message"
        )
        first = all(block["type"] == "tool_result" for block in blocks[: len(answered)])
        require(first, "tool_result blocks must come first")


def _canonical(block):
    return json.dumps(
        {name: value for name, value in block.items() if name != "cache_control"}, sort_keys=True
    )


def _digest(*parts):
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def tokens(block):
    return 1600 if block.get("type") == "image" else len(_canonical(block)) // 4 + 1


class Signer:
    """A signature covers the system prompt, the tools in any order, and every earlier block.

    Earlier thinking may be removed from the front, so it counts only as a link to the block just before.
    """

    def __init__(self, request):
        tools = sorted(_canonical(tool) for tool in request.get("tools", []))
        self._context = _digest(*tools, *map(_canonical, blocks_of(request.get("system", []))))
        self._previous = None
        for role, blocks in turns(request):
            for block in blocks:
                if block["type"] in THINKING:
                    self._verify(block)
                self.add(role, block)

    def add(self, role, block):
        if block["type"] in THINKING:
            self._previous = block.get("signature", block.get("data")).partition(".")[0]
        else:
            self._context = _digest(self._context, role, _canonical(block))

    def sign(self, block):
        field = "signature" if block["type"] == "thinking" else "data"
        return block | {field: f"{self._own(block)}.{self._previous}"}

    def _own(self, block):
        return _digest(self._context, block.get("thinking", ""))[:32]

    def _verify(self, block):
        own, _, previous = block.get("signature", block.get("data", "")).partition(".")
        require(
            own == self._own(block) and self._previous in (None, previous),
            "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
        )


@dataclass(frozen=True)
class _Prefix:
    digest: str
    tokens: int
    marker: dict | None

    @property
    def minutes(self):
        return 60 if self.marker.get("ttl") == "1h" else 5


def _by_life(written, for_an_hour):
    return {"ephemeral_5m_input_tokens": written - for_an_hour, "ephemeral_1h_input_tokens": for_an_hour}


class Cache:
    """Prefixes over tools, system and messages: written at breakpoints, found within 20 blocks of one."""

    def __init__(self):
        self._entries = {}  # the minutes that each has left

    def wait(self, minutes):
        self._entries = {digest: left - minutes for digest, left in self._entries.items() if left > minutes}

    def expire(self):
        self._entries.clear()

    def count(self, request):
        prefixes = list(self._prefixes(request))
        markers = {at: prefix.marker for at, prefix in enumerate(prefixes) if prefix.marker}
        if "cache_control" in request:
            markers.setdefault(len(prefixes) - 1, request["cache_control"])
        require(len(markers) <= 4, "A maximum of 4 blocks with cache_control may be provided")
        lives = [marker.get("ttl", "5m") for marker in markers.values()]
        require(set(lives) <= {"5m", "1h"}, "cache_control.ttl: Input should be '5m' or '1h'")
        require(lives == sorted(lives), "a ttl='1h' cache_control block must not come after a ttl='5m' one")
        in_reach = [prefix for at in markers for prefix in prefixes[max(0, at - LOOK_BACK + 1) : at + 1]]
        read = max((prefix.tokens for prefix in in_reach if prefix.digest in self._entries), default=0)
        stored = [prefixes[at] for at in markers if prefixes[at].tokens >= CACHE_MINIMUM]
        self._entries.update({prefix.digest: prefix.minutes for prefix in stored})
        for_an_hour = max([read, *(prefix.tokens for prefix in stored if prefix.minutes == 60)]) - read
        cached = max([read, *(prefix.tokens for prefix in stored)])
        return {
            "input_tokens": prefixes[-1].tokens - cached,
            "cache_creation_input_tokens": cached - read,
            "cache_read_input_tokens": read,
        } | ({"cache_creation": _by_life(cached - read, for_an_hour)} if for_an_hour else {})

    @staticmethod
    def _prefixes(request):
        # These settings invalidate the messages, and leave the tools and the system prompt cached.
        settings = json.dumps([request.get(name) for name in ("tool_choice", "thinking", "output_config")])
        parts = [("tool", request.get("tools", [])), ("system", blocks_of(request.get("system", [])))]
        digest, total = request["model"], 0
        for place, blocks in [*parts, *((role + settings, blocks) for role, blocks in turns(request))]:
            for block in blocks:
                digest, total = _digest(digest, place, _canonical(block)), total + tokens(block)
                yield _Prefix(digest, total, block.get("cache_control"))
