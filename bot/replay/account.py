"""Print the result of a replay."""

import sys
from collections.abc import Iterator, Sequence

from bot.agent.documents import FOLDER as DOCUMENTS
from bot.audit.events import VerdictReached
from bot.audit.text import escaped, one_line, say
from bot.guard.rules import Rule
from bot.replay.agent import repeated
from bot.replay.divergence import Divergence, describe
from bot.replay.releases import changes_since
from bot.replay.segments import Segment
from bot.result import Result
from bot.words import count

_MOST_LISTED = 8


def ending_of(verdict: VerdictReached | None) -> str:
    if not verdict:
        return "no verdict"
    found = verdict.reproduction and verdict.reproduction.commit
    return f"{verdict.outcome}, tree {verdict.tree or 'none'}" + (f", commit {found.id}" if found else "")


def _readiness(verdict: VerdictReached | None) -> str:
    if not verdict or verdict.ready is None:
        return ""
    return ", ready" if verdict.ready else ", not ready"


def same_ending(run: Segment, replay: Segment) -> bool:
    """Whether both have the same patch and outcome, and agree on `ready` where the run recorded it."""
    ready = [segment.verdict.ready if segment.verdict else None for segment in (run, replay)]
    return ending_of(run.verdict) == ending_of(_as_far_as(run.verdict, replay.verdict)) and ready[0] in (
        None,
        ready[1],
    )


def _as_far_as(run: VerdictReached | None, replay: VerdictReached | None) -> VerdictReached | None:
    """A run that named no commit may have lacked the time or the history that the replay has."""
    if run and replay and run.reproduction and not run.reproduction.commit:
        return replay.model_copy(update={"reproduction": None})
    return replay


def _gaps(segments: list[Segment]) -> Iterator[str]:
    """Describe each step that the log does not record in full."""
    if not segments[0].carried_exactly:
        yield "the patch that the run started from was redacted"
    for seq, patch in (taken for segment in segments for taken in segment.patches):
        if any(finding.rule == Rule.PATCH_SECRET for finding in patch.findings):
            yield f"record {seq} (the patch) had a file with a secret, which was redacted"
    for call in (call for segment in segments for call in segment.calls):
        step = f"record {call.seq} ({describe(call)})"
        if not call.finished and call.decided.tool != "ask_question":
            yield f"{step} was cut off as it ran"
        elif repeated(call) and not call.exact:
            yield f"{step} was redacted"
        elif call.decided.tool == "run_bash" and DOCUMENTS in str(call.decided.arguments):
            yield f"{step} used a document that the log holds only as the model was shown it"


def report_sameness(
    segments: list[Segment], found: list[Divergence], environment: list[str], commands: Sequence[str]
) -> None:
    calls = count(sum(repeated(call) for segment in segments for call in segment.calls), "call")
    say(f"Reproduced: the same patch and verdict ({ending_of(segments[-1].verdict)}), after {calls}.")
    if ending := segments[-1].cut_short:
        say(f"The run was cut short, and the replay ended where it did: {one_line(ending.reason)}")
    _list("The log's own test commands were used", commands)
    if found:
        say("", "These steps differ, and changed neither:")
        _print_divergences(found[:_MOST_LISTED])
    _list("Glovebox has changed since the run, and today's verdict agrees", list(changes_since(segments[-1])))
    report_environment(environment)


def report_difference(
    segments: list[Segment], result: Result, found: list[Divergence], environment: list[str], cause: str
) -> None:
    """Print both endings and where they part. `cause` is the part of Glovebox whose change explains it."""
    segment, gaps = segments[-1], list(_gaps(segments))
    say(
        _headline(gaps, environment, cause),
        f"  run:    {one_line(ending_of(segment.verdict))}{_readiness(segment.verdict)}",
        f"  replay: {ending_of(result.verdict)}{_readiness(result.verdict)}",
        f"          {one_line(result.reason, 400)}",
    )
    if found:
        # Different output may not matter, so also show the first steps that ended differently.
        significant = [divergence for divergence in found if not divergence.text_only][:2]
        say("", "First difference:")
        _print_divergences(
            [divergence for divergence in found if divergence in found[:2] or divergence in significant]
        )
    _list("The log is not exact", gaps)
    _list("Glovebox has changed since the run", list(changes_since(segment)))
    report_environment(environment)


def _headline(gaps: list[str], environment: list[str], cause: str) -> str:
    if any(gap.endswith("redacted") for gap in gaps):
        return "NOT REPRODUCED: a step was redacted."
    if gaps:
        return "NOT REPRODUCED: the log lacks a step."
    if cause:
        return f"NOT REPRODUCED: the {cause} have changed."
    if environment:
        return "NOT REPRODUCED: the environment differs."
    return "MISMATCH. The same calls gave another patch or verdict."


def warn_of_settings(differing: Sequence[str]) -> None:
    """Print, before anything runs, the sandbox settings that are not the run's."""
    if differing:
        lines = [
            "These settings differ from the run's. If the tests need them, stop and give them as flags:",
            *(f"  {one_line(each, 500)}" for each in differing),
        ]
        print(escaped("\n".join(lines)), file=sys.stderr)


def report_environment(environment: list[str]) -> None:
    _list("The environment differs", environment)


def _print_divergences(found: list[Divergence]) -> None:
    for divergence in found:
        say(
            f"  record {divergence.seq}: {one_line(divergence.step)}",
            f"    run:    {one_line(divergence.recorded)}",
            f"    replay: {one_line(divergence.replayed)}",
        )


def _list(heading: str, items: Sequence[str]) -> None:
    if items:
        say("", f"{heading}:", *(f"  {one_line(item, 500)}" for item in items[:_MOST_LISTED]))
    if len(items) > _MOST_LISTED:
        say(f"  and {len(items) - _MOST_LISTED} more")
