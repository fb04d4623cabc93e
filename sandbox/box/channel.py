"""Requests to the worker, and its replies, which are never trusted."""

import json
import secrets
import time
from typing import Any

from sandbox.backends.process import Process, Reader
from sandbox.worker.wire import PREFIX, TOKEN_BYTES, pack

_LARGEST_FIELDS = 1 << 18


class ChannelBroken(Exception):
    """The channel can take no more requests. The text completes "The sandbox ..."."""


class ChannelClosed(ChannelBroken):
    """The worker closed its end."""


class Channel:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._token = secrets.token_bytes(TOKEN_BYTES)
        self._reader = Reader(process.receive)

    def ask(
        self, fields: dict[str, Any], data: bytes = b"", *, timeout: float, limit: int, preface: bytes = b""
    ) -> tuple[dict[str, Any], bytes]:
        """Send one request and return its reply, which may carry at most `limit` bytes of data."""
        deadline = time.monotonic() + timeout
        try:
            self._process.send(preface + pack(self._token, fields, data), timeout)
            token, fields_size, data_size = PREFIX.unpack(self._reader.take(PREFIX.size, deadline))
            if token != self._token:
                raise ChannelBroken("sent a reply that is not the worker's")
            if fields_size > _LARGEST_FIELDS or data_size > limit:
                raise ChannelBroken("sent a reply that is too large")
            reply = json.loads(self._reader.take(fields_size, deadline))
            if not isinstance(reply, dict):
                raise ValueError(reply)
            return reply, self._reader.take(data_size, deadline)
        except TimeoutError:
            raise ChannelBroken(f"did not answer within {timeout:g} s") from None
        except (OSError, EOFError):
            raise ChannelClosed from None
        except (ValueError, RecursionError):
            raise ChannelBroken("sent a malformed reply") from None
