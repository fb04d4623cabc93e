"""Does a command with no results by test run the code? A check of licence headers, say, only reads it."""

from collections.abc import Iterator

from bot.proof.copies import Copy
from bot.proof.experiments import without_fix
from bot.proof.findings import Finding
from bot.proof.parts.stopped import stopped_programs
from bot.proof.scheduler import Experiment, Scheduler
from bot.proof.seen import Seen


def run(scheduler: Scheduler) -> Iterator[Finding]:
    unknown = [each for each in scheduler.test_commands if each.command in without_fix.candidates(each)]
    code = (change for change, _ in scheduler.subject.parts.splits)
    if not (unknown and (programs := stopped_programs(code, status=1))):
        return
    for results in unknown:
        stopped = scheduler.run("stopped", results, Copy(programs), None, required=True)
        if results.full_runs.seen(stopped, results.command) is Seen.PASSED:
            yield Finding("only_reads", test=results.command, command=results.command)


EXPERIMENT = Experiment(run)
