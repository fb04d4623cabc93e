"""What Glovebox writes on GitHub around the report. All that others wrote passes the outbound filter here."""

import re
from urllib.parse import quote

from bot.audit.events import EarlierRun
from bot.forge.client.api import GitHubError
from bot.forge.client.context import Context
from bot.forge.intake.target import RUN_TRAILER, Target
from bot.forge.publishing.context import PublishContext
from bot.forge.publishing.description import Proposal, summary_part
from bot.forge.publishing.template import filled
from bot.guard.outbound import Outbound
from bot.outcome import Outcome
from bot.report.markdown import render_opening
from bot.result import Result
from bot.words import HEAD_TRAILER

FORK = "**Nothing was pushed**, since this pull request comes from a fork. Apply the patch to its branch."

_TITLE_LENGTH = 100
_SUMMARY_LENGTH = 4000
_SHOWN_PATCH_BYTES = 25_000
_FOUR_BYTES = re.compile("[\U00010000-\U0010ffff]")  # GitHub refuses a status that has one, such as an emoji


def not_pushed(why: str) -> str:
    return f"**Nothing was pushed.** {why}"


def approve(prefix: str, digest: str, why: str) -> str:
    command = f"```\n{prefix} approve {digest}\n```"
    return f"{not_pushed(why)} To test and publish exactly this patch, comment:\n\n{command}"


def not_passed(prefix: str, number: int) -> str:
    return (
        f"**Nothing was pushed**, since only a patch whose tests pass is added to #{number}. "
        f"To go on from this patch, comment `{prefix} continue`."
    )


def next_step(prefix: str, outcome: Outcome) -> str:
    """Say how to go on from a run that left something, or return "" if it needs no more."""
    if outcome is Outcome.NEEDS_INPUT:
        return f"To answer, comment `{prefix} continue` and then your answer."
    if outcome is Outcome.REPRODUCED:
        return f"For a fix that starts from this test, comment `{prefix} fix`."
    if outcome in (Outcome.LIMIT, Outcome.STOPPED, Outcome.ERROR):
        return f"To go on from here, comment `{prefix} continue`."
    return ""


def earlier_work(context: Context, target: Target) -> str:
    if target.pull:
        return f"This run started from the earlier work in #{target.pull['number']}."
    return f"**This run started from earlier work that has no pull request.** {_open_it(context, target)}"


def declined(number: int) -> str:
    return f"**Nothing was pushed.** #{number} had this change and was closed. To take it, reopen that."


def overtaken(number: int) -> str:
    return f"The base branch has overtaken #{number}, so that pull request was closed."


def earlier_run(link: EarlierRun) -> str:
    worked = f"`{link.model}` worked" if link.model else "no model worked"
    return (
        f"This goes on from run {link.id} ({link.url}), in which {worked}. Its audit head is `{link.head}`."
    )


def open_it_yourself(context: Context, target: Target, error: GitHubError) -> str:
    text = f"**The branch is pushed, but has no pull request.** {_open_it(context, target)}"
    if "not permitted to create" not in error.message:
        return f"{text} {error.fix}"
    return (
        f'{text} For next time, turn on "Allow GitHub Actions to create and approve pull requests" under '
        "Settings > Actions > General."
    )


def status(result: Result, outbound: Outbound) -> str:
    recorded = result.verdict
    line = _shortened(f"{recorded.heading}: {recorded.headline}", 130, outbound)
    return _FOUR_BYTES.sub("\ufffd", line)


def proposal(publishing: PublishContext, issue_title: str, result: Result, template: str) -> Proposal:
    request, outbound = publishing.request, publishing.outbound
    prefix, asked = publishing.run_request.inputs.title_prefix, publishing.task.partition("\n")[0]
    if request.on_pull:
        title = _with_prefix(prefix, asked or f"Update #{request.number}", outbound)
        origin = f"For #{request.number}."
    elif request.number:
        title, origin = _with_prefix(prefix, issue_title, outbound), f"Closes #{request.number}."
        if not prefix:
            title = f"Fix #{request.number}: {title}"
    else:
        title, origin = (
            _with_prefix(prefix, asked, outbound),
            "Each run of this task updates this pull request.",
        )
    summary = ""
    if result.summary.strip():
        summary = (
            f"### The model's summary\n\n{outbound.quote(outbound.exact(result.summary)[:_SUMMARY_LENGTH])}"
        )
    origin += " The evidence is in Glovebox's report, below."
    rest = filled(outbound.template(template), summary_part(summary), origin)
    return Proposal(title, render_opening(result, outbound), rest, summary)


def merge_subject(publishing: PublishContext, target: Target) -> str:
    words = f"Merge {target.base_ref.removeprefix('refs/heads/')} into {target.branch}"
    return _with_prefix(publishing.run_request.inputs.title_prefix, words, publishing.outbound)


def commit_message(publishing: PublishContext, subject: str, result: Result) -> str:
    """Return the message. It holds none of the model's words, since it stays in the history for good."""
    context, request, work = publishing.github.context, publishing.request, publishing.work
    cause = "Run on a schedule" if context.event == "schedule" else f"Asked for by {request.actor}"
    if request.number:
        cause += f" on #{request.number}"
    trailers = [f"{HEAD_TRAILER}: {work.head}", f"{RUN_TRAILER}: {context.run_url}"]
    for link in work.earlier_runs:
        trailers += [f"Glovebox-Earlier-Run: {link.url}", f"Glovebox-Earlier-Head: {link.head}"]
    lines = [subject, "", f"{cause}. Glovebox's verdict: {result.outcome}.", "", *trailers]
    return publishing.outbound.exact("\n".join([*lines, *publishing.run_request.inputs.commit_trailers, ""]))


def patch_block(diff: bytes, outbound: Outbound) -> str:
    if len(diff) > _SHOWN_PATCH_BYTES:
        return "The patch is too long to show here."
    text = diff.decode(errors="replace")
    block = outbound.block(text, "diff")
    if len(block.encode()) > _SHOWN_PATCH_BYTES * 1.2:
        return "The patch is too long to show here."
    exact = diff in block.encode()
    title = "The patch" if exact else "The patch, altered for display: only the bundle's copy is exact"
    return f"<details>\n<summary>{title}</summary>\n\n{block}\n\n</details>"


def _open_it(context: Context, target: Target) -> str:
    return (
        f"[Open it]({context.repository_url}/compare/{quote(f'{target.base}...{target.branch}')}?expand=1)."
    )


def _with_prefix(prefix: str, words: str, outbound: Outbound) -> str:
    """Return a title in the project's style. After a prefix such as `fix: `, it starts in lower case."""
    if not prefix:
        return _shortened(words, _TITLE_LENGTH, outbound)
    if words.lower().startswith(prefix.lower()):
        words = words[len(prefix) :]
    first_word = words.partition(" ")[0]
    if prefix.islower() and prefix.endswith(": ") and first_word.istitle():
        words = words[0].lower() + words[1:]
    return outbound.exact(prefix) + _shortened(words.removesuffix("."), _TITLE_LENGTH - len(prefix), outbound)


def _shortened(text: str, length: int, outbound: Outbound) -> str:
    line = outbound.title(text)
    return line if len(line) <= length else outbound.title(line[: length - 1] + "…")
