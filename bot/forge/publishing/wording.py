"""What Glovebox writes on GitHub around the report. All that others wrote passes the outbound filter here."""

from urllib.parse import quote

from bot.forge.client.api import GitHubError
from bot.forge.client.context import Context
from bot.forge.intake.run_request import RunRequest
from bot.forge.intake.target import RUN_TRAILER, Target
from bot.forge.publishing.pulls import Proposal
from bot.guard.outbound import Outbound
from bot.outcome import Outcome
from bot.report import render_opening
from bot.result import Result
from bot.words import HEAD_TRAILER
from sandbox.patch import Patch

FORK = "**Nothing was pushed**, since this pull request comes from a fork. Apply the patch to its branch."

_TITLE_LENGTH = 100
_SUMMARY_LENGTH = 4000
_SHOWN_PATCH_BYTES = 25_000


def approve(prefix: str, digest: str, why: str) -> str:
    return (
        f"**Nothing was pushed.** The patch {why}. To test and publish exactly this patch, comment:\n\n"
        f"```\n{prefix} approve {digest}\n```"
    )


def not_passed(prefix: str, number: int) -> str:
    return (
        f"**Nothing was pushed**, since only a patch whose tests pass is added to #{number}. "
        f"To go on from this patch, comment `{prefix} continue`."
    )


def how_to_continue(prefix: str, outcome: Outcome) -> str:
    if outcome is Outcome.NEEDS_INPUT:
        return f"To answer, comment `{prefix} continue` and then your answer."
    return f"To go on from here, comment `{prefix} continue`."


def earlier_work(context: Context, target: Target) -> str:
    if target.pull:
        return f"This run started from the earlier work in #{target.pull['number']}."
    return f"**This run started from earlier work that has no pull request.** {_open_it(context, target)}"


def open_it_yourself(context: Context, target: Target, error: GitHubError) -> str:
    text = f"**The branch is pushed, but has no pull request.** {_open_it(context, target)}"
    if "not permitted to create" not in error.message:
        return f"{text} {error.fix}"
    return (
        f'{text} For next time, turn on "Allow GitHub Actions to create and approve pull requests" under '
        "Settings > Actions > General."
    )


def verdict(result: Result, outbound: Outbound) -> str:
    """The report's opening alone."""
    return render_opening(result, outbound)


def status(result: Result, outbound: Outbound) -> str:
    recorded = result.verdict
    return _shortened(f"{recorded.heading}: {recorded.reason}", 130, outbound)


def proposal(run_request: RunRequest, issue_title: str, result: Result, outbound: Outbound) -> Proposal:
    request = run_request.request
    asked = _shortened(run_request.task.partition("\n")[0], _TITLE_LENGTH, outbound)
    if request.on_pull:
        title, origin = asked or f"Update #{request.number}", f"For #{request.number}."
    elif request.number:
        title = f"Fix #{request.number}: {_shortened(issue_title, _TITLE_LENGTH, outbound)}"
        origin = f"Closes #{request.number}."
    else:
        title, origin = asked, "Each run of this task updates this pull request."
    top = verdict(result, outbound)
    summary = (
        outbound.quote(outbound.plain(result.summary)[:_SUMMARY_LENGTH]) if result.summary.strip() else ""
    )
    parts = [
        summary and f"### The model's summary\n\n{summary}",
        f"{origin} The evidence is in Glovebox's report, below.",
    ]
    return Proposal(title, top, "\n\n".join(filter(None, parts)))


def commit_message(run_request: RunRequest, subject: str, result: Result, head: str) -> str:
    """It holds none of the model's words, since it stays in the history for good."""
    cause = (
        "Run on a schedule"
        if run_request.context.event == "schedule"
        else f"Asked for by {run_request.request.actor}"
    )
    body = f"{cause}. Glovebox's verdict: {result.outcome}."
    return f"{subject}\n\n{body}\n\n{HEAD_TRAILER}: {head}\n{RUN_TRAILER}: {run_request.context.run_url}\n"


def patch_block(patch: Patch, outbound: Outbound) -> str:
    if len(patch.diff) > _SHOWN_PATCH_BYTES:
        return "The patch is too long to show here."
    text = patch.diff.decode(errors="replace")
    block = outbound.block(text, "diff")
    if len(block.encode()) > _SHOWN_PATCH_BYTES * 1.2:
        return "The patch is too long to show here."
    exact = patch.diff in block.encode()
    title = "The patch" if exact else "The patch, altered for display: only the bundle's copy is exact"
    return f"<details>\n<summary>{title}</summary>\n\n{block}\n\n</details>"


def _open_it(context: Context, target: Target) -> str:
    return (
        f"[Open it]({context.repository_url}/compare/{quote(f'{target.base}...{target.branch}')}?expand=1)."
    )


def _shortened(text: str, length: int, outbound: Outbound) -> str:
    line = outbound.title(text)
    return line if len(line) <= length else outbound.title(line[: length - 1] + "…")
