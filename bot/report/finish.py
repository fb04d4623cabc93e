"""The end of every run: the report, the patch, the seal."""

from bot.audit import events
from bot.audit.bundle import seal_bundle
from bot.audit.files import PAGE
from bot.context.run_context import RunContext
from bot.report.markdown import render_report
from bot.result import Result


def finish(context: RunContext, result: Result) -> str:
    """Write the bundle and return the log's head hash. Nothing can be recorded afterwards."""
    patch, published = result.patch, context.progress.published
    ending = events.Sealed(
        outcome=result.outcome,
        reason=result.reason,
        exit_code=result.exit_code,
        cost_usd=round(context.progress.cost_usd, 6),
        base_commit=patch.base if patch is not None else None,
        tree=patch.tree if patch is not None else None,
        commit=published.commit if published else None,
        pull_request_url=published.url if published else None,
        files={},
        ready=result.ready,
        rule=result.proof.rule.id if result.proof else "",
    )
    report = render_report(result, context.progress, context.outbound, page=PAGE)
    return seal_bundle(context.out, context.log, patch.diff if patch else b"", report, ending)
