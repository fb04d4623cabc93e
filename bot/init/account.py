"""What `init` tells the user: where each part came from, what was left out, and what is left to do."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from bot.audit.text import one_line
from bot.forge.intake.acceptance import ACCEPT_LABEL
from bot.init.plan import Plan
from bot.init.workflow import env_lines

_PINNED = re.compile(r"@[0-9a-f]{40}$")


def describe(plan: Plan) -> Iterator[str]:
    yield from plan.sources
    checkout = [(f"{name}: {value}".lower(), "the checkout") for name, value in plan.checkout.items()]
    sections = {
        "On the runner": checkout + [(step.summary, step.origin) for step in plan.steps],
        "In the sandbox": [(line.text, line.origin) for line in (*plan.services, *plan.tests)],
        "Commented out in `test-command`": [(line.text, line.origin) for line in plan.optional],
    }
    for title, rows in sections.items():
        if rows:
            yield f"\n{title}:"
            yield from (f"  {_short(text)}  [{origin}]" for text, origin in rows)
    if plan.left_out:
        yield "\nLeft out:"
    for each in dict.fromkeys(plan.left_out):
        origin = f"  [{each.origin}]" if each.origin else ""
        yield f"  {_short(each.what)}{origin}: {each.reason}"


def _short(text: str) -> str:
    """Return a script on one line without its comments, or an action with a short commit id."""
    lines = [line.strip() for line in text.replace("\\\n", " ").splitlines()]
    joined = "; ".join(line for line in lines if line and not line.startswith("#"))
    return one_line(re.sub(r"(@[0-9a-f]{7})[0-9a-f]{33}", r"\1", joined), 100)


def left_to_do(plan: Plan, root: Path, action: str, *, prove: bool) -> Iterator[str]:
    yield from dict.fromkeys(plan.advice)
    if plan.tests:
        yield f"Run the runner's steps here, and try the sandbox:\n       {_doctor(plan, root)}"
    if not prove:
        yield "Add the secret:\n       gh secret set ANTHROPIC_API_KEY"
        yield 'In Settings > Actions, turn on "Allow GitHub Actions to create and approve pull requests".'
    if not _PINNED.search(action):
        yield f"Pin {action} to a commit (--action does it)."
    used = dict.fromkeys(step.summary for step in plan.steps if "uses" in step.fields)
    if unpinned := [uses for uses in used if not _PINNED.search(uses)]:
        yield f"Pin your CI's actions to commits too: {', '.join(unpinned)}."
    if prove:
        yield f"Make the label that accepts changes to tests:\n       gh label create {ACCEPT_LABEL}"
        yield "Commit the workflow to the default branch. Each pull request then gets a verdict."
    else:
        yield "Commit the workflow to the default branch, then comment `/agent fix` on an issue."


def _doctor(plan: Plan, root: Path) -> str:
    given = {
        "test-command": [line.text for line in plan.tests],
        "test-report": plan.reports,
        "services": [line.text for line in plan.services],
        "env": env_lines(plan.env),
    }
    words = ["glovebox", "doctor"]
    for name, values in given.items():
        for value in values:
            words += [f"--{name}", _local(value, plan, root)]
    return shlex.join(words)


def _local(text: str, plan: Plan, root: Path) -> str:
    """Return the text for a terminal, where nothing fills in GitHub's expressions."""
    for step in plan.steps:
        for name, value in re.findall(r'echo "([\w-]+)=(.*)" *>> *"?\$GITHUB_OUTPUT', step.summary):
            text = text.replace(f"${{{{ steps.{step.fields.get('id')}.outputs.{name} }}}}", value)
    text = text.replace("${{ github.workspace }}", str(root))
    return re.sub(r"\$\{\{ env\.(\w+) \}\}", r"${\1}", text)
