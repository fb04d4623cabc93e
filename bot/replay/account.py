"""What a replay tells the auditor."""

from collections.abc import Iterator, Sequence

from bot.agent.documents import FOLDER as DOCUMENTS
from bot.audit.text import one_line, say
from bot.guard.rules import Rule
from bot.replay.legs import Leg
from bot.replay.parting import Parting, describe
from bot.replay.understudy import repeated
from bot.result import Result
from bot.words import count

_MOST_LISTED = 8


def ending_of(leg: Leg) -> str:
    verdict = leg.verdict
    return f"{verdict.outcome}, tree {verdict.tree or 'none'}" if verdict else "no verdict"


def _gaps(legs: list[Leg]) -> Iterator[str]:
    """What the log does not hold in full."""
    if not legs[0].carried_exactly:
        yield "the patch that the run started from was redacted"
    for seq, patch in (taken for leg in legs for taken in leg.patches):
        if any(finding.rule == Rule.PATCH_SECRET for finding in patch.findings):
            yield f"record {seq} (the patch) had a file with a secret, which was redacted"
    for call in (call for leg in legs for call in leg.calls):
        step = f"record {call.seq} ({describe(call)})"
        if not call.finished and call.decided.tool != "ask_question":
            yield f"{step} was cut off as it ran"
        elif repeated(call) and not call.exact:
            yield f"{step} was redacted"
        elif call.decided.tool == "run_bash" and DOCUMENTS in str(call.decided.arguments):
            yield f"{step} used a document that the log holds only as the model was shown it"


def report_sameness(
    legs: list[Leg], found: list[Parting], environment: list[str], commands: Sequence[str]
) -> None:
    calls = count(sum(repeated(call) for leg in legs for call in leg.calls), "call")
    say(f"Reproduced: the same patch and verdict ({ending_of(legs[-1])}), after {calls}.")
    if ending := legs[-1].cut_short:
        say(f"The run was cut short, and the replay ended where it did: {one_line(ending.reason)}")
    _list("The log's own test commands were used", commands)
    if found:
        say("", "These steps differ, and changed neither:")
        _print_partings(found[:_MOST_LISTED])
    report_environment(environment)


def report_difference(legs: list[Leg], result: Result, found: list[Parting], environment: list[str]) -> None:
    leg, gaps = legs[-1], list(_gaps(legs))
    redacted = "a step was redacted" if any(gap.endswith("redacted") for gap in gaps) else ""
    cause = redacted or ("the log lacks a step" if gaps else "the environment differs" if environment else "")
    say(
        f"NOT REPRODUCED: {cause}." if cause else "MISMATCH. The same calls gave another patch or verdict.",
        f"  run:    {one_line(ending_of(leg))}",
        f"  replay: {result.outcome}, tree {result.patch.tree if result.patch is not None else 'none'}",
        f"          {one_line(result.reason, 400)}",
    )
    if found:
        # Output can differ to no effect, so the first step that ended another way is always shown.
        weighty = [parting for parting in found if not parting.text_only][:2]
        say("", "They first part at:")
        _print_partings([parting for parting in found if parting in found[:2] or parting in weighty])
    _list("The log is not exact", gaps)
    report_environment(environment)


def report_environment(environment: list[str]) -> None:
    _list("The environment differs", environment)


def _print_partings(found: list[Parting]) -> None:
    for parting in found:
        say(
            f"  record {parting.seq}: {one_line(parting.step)}",
            f"    run:    {one_line(parting.recorded)}",
            f"    replay: {one_line(parting.replayed)}",
        )


def _list(heading: str, items: Sequence[str]) -> None:
    if items:
        more = [f"  and {len(items) - _MOST_LISTED} more"] if len(items) > _MOST_LISTED else []
        say("", f"{heading}:", *(f"  {one_line(item, 500)}" for item in items[:_MOST_LISTED]), *more)
