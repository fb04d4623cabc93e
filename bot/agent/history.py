"""The messages so far, each encoded once.

Nothing that was sent changes afterwards: the prompt cache matches on the prefix, and each thinking block
is signed over all that came before it. The two exceptions are for a request that the API has refused.
"""

import json
from collections.abc import Callable

from bot.agent.stream import BYTES_PER_TOKEN, Block

BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
HOUR_BREAKPOINT = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
THINKING = ("thinking", "redacted_thinking")

_IMAGE_TOKENS = 5000  # the API scales an image down to less than this
_IMAGE_LEFT_OUT = {"type": "text", "text": "[An image was left out here: the API did not accept it.]"}


def encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


class History:
    def __init__(self) -> None:
        self.unanswered: list[Block] = []  # the user message that the next request ends with
        self._settled: list[bytes] = []
        self._last_answered: list[Block] = []  # the last settled user message

    def settle(self, reply: list[Block]) -> None:
        self._last_answered = self.unanswered
        self._settled += (_message("user", self.unanswered), _message("assistant", reply))
        self.unanswered = []

    def encoded(self, marker: Block) -> list[bytes]:
        """Return the messages. The previous breakpoint is kept, since one looks only 20 blocks back."""
        last = _marked(self.unanswered, marker)
        if not self._settled:
            return [last]
        return [*self._settled[:-2], _marked(self._last_answered, marker), self._settled[-1], last]

    def drop_thinking(self) -> bool:
        return self._rewrite(lambda blocks: [block for block in blocks if block["type"] not in THINKING])

    def drop_images(self) -> bool:
        dropped = self._rewrite(lambda blocks: list(map(_without_image, blocks)))
        if dropped:
            self.drop_thinking()  # it was signed over the images
        return dropped

    def _rewrite(self, change: Callable[[list[Block]], list[Block]]) -> bool:
        before = [*(json.loads(message)["content"] for message in self._settled), self.unanswered]
        after = [change(blocks) for blocks in before]
        self._settled = []
        for asked, replied in zip(after[:-1:2], after[1::2], strict=True):
            self.unanswered = asked
            self.settle(replied)
        self.unanswered = after[-1]
        return after != before


def estimate_tokens(block: Block) -> int:
    return _IMAGE_TOKENS if block["type"] == "image" else len(encode(block)) // BYTES_PER_TOKEN


def most_tokens(block: Block) -> int:
    """Return a count that no tokenizer passes. Dense text, such as hashes, comes near a token a byte."""
    return _IMAGE_TOKENS if block["type"] == "image" else len(encode(block))


def _without_image(block: Block) -> Block:
    return _IMAGE_LEFT_OUT if block["type"] == "image" else block


def _message(role: str, blocks: list[Block]) -> bytes:
    return encode({"role": role, "content": blocks})


def _marked(blocks: list[Block], marker: Block) -> bytes:
    return _message("user", [*blocks[:-1], blocks[-1] | marker])
