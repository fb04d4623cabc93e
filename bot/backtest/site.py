"""What all parts of one backtest share: the clone, the settings and the folder."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.backtest.folder import Folder
from bot.backtest.options import Options
from bot.context.run_context import RunContext, open_context
from bot.job import Job, Trigger, local_user
from bot.report.finish import finish
from bot.result import Result
from bot.run import run
from bot.settings import Settings
from sandbox.repo.clone import Clone
from sandbox.source import Source


@dataclass(frozen=True)
class Site:
    clone: Clone
    settings: Settings
    options: Options
    folder: Folder
    environ: Mapping[str, str]

    def source(self, commit: str) -> Source:
        """The repository as it was at this commit, with nothing of what came later."""
        return Source(self.clone.root, commit, trusted=commit, hide_later=True)

    @contextmanager
    def context(self, job: Job, out: Path, settings: Settings) -> Iterator[RunContext]:
        """A signal ends the run in the usual way, and then the backtest."""
        trigger = Trigger("backtest", local_user(), job.mode)
        with open_context(settings, trigger, job.task, out, self.environ) as context:
            yield context
        if context.switch.tripped:
            raise KeyboardInterrupt

    def run(self, job: Job, out: Path, settings: Settings) -> Result:
        """Run the real pipeline, and leave its bundle in `out`."""
        with self.context(job, out, settings) as context:
            result = run(job, context)
            finish(context, result)
        return result
