"""A server on loopback, and a message cut into the pieces that the Messages API streams."""

import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

_CHUNK = 48


def stream_events(message: Json) -> Iterator[Json]:
    """Yield the stream events of a whole message."""
    opening: Json = message | {"content": [], "stop_reason": None, "stop_details": None}
    closing: Json = {"delta": {name: message.get(name) for name in ("stop_reason", "stop_details")}}
    if usage := message.get("usage"):
        opening["usage"] = usage | {"output_tokens": 1}
        closing["usage"] = {"output_tokens": usage["output_tokens"]}
    yield {"type": "message_start", "message": opening}
    yield {"type": "ping"}
    for index, block in enumerate(message["content"]):
        empty, deltas = _split(block)
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", **closing}
    yield {"type": "message_stop"}


def _split(block: Json) -> tuple[Json, list[Json]]:
    def deltas(kind: str, field: str, text: str) -> list[Json]:
        return [{"type": kind, field: text[at : at + _CHUNK]} for at in range(0, len(text), _CHUNK)]

    match block["type"]:
        case "text":
            return {"text": ""}, deltas("text_delta", "text", block["text"])
        case "thinking":
            signed = {"type": "signature_delta", "signature": block["signature"]}
            thought = deltas("thinking_delta", "thinking", block["thinking"])
            return {"thinking": "", "signature": ""}, [*thought, signed]
        case "tool_use":
            first = {"type": "input_json_delta", "partial_json": ""}
            return {"input": {}}, [
                first,
                *deltas("input_json_delta", "partial_json", json.dumps(block["input"])),
            ]
    return {}, []


def frames(events: Iterable[Json]) -> bytes:
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or the body waits 40 ms for the headers to be acknowledged

    def handle(self) -> None:
        with suppress(ConnectionError):  # the client may hang up at any time
            super().handle()

    def read_body(self) -> bytes:
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def begin(self, status: int, content_type: str, length: int, headers: Json | None = None) -> None:
        self.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": length,
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()

    def respond(self, status: int, content_type: str, body: bytes, headers: Json | None = None) -> None:
        self.begin(status, content_type, len(body), headers)
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serving(handler: type[Handler]) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
