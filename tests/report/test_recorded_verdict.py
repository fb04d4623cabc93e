"""Every report shows the verdict that the log records."""

import html

from bot.audit.bundle import open_bundle
from bot.cli import main
from bot.context.run_context import open_context
from bot.guard.rules import Finding, Rule
from bot.job import Trigger
from bot.report.finish import finish
from bot.report.markdown import render_opening
from bot.result import Result
from bot.run.ending import record_verdict
from bot.settings import Settings
from tests.audit.bundles import V1
from tests.proof.patches import patch
from tests.proof.worlds import proof_by, results_of


def test_the_log_holds_the_whole_verdict_and_each_report_shows_it(tmp_path, capsys):
    commands = [results_of("pytest", "+a", "-a", "+a")]
    proof = proof_by("proven", commands=commands, shown=["test_sum"], doubts=["One doubt."])
    flag = Finding(Rule.PATCH_BINARY, "a.bin", "It is binary.", False)
    result = Result(
        proof.outcome, proof.reason, patch=patch({"a.bin": (None, "x")}), findings=(flag,), proof=proof
    )
    with open_context(Settings(), Trigger("cli", "maintainer"), "Fix it.", tmp_path, {}) as context:
        finish(context, record_verdict(result, context))
        pull_request = render_opening(result, context.outbound)

    bundle = open_bundle(tmp_path)
    assert bundle.verdict == result.verdict
    assert (bundle.verdict.ready, bundle.result["ready"]) == (False, False)
    main(["audit", "show", str(tmp_path)], {})
    page = html.unescape((tmp_path / "report.html").read_text()).partition('id="timeline"')[0]
    reports = [capsys.readouterr().out, (tmp_path / "report.md").read_text(), page]
    for text in ("Proven", "So say the tests.", "One doubt.", *bundle.verdict.draft_reasons):
        assert all(text in report for report in (*reports, pull_request))
    for text in ("test_sum", "1 failed"):
        assert all(text in report for report in reports)
    assert bundle.verdict.draft_reasons


def test_a_bundle_of_the_first_release_has_no_ready_field():
    bundle = open_bundle(V1)
    assert "ready" not in bundle.result
    assert (bundle.verdict.outcome, bundle.verdict.ready) == ("proven", None)
