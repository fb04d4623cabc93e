"""Renders a finished run's report, for the step after the upload to post."""

from collections.abc import Sequence
from dataclasses import replace

from bot.audit.events import NumberedThread, Published
from bot.audit.progress import Progress
from bot.forge.intake import reviews
from bot.forge.intake.run_request import RunRequest
from bot.forge.publishing import wording
from bot.forge.publishing.ending import PublishResult
from bot.forge.publishing.handover import Handover
from bot.guard.outbound import Outbound
from bot.outcome import Outcome
from bot.report.markdown import render_opening, render_report

_COMMENT_BYTES = 61_000  # GitHub takes 65,536; the rest is for the marker, the links and the head


def completed(
    handover: Handover,
    run_request: RunRequest,
    publish_result: PublishResult,
    progress: Progress,
    outbound: Outbound,
    threads: Sequence[NumberedThread] = (),
) -> Handover:
    result, published, request = publish_result.result, progress.published, run_request.request
    own_patch = None if request.command == "prove" else result.patch
    diff = own_patch.diff if own_patch is not None else b""
    resumable = bool(own_patch or diff or progress.turns)
    advice = publish_result.advice
    interrupted = result.outcome in (Outcome.NEEDS_INPUT, Outcome.LIMIT, Outcome.STOPPED, Outcome.ERROR)
    if interrupted and resumable and request.number:
        advice = wording.how_to_continue(run_request.context.prefix, result.outcome)
    added = f"Commit {published.commit} is on {outbound.code(published.branch)}." if published else ""
    after = "\n\n".join(filter(None, [reviews.account(threads, result, outbound), added, advice]))
    patch = wording.patch_block(diff, outbound) if diff and not published else ""
    outputs: dict[str, str | None] = {"commit": None, "branch": None, "pull_request_url": None}
    if published:
        outputs = {"commit": published.commit, "branch": published.branch, "pull_request_url": published.url}
    report = render_report(result, progress, outbound, limit=_COMMENT_BYTES - len((after + patch).encode()))
    return replace(
        handover,
        outcome=result.outcome,
        verdict=render_opening(result, outbound),
        report=f"{report}\n{after}".strip(),
        patch=patch,
        pull=published.pull_request if published else None,
        held=publish_result.held,
        resumable=resumable,
        alert=_alert(publish_result, published, unpushed=bool(own_patch and not published)),
        outputs={"cost_usd": f"{progress.cost_usd:.4f}", "ready": str(result.ready).lower(), **outputs},
    )


def _alert(publish_result: PublishResult, published: Published | None, *, unpushed: bool) -> str:
    """Return why whoever asked must act, or "" if they need not."""
    result = publish_result.result
    if result.outcome is Outcome.NEEDS_INPUT:
        return "Glovebox has a question."
    if publish_result.held:
        return "A patch waits for your approval."
    if result.exit_code:
        return "This run did not succeed."
    if unpushed:
        return "This patch was not pushed."
    if published and not published.pull_request:
        return "This commit has no pull request."
    return ""
