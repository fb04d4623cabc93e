"""A file's bytes as text and lines, with no byte lost."""

import io


def text_of(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def bytes_of(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def lines_of(text: str) -> list[str]:
    """The lines as git counts them, each with its ending."""
    return list(io.StringIO(text))
