"""A sweep's first job: choose the issues, and hand them to a matrix. It needs only the standard library."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from decimal import Decimal

from bot.forge.client.api import GitHub, connect
from bot.forge.client.context import Context
from bot.forge.client.runner import Runner
from bot.forge.sweep.backlog import LeftOut, read_backlog
from bot.forge.sweep.size import MAX_PARALLEL, Allowance, size_sweep
from sandbox.errors import BadInput

DEFAULTS: Mapping[str, str] = {
    "command": "fix",
    "label": "agent-backlog",
    "budget-usd": "25",
    "max-cost-usd": "2.50",
    "max-minutes": "20",
    "max-parallel": "4",
}


@dataclass(frozen=True)
class Plan:
    """What the first job tells the last."""

    budget: float
    issues: list[int]
    left_out: dict[str, list[int]]  # by the reason
    triage: bool = False


def main(context: Context) -> int:
    typed = {name: context.inputs.get(name) or default for name, default in DEFAULTS.items()}
    budget, each, minutes, parallel = (
        _amount(name, typed[name]) for name in ("budget-usd", "max-cost-usd", "max-minutes", "max-parallel")
    )
    if (command := typed["command"].lower()) not in ("fix", "reproduce"):
        raise BadInput("A sweep's `command` is `fix` or `reproduce`.", "Give one of those, or leave it out.")
    if budget < each:
        raise BadInput(
            f"A budget of ${budget} does not cover one run, which may cost ${each}.",
            "Raise `budget-usd`, or lower `max-cost-usd`.",
        )
    github, runner = connect(context, installed=False), Runner(context.environ)
    triage = command == "reproduce"
    backlog = read_backlog(github, typed["label"], triage=triage)
    size = size_sweep(budget, each, float(minutes), _allowance(github))
    ready = sorted((entry for entry in backlog if not entry.left_out), key=lambda entry: entry.rank)
    taken, waiting = ready[: size.runs], ready[size.runs :]
    left_out = {f"It waits for a later sweep: {size.bound} allows no more.": [one.number for one in waiting]}
    left_out |= {why.value: [one.number for one in backlog if one.left_out is why] for why in LeftOut}
    left_out = {why: some for why, some in left_out.items() if some}
    plan = Plan(float(budget), [one.number for one in taken], left_out, triage)
    limits = {"max-cost-usd": str(each), "max-minutes": str(minutes)}
    runner.output(
        count=len(taken),
        matrix=json.dumps(
            {"include": [{"issue": one.number, "as-of": one.as_of, **limits} for one in taken]}
        ),
        max_parallel=max(1, min(int(parallel), MAX_PARALLEL)),
        plan=json.dumps(asdict(plan)),
    )
    if parallel > MAX_PARALLEL:
        runner.say(
            f"{MAX_PARALLEL} jobs run at a time: more could pass GitHub's limit on writes a minute.", "notice"
        )
    runner.say(f"Open issues labelled {typed['label']}: {len(backlog)}. This sweep takes {len(taken)}.")
    return 0


def _amount(name: str, text: str) -> Decimal:
    found = re.fullmatch(r"\$?([0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)", text)
    if not (found and Decimal(found[1]) > 0):
        raise BadInput(
            f"`{name}` is not a number above zero.", f"Give one such as `{name}: {DEFAULTS[name]}`."
        )
    return Decimal(found[1])


def _allowance(github: GitHub) -> Allowance | None:
    """Return the token's rate limit, or None. An Enterprise Server without limits answers 404."""
    limits = github.find("/rate_limit")
    core = limits and limits["resources"]["core"]
    return Allowance(core["limit"], core["remaining"]) if core else None
