"""Does a command with no results by test run the code? A check of licence headers, say, only reads it."""

import re
from collections.abc import Iterator

from bot.proof.copies import Copy
from bot.proof.experiments import without_fix
from bot.proof.findings import Finding
from bot.proof.parts import Parts, comments, kinds
from bot.proof.parts.lines import bytes_of, text_of
from bot.proof.scheduler import Experiment, Scheduler
from bot.proof.seen import Seen

ONLY_READS = "only_reads"

# It stops Python as it runs, so a check that only parses the file passes. Other languages refuse it.
_STOP = "raise SystemExit(1)\n"
# Nothing may come before these imports.
_FUTURE = re.compile(r"(?:(?:[ \t\r]*(?:#.*)?\n)*from __future__ import (?:\([^)]*\))?.*\n)*")


def run(scheduler: Scheduler) -> Iterator[Finding]:
    unknown = [each for each in scheduler.test_commands if each.command in without_fix.candidates(each)]
    programs = _stopped_programs(scheduler.subject.parts) if unknown else {}
    for results in unknown if programs else ():
        attempt = scheduler.run("stopped", results, Copy(programs), None, required=True)
        if results.full_runs.seen(attempt, results.command) is Seen.PASSED:
            yield Finding(ONLY_READS, test=results.command, command=results.command)


def _stopped_programs(parts: Parts) -> dict[str, bytes]:
    """Return the changed programs, each made to fail as it starts."""
    changes = (change for change, _ in parts.splits if change.status != "deleted")
    programs = (each for each in changes if kinds.is_program(each.path) or each.content.startswith(b"#!"))
    return {each.path: bytes_of(stopped(each.path, text_of(each.content))) for each in programs}


def stopped(path: str, text: str) -> str:
    start = comments.header_length(path, text)
    start += len(future[0]) if (future := _FUTURE.match(text, start)) else 0
    return f"{text[:start]}{_STOP}{text[start:]}"


EXPERIMENT = Experiment(run)
