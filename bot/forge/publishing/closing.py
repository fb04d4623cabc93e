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
from sandbox.patch import Patch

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
    resumable = bool(_diff(own_patch) or own_patch or progress.turns)
    if result.outcome is Outcome.NOT_REPRODUCED:
        own_patch = None  # a test that showed nothing
    diff, advice = _diff(own_patch), publish_result.advice
    if resumable and request.number:
        advice = wording.next_step(run_request.context.prefix, result.outcome) or advice
    added = f"Commit {published.commit} is on {outbound.code(published.branch)}." if published else ""
    after = "\n\n".join(filter(None, [reviews.account(threads, result, outbound), added, advice]))
    patch = wording.patch_block(diff, outbound) if diff and not published else ""
    outputs: dict[str, str | None] = {"commit": None, "branch": None, "pull_request_url": None}
    if published:
        outputs = {"commit": published.commit, "branch": published.branch, "pull_request_url": published.url}
    report = render_report(result, progress, outbound, limit=_COMMENT_BYTES - len((after + patch).encode()))
    unpushed = bool(own_patch and not published and not result.outcome.has_evidence)
    return replace(
        handover,
        number=request.number if result.outcome.has_evidence else handover.number,
        outcome=result.outcome,
        verdict=render_opening(result, outbound),
        report=f"{report}\n{after}".strip(),
        patch=patch,
        pull=published.pull_request if published else None,
        held=publish_result.held,
        resumable=resumable,
        alert=_alert(publish_result, published, unpushed=unpushed),
        outputs={"cost_usd": f"{progress.cost_usd:.4f}", "ready": str(result.ready).lower(), **outputs},
    )


def _diff(patch: Patch | None) -> bytes:
    return b"" if patch is None else patch.diff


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
