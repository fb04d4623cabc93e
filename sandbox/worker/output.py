"""A command's output, of which only the head and the tail are ever held."""

_WIDEST_CHARACTER = 4
_LEFT_OUT = "bytes of output is left out ...]\n"


def is_cut(text: str) -> bool:
    return _LEFT_OUT in text


class Output:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._room = limit * _WIDEST_CHARACTER
        self._head = b""
        self._tail = b""
        self._size = 0

    def add(self, chunk: bytes) -> None:
        self._size += len(chunk)
        self._head += chunk[: self._room - len(self._head)]
        self._tail = (self._tail + chunk)[-self._room :]

    def text(self) -> str:
        head = self._head.decode(errors="replace")
        if self._size == len(self._head) and len(head) <= self._limit:
            return head
        marker = f"\n[... the middle of {self._size:,} {_LEFT_OUT}"
        half = max(1, (self._limit - len(marker)) // 2)
        return (head[:half] + marker + self._tail.decode(errors="replace")[-half:])[: self._limit]
