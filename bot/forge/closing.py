"""Putting a sealed run into words, for the step after the upload to post."""

from dataclasses import replace

from bot.forge import reviews, wording
from bot.forge.handover import Handover
from bot.forge.order import Order
from bot.forge.publish import Delivery
from bot.harness import Harness
from bot.outcome import Outcome
from bot.report import render_report

_COMMENT_BYTES = 62_000  # GitHub takes 65,536; the rest is for the marker, the links and the head


def completed(handover: Handover, order: Order, harness: Harness, delivery: Delivery) -> Handover:
    result, progress, outbound = delivery.result, harness.progress, harness.outbound
    published = progress.published
    resumable = bool(result.patch or progress.turns)
    advice = delivery.advice
    interrupted = result.outcome in (Outcome.NEEDS_INPUT, Outcome.LIMIT, Outcome.STOPPED, Outcome.ERROR)
    if interrupted and resumable and order.request.number:
        advice = wording.how_to_continue(order.context.prefix, result.outcome)
    added = f"Commit {published.commit} is on {outbound.code(published.branch)}." if published else ""
    after = "\n\n".join(filter(None, [reviews.account(delivery.threads, result, outbound), added, advice]))
    patch = (
        wording.patch_block(result.patch, outbound)
        if result.patch and result.patch.diff and not published
        else ""
    )
    report = render_report(result, progress, outbound, limit=_COMMENT_BYTES - len((after + patch).encode()))
    return replace(
        handover,
        outcome=result.outcome,
        verdict=wording.verdict(result, outbound),
        report=f"{report}\n{after}".strip(),
        patch=patch,
        pull=published.pull_request if published else None,
        head=harness.log.head if harness.log.sealed else None,
        held=delivery.held,
        resumable=resumable,
        outputs={
            "cost_usd": f"{progress.cost_usd:.4f}",
            "commit": published.commit if published else None,
            "branch": published.branch if published else None,
            "pull_request_url": published.url if published else None,
        },
    )
