"""A progress bar on stderr. Where that is no terminal, only its lines are printed."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from bot.audit.text import escaped, one_line


class Bar:
    def __init__(self, progress: Progress, title: str, total: int) -> None:
        self._progress, self._total = progress, total
        self._task = progress.add_task(title, total=total, now="")
        self._done = 0

    def working_on(self, text: str) -> None:
        self._progress.update(self._task, now=one_line(text, 40))

    def advance(self, line: str) -> None:
        self._done += 1
        self._progress.advance(self._task)
        self.say(f"[{self._done}/{self._total}] {line}")

    def say(self, line: str) -> None:
        self._progress.console.print(escaped(one_line(line, 300)))


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Bar]:
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    now = TextColumn("{task.fields[now]}", markup=False)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), now)
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        yield Bar(progress, title, total)
