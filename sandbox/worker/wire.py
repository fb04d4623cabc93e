"""The message format between the harness and the worker.

A frame is the run's token, two lengths, a JSON object and raw bytes.
"""

import json
import struct
from typing import Any

TOKEN_BYTES = 16
PREFIX = struct.Struct(f"!{TOKEN_BYTES}sII")
TEXT_LIMIT = 30_000
LINES_LIMIT = 1 << 20


class FileFault(Exception):
    """A file operation failed in a way that the model can act on."""


def pack(token: bytes, fields: dict[str, Any], data: bytes = b"") -> bytes:
    encoded = json.dumps(fields).encode()
    return PREFIX.pack(token, len(encoded), len(data)) + encoded + data
