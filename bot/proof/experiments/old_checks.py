"""Does the patch pass the linters by their old rules? Runs each check with the base's configuration."""

from collections.abc import Iterator
from fnmatch import fnmatch

from bot.proof.complaints import finds_nothing_new
from bot.proof.copies import Copy
from bot.proof.findings import Finding
from bot.proof.scheduler import Experiment, Scheduler
from bot.proof.seen import failure_in


def run(scheduler: Scheduler) -> Iterator[Finding]:
    parts = scheduler.subject.parts
    settings = {path: parts.only_code.get(path) for path in parts.support if path not in parts.tests}
    # tsconfig.json is code, as it steers the build. It also holds the type checker's rules.
    settings |= {path: None for path in parts.code if fnmatch(f"/{path}", "*/tsconfig*.json")}
    for results in scheduler.commands if settings else ():
        full, command = results.full_runs, results.command
        is_old_failure = scheduler.subject.given and full.complains_as_before
        if not (full.is_check and (full.after.green or is_old_failure)):
            continue
        old = scheduler.run("old_tests", results, Copy(settings), None, required=True)
        if old.green or (is_old_failure and finds_nothing_new(full.before, old)):
            continue
        if is_old_failure:
            yield Finding("incomplete_run", f"With the base's settings, `{command}` finds something new.")
        else:
            id = "changed_expectation" if full.before.green else "fixed_by_tests"
            yield Finding(id, failure_in(old, command), test=command, command=command)


EXPERIMENT = Experiment(run)
