"""What `init` tells the user: where each part came from, what was left out, and what is left to do."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from bot.audit.text import one_line
from bot.forge.intake.acceptance import ACCEPT_LABEL
from bot.init.plan import Omission, Plan
from bot.toml_text import assignment, quoted
from sandbox.workspace.notes import listed

_PINNED = re.compile(r"@[0-9a-f]{40}$")
_MOST_JOBS = 12


def describe(plan: Plan) -> Iterator[str]:
    yield from plan.sources
    checkout = [(f"{name}: {value}".lower(), "the checkout") for name, value in plan.checkout.items()]
    sections = {
        "On the runner": checkout + [(step.summary, step.origin) for step in plan.steps],
        "In the sandbox": [(line.text, line.origin) for line in (*plan.services, *plan.tests, *plan.linters)],
    }
    for title, rows in sections.items():
        if rows:
            yield f"\n{title}:"
            yield from (f"  {_short(text)}  [{origin}]" for text, origin in rows)
    if plan.left_out:
        yield "\nLeft out:"
    yield from map(_row, {(each.what, each.reason): each for each in plan.left_out}.values())
    if plan.not_run:
        yield "\nYour CI also runs these on Linux, and Glovebox will not:"
        yield from not_run_rows(plan)


def not_run_rows(plan: Plan) -> list[str]:
    """Return a row for each command and reason, with its jobs. Commands that differ in numbers share one."""
    groups: dict[tuple[str, str], list[Omission]] = defaultdict(list)
    for each in plan.not_run:
        groups[re.sub(r"\d+", "", each.what), each.reason].append(each)
    rows = []
    for group in groups.values():
        first, *others = dict.fromkeys(each.what for each in group)
        jobs = listed([*dict.fromkeys(each.origin for each in group)], _MOST_JOBS)
        remark = f" (and {len(others)} like it)" if others else ""
        rows.append(_row(Omission(first, jobs, group[0].reason), remark))
    return rows


def _row(omission: Omission, remark: str = "") -> str:
    origin = f"  [{omission.origin}]" if omission.origin else ""
    return f"  {_short(omission.what)}{remark}{origin}: {omission.reason}"


def _short(text: str) -> str:
    """Return a script on one line without its comments, or an action with a short commit id."""
    lines = [line.strip() for line in text.replace("\\\n", " ").splitlines()]
    joined = "; ".join(line for line in lines if line and not line.startswith("#"))
    return one_line(re.sub(r"(@[0-9a-f]{7})[0-9a-f]{33}", r"\1", joined), 100)


def left_to_do(plan: Plan, root: Path, action: str, *, prove: bool) -> Iterator[str]:
    yield from dict.fromkeys(plan.advice)
    if plan.tests:
        if plan.services or plan.runner_env:
            yield f"For a terminal, add this to ~/.config/glovebox/config.toml:\n{_own_settings(plan, root)}"
        yield "Install the project here as usual, with all that the runner's steps install or fetch."
        yield "Check with `glovebox doctor`, and then use `glovebox prove`."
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
        yield "Commit both files to the default branch. Each pull request then gets a verdict."
    else:
        yield "Commit both files to the default branch, then comment `/agent fix` on an issue."


def _own_settings(plan: Plan, root: Path) -> str:
    """Return what only the workflow holds, since a repository's file may not open anything."""
    table = f"repository.{quoted(str(root))}"
    text = f"[{table}]\n"
    if plan.services:
        text += assignment("services", [line.text for line in plan.services])
    if plan.runner_env:
        text += f"[{table}.env]\n" + "".join(assignment(name, "ITS VALUE HERE") for name in plan.runner_env)
    return indent(text, " " * 7).rstrip()
