"""Writes settings as TOML, which the standard library only reads."""

import json
import re
from collections.abc import Sequence


def assignment(key: str, value: str | float | Sequence[str]) -> str:
    """Return `key = value` and a line end. An array of several items has one a line."""
    name = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else quoted(key)
    if isinstance(value, str):
        return f"{name} = {quoted(value)}\n"
    if isinstance(value, int | float):
        return f"{name} = {value}\n"
    if len(value) == 1:
        return f"{name} = [{quoted(value[0])}]\n"
    return f"{name} = [\n" + "".join(f"  {quoted(item)},\n" for item in value) + "]\n"


def quoted(text: str) -> str:
    """Return a string, as a literal one where that spares escapes."""
    if set(text) & set('"\\') and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
