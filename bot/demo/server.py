"""A scripted model on loopback, which answers in the Messages API's stream format."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

Json = dict[str, Any]


@contextmanager
def scripted_server(replies: Sequence[list[Json]]) -> Iterator[str]:
    """Serve each reply in turn, then repeat the last. Yield the server's URL."""
    script = iter(enumerate(replies))

    class Scripted(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            turn, blocks = next(script, (len(replies), replies[-1]))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in _events(request["model"], turn, blocks):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _events(model: str, turn: int, blocks: list[Json]) -> Iterator[Json]:
    """Yield a reply's events, with each block in one piece."""
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": message | {"usage": {"input_tokens": 0, "output_tokens": 0}}}
    stop_reason = "end_turn"
    for index, block in enumerate(blocks):
        if block["type"] == "tool_use":
            block, stop_reason = block | {"id": f"toolu_{turn}_{index}"}, "tool_use"
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 0}}
    yield {"type": "message_stop"}
