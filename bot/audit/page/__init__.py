"""report.html: one file that works offline. All that comes from the run stays plain text."""

from collections.abc import Iterable

from bot.audit import events
from bot.audit.answers import answers
from bot.audit.overview import Overview
from bot.audit.page.diff import marked_lines, split_diff
from bot.audit.page.html import asset, render_html
from bot.audit.page.table import tables_of
from bot.audit.record import Record
from bot.audit.timeline import timeline
from bot.audit.verdict import failure_headings, heading_of, place_of, verdict_parts
from bot.outcome import HEADINGS, Outcome
from bot.words import FINDINGS, STAGES

# What the timeline shows until the reader asks for everything.
_GROUPS = {"call_decided": "call"} | dict.fromkeys(
    (
        "command_ran",
        "restarted",
        "cut_short",
        "patch_taken",
        "tests_ran",
        "commit_tried",
        "verdict_reached",
        "published",
    ),
    "milestone",
)


def render_page(records: Iterable[Record], diff: bytes, ending: events.Sealed | None) -> str:
    """`ending` is None for a run that was killed."""
    log, run = list(records), Overview()
    for record in log:
        run.add(record)
    history = [record.event for record in log]
    turns = [event for event in history if isinstance(event, events.ModelReplied)]
    changed, cut = split_diff(diff)
    findings = run.verdict.evidence.all_findings if run.verdict and run.verdict.evidence else []
    return render_html(
        asset("page.html"),
        asset("page.css"),
        asset("page.js"),
        ending=ending,
        heading=_heading(run.verdict, ending),
        verdict=verdict_parts(run.verdict) if run.verdict else [],
        tone=_tone(ending),
        run=run,
        answers=answers(log),
        prose=_prose(run, history),
        facts=_facts(run, ending),
        tables=tables_of(history),
        stages=STAGES,
        files=changed,
        failure_headings=failure_headings(run.verdict),
        findings_heading=FINDINGS,
        findings=[(place_of(each), each) for each in findings],
        marks=[marked_lines(file, findings) for file in changed],
        cut=cut,
        entries=timeline(log),
        groups=_GROUPS,
        turns=turns,
        highest_cost=max((turn.cost_usd for turn in turns), default=0),
    )


def _heading(verdict: events.VerdictReached | None, ending: events.Sealed | None) -> str:
    if not ending:
        return "Unfinished"
    if verdict and verdict.outcome == ending.outcome:
        return heading_of(verdict)
    return HEADINGS[ending.outcome]  # publishing failed after the verdict


def _tone(ending: events.Sealed | None) -> str:
    if not ending:
        return ""
    if ending.outcome.failed or ending.outcome is Outcome.ERROR:
        return "bad"
    return "good" if ending.outcome.passed and ending.ready is not False else ""


def _prose(run: Overview, history: list[events.Event]) -> list[tuple[str, str]]:
    findings = run.patch.findings if run.patch else []
    notes = dict.fromkeys(event.text for event in history if isinstance(event, events.Noted))
    return [
        ("Task", run.started.task if run.started else ""),
        ("The model's question", run.verdict.question if run.verdict else ""),
        ("The model's own account", run.verdict.summary if run.verdict else ""),
        ("Patch gate", "\n".join(f"{it.path or 'The patch'}: {it.reason} ({it.rule})" for it in findings)),
        ("Notes", "\n".join(notes)),
    ]


def _facts(run: Overview, ending: events.Sealed | None) -> list[tuple[str, str | None]]:
    facts: list[tuple[str, str | None]] = [("Model", run.model)]
    if opened := run.opened:
        facts += [("Sandbox", opened.backend), ("Image", run.image), ("Base commit", opened.base_commit)]
    if ending:
        facts += [("Tree", ending.tree), ("Commit", ending.commit), ("Pull request", ending.pull_request_url)]
    return facts
