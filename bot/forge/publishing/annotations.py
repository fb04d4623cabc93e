"""The findings, as annotations on their lines of the pull request."""

from bot.audit import events
from bot.forge.client.api import GitHubError
from bot.forge.publishing.context import PublishContext
from bot.result import Result

_NAME = "Glovebox findings"
_MOST = 50  # GitHub takes no more in one request


def placed_findings(result: Result) -> list[events.Finding]:
    evidence = result.verdict.evidence
    return [each for each in evidence.findings if each.line][:_MOST] if evidence else []


def post_annotations(publishing: PublishContext, commit: str, result: Result) -> None:
    """Make a neutral check run, which blocks no merge. If GitHub refuses it, note the cause."""
    if not (findings := placed_findings(result)):
        return
    out = publishing.outbound
    annotations = [
        {
            "path": out.exact(each.path),
            "start_line": each.line,
            "end_line": max(each.line, each.last_line),
            "annotation_level": "notice",
            "title": out.exact(each.id),
            "message": out.exact(each.text),
        }
        for each in findings
    ]
    summary = "These are advice. They do not change the verdict."
    output = {"title": out.exact(result.headline)[:200], "summary": summary, "annotations": annotations}
    check = {"name": _NAME, "head_sha": commit, "conclusion": "neutral", "output": output}
    try:
        # A repeat replaces the first, as it has the same name.
        publishing.github.write("POST", "check-runs", check)
    except GitHubError as error:
        cause = (
            "That needs `checks: write`."
            if error.status in (403, 404) and not error.retryable
            else error.what
        )
        publishing.note(f"The findings could not be shown on their lines. {cause}")
