"""All the runs of one line of `test-command`."""

from dataclasses import dataclass, field

from bot.proof.findings import Names
from bot.proof.full_runs import FullRuns
from bot.proof.runs import Run


@dataclass(frozen=True)
class SelectedRun:
    """A run that an experiment asked for. A runner that cannot select tests has run more than `names`."""

    stage: str
    names: Names | None  # None: every test
    run: Run


@dataclass(frozen=True)
class CommandResults:
    full_runs: FullRuns
    selected_runs: list[SelectedRun] = field(default_factory=list)  # the scheduler appends to it

    @property
    def command(self) -> str:
        return self.full_runs.command

    def at(self, *stages: str) -> list[SelectedRun]:
        return [each for each in self.selected_runs if each.stage in stages]

    def runs(self, *stages: str) -> list[Run]:
        return [each.run for each in self.at(*stages)]
