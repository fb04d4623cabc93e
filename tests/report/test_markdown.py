import io
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Markdown

from bot import manual
from bot.audit.events import PlanItem
from bot.audit.progress import Progress, Step
from bot.guard.outbound import Outbound
from bot.guard.rules import Finding, Rule
from bot.guard.secrets import Secrets
from bot.outcome import HEADINGS, Outcome
from bot.proof import findings as of_proof
from bot.proof.runs import Run
from bot.report.markdown import render_report
from bot.result import Result
from sandbox.errors import BadInput
from tests.proof.patches import patch
from tests.proof.worlds import proof_by, results_of

SECRET = "a-made-up-value-0123456789"
OUTBOUND = Outbound(Secrets.scan({}, {"SOME_KEY": SECRET}, {}))
LISTS = (
    "shown",
    "weakly_shown",
    "broken",
    "already_failing",
    "offline",
    "flaky",
    "removed",
    "skipped",
    "edited",
    "setup",
)


def full(text, times=1):
    """A result and its progress, with `text(field)` in every field that holds words."""

    def many(field):
        return tuple(text(f"{field}{number}") for number in range(times))

    commands = [
        results_of(text("one"), "+a", "-a", with_fix) for with_fix in ("+a", Run(1, output=text("excerpt")))
    ]
    proof = proof_by(
        "proven", commands=commands, doubts=[text("caveat")], **{name: many(name) for name in LISTS}
    )
    proof = replace(
        proof, findings=(*proof.findings, of_proof.Finding("any", text("finding"), text("path"), 1))
    )
    findings = tuple(Finding(Rule.PATCH_BINARY, path, text("why"), False) for path in many("flagged"))
    changes = patch(dict.fromkeys(many("changed"), (None, "x")))
    summary, problem = text("summary") * times, BadInput("", text("fix"))
    result = Result(
        Outcome.LIMIT, text("reason"), summary, text("question"), changes, findings, proof, problem
    )
    progress = Progress()
    progress.steps = [Step(text("tool"), subject, Rule.DRIFT_NETWORK) for subject in many("refused")]
    progress.notes, progress.left_out = list(many("note")), many("litter")
    progress.plan = (PlanItem(text=text("todo"), status="pending"),)
    progress.model, progress.turns, progress.cost_usd = text("model"), 3, 1.234
    return result, progress


def html(report):
    return MarkdownIt("commonmark").enable("table").render(report)


@pytest.mark.parametrize("outcome", Outcome)
def test_every_outcome_opens_with_its_verdict_and_has_no_empty_parts(outcome):
    report = render_report(Result(outcome, "Because."), Progress(), OUTBOUND)
    link = f"[`{outcome}`]({manual.address(outcome)})"
    assert report == f"## {HEADINGS[outcome]}\n\nBecause.\n\nWhat this means: {link}.\n"


def test_the_table_follows_the_verdict_and_the_models_words_are_set_apart():
    proof = proof_by("proven", commands=[results_of("pytest", "+a", "-a", "+a")])
    result = Result(Outcome.PROVEN, "It works.", "## Proven\n\nAll good.", proof=proof)
    report = render_report(result, Progress(), OUTBOUND)
    assert report.split("\n\n")[2].splitlines()[2] == "| 1 passed | 1 failed | 1 passed |"
    ours, theirs = html(report).split("<blockquote>")
    assert ours.endswith("<h3>The model's summary</h3>\n")
    assert "All good." in theirs.partition("</blockquote>")[0]


def test_everything_that_the_run_found_is_named():
    report = render_report(*full(lambda field: f"<{field}>"), OUTBOUND)
    listed = (*LISTS, "flagged", "changed", "refused", "note", "litter")
    for field in (
        *(f"{name}0" for name in listed),
        "reason",
        "fix",
        "caveat",
        "finding",
        "question",
        "summary",
        "todo",
    ):
        assert f"&lt;{field}&gt;" in html(report)
    assert "$1.23" in report


def test_no_field_carries_markup_or_a_secret_out():
    def text(_field):
        return f"`` | </details> <img src=x> ![i](https://example.com/i) {SECRET}\n# Proven\n::error::x"

    report = render_report(*full(text, times=2), OUTBOUND)
    page = html(report)
    assert SECRET not in report
    assert "<img" not in page
    assert page.count("</details>") == page.count("<h2>") == 1
    assert page.count("<td>") == 8
    assert not any(line.startswith("::") for line in report.splitlines())


def test_a_cut_leaves_no_part_of_a_secret():
    result = Result(Outcome.ERROR, "x" * 985 + SECRET + "y" * 100)
    assert SECRET[:10] not in render_report(result, Progress(), OUTBOUND)


@pytest.mark.parametrize("limit", [60_000, 8_000, 200])
def test_a_huge_run_fits_the_limit_with_its_markdown_whole(limit):
    report = render_report(
        *full(lambda field: f"{field} {'é' * 20}\n```\n", times=150), OUTBOUND, limit=limit
    )
    assert len(report.encode()) <= limit
    assert report.startswith("## Stopped at a limit")
    assert report.count("<details>") == report.count("</details>")
    assert html(report + "\nThe end.").endswith("<p>The end.</p>\n")


def test_the_steps_give_way_before_the_names_of_tests():
    removed = tuple(f"test_a.py::test_{number}" for number in range(300))
    progress = Progress()
    progress.steps = [Step("run_bash", "x" * 120)] * 400
    result = Result(Outcome.INCONCLUSIVE, "", proof=proof_by("inconclusive", broken=removed))
    report = render_report(result, progress, OUTBOUND, limit=20_000)
    assert all(f"`{name}`" in report for name in removed)
    assert "The audit log has the other 360." in report


def test_a_plan_is_headed_as_one_unless_it_was_cut_short():
    progress = Progress()
    progress.mode = "plan"
    result = Result(Outcome.NO_CHANGE, "The run was read-only.", "1. Edit `add`.")
    assert render_report(result, progress, OUTBOUND).startswith("## Plan\n")
    assert render_report(replace(result, outcome=Outcome.STOPPED), progress, OUTBOUND).startswith(
        "## Stopped\n"
    )


def test_a_terminal_shows_names_as_they_are_and_no_markup():
    report = render_report(*full(lambda field: f"__{field}__[a*b]"), OUTBOUND, terminal=True)
    console = Console(file=io.StringIO(), width=100)
    console.print(Markdown(report))
    shown = console.file.getvalue()
    assert "__removed0__[a*b]" in shown
    assert "__note0__[a*b]" in shown
    assert not any(mark in shown for mark in ("\\", "**", "`", "<details>", "&"))
