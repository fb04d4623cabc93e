"""The person at the terminal, for questions and confirmations."""

import os
import sys
import termios
from collections.abc import Callable


class Terminal:
    def __init__(self, clean: Callable[[str], str]) -> None:
        self._clean = clean

    @staticmethod
    def attended() -> bool:
        return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())

    def ask(self, question: str) -> str:
        return self._prompt(f"The model asks: {question}\nYour answer (none ends the run): ")

    def confirm(self, question: str) -> bool:
        return self._prompt(f"{question} [y/N] ").lower() in ("y", "yes")

    def _prompt(self, text: str) -> str:
        stdin = sys.stdin.fileno()
        termios.tcflush(stdin, termios.TCIFLUSH)  # a key pressed earlier must not answer this
        print(f"\n{self._clean(text)}", end="", file=sys.stderr, flush=True)
        # Not `input`: a stop abandons this thread, and its lock on stdin would abort the interpreter's exit.
        return os.read(stdin, 4096).decode(errors="replace").strip()
