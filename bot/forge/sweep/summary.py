"""A sweep's last job: one table of what became of each issue. It needs only the standard library."""

import io
import json
import re
import zipfile
from dataclasses import dataclass

from bot.forge.client.api import GitHub, GitHubError, connect
from bot.forge.client.artifacts import Uploaded, uploaded_by
from bot.forge.client.context import Context
from bot.forge.client.runner import Runner
from bot.forge.sweep import Plan
from sandbox.errors import BadInput

_MAX_FILE_BYTES = 4 * 1024**2
_LISTED = 100  # issues in one row


@dataclass(frozen=True)
class Ending:
    outcome: str
    cost_usd: float
    pull: int | None
    artifact: int
    run: str  # the head of the run's own log
    commit: str | None  # the one that caused or fixed the bug


def main(context: Context) -> int:
    try:
        plan = Plan(**json.loads(context.inputs.get("plan", "")))
    except (ValueError, TypeError):
        raise BadInput(
            "`plan` is not what the sweep's first job gave.", "Pass that job's `plan` output, as it is."
        ) from None
    github, runner = connect(context, installed=False), Runner(context.environ)
    bundles = _bundles(github) if plan.issues else {}
    runs = {number: _endings(github, bundles.get(number, [])) for number in plan.issues}
    spent = sum(map(_cost, runs.values()))
    runner.output(cost_usd=f"{spent:.2f}")
    runner.summary(_render(context, plan, runs, spent))
    return 0


def _bundles(github: GitHub) -> dict[int, list[Uploaded]]:
    """Return each issue's bundles, oldest first: a job that was run again has several.

    The jobs of a matrix share one set of outputs, so those are no use.
    """
    uploaded = uploaded_by(github, github.context.run_id)
    published = {(each.attempt, each.subject) for each in uploaded if not each.unpublished}
    bundles: dict[int, list[Uploaded]] = {}
    for each in uploaded:
        found = re.fullmatch("issue-([0-9]+)", each.subject)
        if found and not (each.unpublished and (each.attempt, each.subject) in published):
            bundles.setdefault(int(found[1]), []).append(each)
    return bundles


def _endings(github: GitHub, bundles: list[Uploaded]) -> list[Ending | None]:
    """Return one ending for each run. A run that was published twice was paid for once."""
    endings = {bundle.id: _ending(github, bundle.id) for bundle in bundles}
    return list({each.run if each else key: each for key, each in endings.items()}.values()) or [None]


def _cost(endings: list[Ending | None]) -> float:
    return sum(ending.cost_usd for ending in endings if ending)


def _ending(github: GitHub, artifact: int) -> Ending | None:
    """Read a run's ending. Only a word and numbers are taken, so a bundle cannot inject Markdown."""
    try:
        with zipfile.ZipFile(io.BytesIO(github.bundle(artifact))) as archive:
            result = json.loads(_read(archive, "result.json"))
            if "publish.jsonl" in archive.namelist():
                last = json.loads(_read(archive, "publish.jsonl").splitlines()[-1])["event"]
                result |= last if last["type"] == "sealed" else {"outcome": "error"}
            commit = _found_commit(archive) if result["outcome"] in ("reproduced", "already_fixed") else None
        outcome = re.fullmatch("[a-z_]{1,20}", result["outcome"])
        pull = re.search(r"/pull/(\d+)$", result["pull_request_url"] or "")
        cost = float(result["cost_usd"])
    except (GitHubError, zipfile.BadZipFile, LookupError, TypeError, ValueError):
        return None
    if not outcome:
        return None
    number = int(pull[1]) if pull else None
    return Ending(outcome[0], cost, number, artifact, str(result.get("audit_head", artifact)), commit)


def _found_commit(archive: zipfile.ZipFile) -> str | None:
    found = None
    with archive.open("audit.jsonl") as log:
        for line in log:
            if b'"event":{"type":"verdict_reached"' in line:
                found = json.loads(line)["event"]["reproduction"]["commit"]
    return found["id"] if found and re.fullmatch("[0-9a-f]{40,64}", found["id"]) else None


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as file:
        return file.read(_MAX_FILE_BYTES)


def _render(context: Context, plan: Plan, runs: dict[int, list[Ending | None]], spent: float) -> str:
    if not plan.issues and not plan.left_out:
        return "## Glovebox sweep\n\nNo open issue has the label."

    def link(number: int, kind: str = "issues") -> str:
        return f"[#{number}]({context.repository_url}/{kind}/{number})"

    def made(ending: Ending) -> str:
        if plan.triage and ending.commit:
            return f"[{ending.commit[:12]}]({context.repository_url}/commit/{ending.commit})"
        return link(ending.pull, "pull") if ending.pull else ""

    heading = ["Issue", "Outcome", "Commit" if plan.triage else "Pull request", "Cost", "Evidence"]
    rows = [heading, ["---", "---", "---", "--:", "---"]]
    endings = {number: each[-1] for number, each in runs.items()}
    for number, ending in endings.items():
        if ending:
            bundle = f"[Bundle]({context.run_url}/artifacts/{ending.artifact})"
            rows.append(
                [link(number), f"`{ending.outcome}`", made(ending), f"${_cost(runs[number]):.2f}", bundle]
            )
        else:
            rows.append(
                [link(number), "Its job left no finished bundle.", "", "?", f"[Run]({context.run_url})"]
            )
    for reason, numbers in plan.left_out.items():
        more = f" and {len(numbers) - _LISTED} more" if len(numbers) > _LISTED else ""
        rows.append([" ".join(map(link, numbers[:_LISTED])) + more, f"Left out. {reason}", "", "", ""])
    counted = f"{heading[2]}s: {sum(bool(ending and made(ending)) for ending in endings.values())}"
    cost = f"${spent:.2f} of ${plan.budget:.2f}"
    if not all(map(all, runs.values())):
        cost = f"at least {cost}"
    left_out = sum(map(len, plan.left_out.values()))
    totals = f"Runs: {len(endings)} · {counted} · Left out: {left_out} · Cost: {cost}"
    return "\n".join(["## Glovebox sweep", "", totals, "", *(f"| {' | '.join(row)} |" for row in rows)])
