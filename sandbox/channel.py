"""Requests to the worker, and its replies, which are never trusted."""

import json
import secrets
import time
from typing import Any

from sandbox.backends.process import Process
from sandbox.worker.wire import PREFIX, TOKEN_BYTES, pack

_LARGEST_FIELDS = 1 << 18


class ChannelBroken(Exception):
    """Nothing more can be asked. The text completes "The sandbox ..."."""


class ChannelClosed(ChannelBroken):
    """The worker's end has gone."""


class Channel:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._token = secrets.token_bytes(TOKEN_BYTES)
        self._buffer = bytearray()

    def ask(
        self, fields: dict[str, Any], data: bytes = b"", *, timeout: float, limit: int, preface: bytes = b""
    ) -> tuple[dict[str, Any], bytes]:
        """One request and its reply, which may carry at most `limit` bytes of data."""
        deadline = time.monotonic() + timeout
        try:
            self._process.send(preface + pack(self._token, fields, data), timeout)
            token, fields_size, data_size = PREFIX.unpack(self._take(PREFIX.size, deadline))
            if token != self._token:
                raise ChannelBroken("sent a reply that is not the worker's")
            if fields_size > _LARGEST_FIELDS or data_size > limit:
                raise ChannelBroken("sent a reply that is too large")
            reply = json.loads(self._take(fields_size, deadline))
            if not isinstance(reply, dict):
                raise ValueError(reply)
            return reply, self._take(data_size, deadline)
        except TimeoutError:
            raise ChannelBroken(f"did not answer within {timeout:g} s") from None
        except OSError:
            raise ChannelClosed("ended") from None
        except (ValueError, RecursionError):
            raise ChannelBroken("sent a malformed reply") from None

    def _take(self, size: int, deadline: float) -> bytes:
        while len(self._buffer) < size:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            if not (chunk := self._process.receive(left)):
                raise ChannelClosed("ended")
            self._buffer += chunk
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken
