"""Makes the plan: from `copilot-setup-steps`, else from the job that runs the tests, else from manifests."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from bot.init.ci.choose import COPILOT, Candidate, read_job
from bot.init.ci.jobs import find_jobs
from bot.init.extension import find_extension
from bot.init.plan import Line, Omission, Plan, Step
from bot.init.project import Project
from bot.init.recipes import find_recipes, plan_of
from sandbox.errors import BadInput

_MAX_LINTERS = 3
# A test command that starts with one of these works only if the set-up steps provide it.
_TOOLS = re.compile(r"\b(tox|nox|uv|poetry|pdm|hatch|pipenv|nextest|hack|pnpm|yarn|bun|meson|just)\b")
_NEEDS_NO_REBUILD = re.compile(r"\b(build_ext|maturin|pip install|cargo|ctest|npm)\b")
_RUNNER = re.compile(r"(uv|poetry|pdm|pipenv) run (--no-sync )?")
_ACTIVATION = re.compile(r"(source|\.) \S+ && ")


def guess(project: Project) -> Plan:
    plan = plan_of(find_recipes(project.root, project.files))
    if plan.sources:
        plan.advice.insert(0, "Check the install steps. The sandbox has only what they install.")
    else:
        plan.advice.insert(
            0, "No known kind of project was found. Add your install steps, and set `test-command`."
        )
    if ".gitmodules" in project.files:
        plan.checkout["submodules"] = "recursive"
    if project.matching("compose.y*ml", "docker-compose.y*ml"):
        plan.advice.append("If the tests need a database or another server, name it in `services`.")
    return plan


def make_plan(project: Project, job: str | None = None) -> Plan:
    """`job` names the job to take the tests from, as ID or FILE:ID."""
    unread: list[Omission] = []
    candidates = [read_job(project, legs) for legs in find_jobs(project, unread)]
    copilot = next((each for each in candidates if each.job.name == COPILOT), None)
    testing = sorted((each for each in candidates if each.has_tests), key=lambda each: each.rank)
    chosen = _named(job, candidates) if job else _best(testing)
    if copilot and not job and not copilot.obstacle and (copilot.plan.steps or copilot.tests):
        plan = _from_copilot(project, copilot, chosen)
    elif chosen:
        plan = _from_job(project, chosen, "Took the steps from")
    else:
        plan = guess(project)
        if candidates or unread:
            plan.sources.insert(
                0, "No job of your CI has tests that can be carried over, so this is a guess."
            )
    if not plan.optional or not chosen:
        plan.optional = _linters(candidates) or plan.optional or guess(project).optional
    blocked = [Omission(each.job.origin, "", each.obstacle) for each in testing if each.obstacle]
    plan.left_out = [*unread, *blocked, *plan.left_out]
    others = dict.fromkeys(
        _label(each) for each in testing if each not in (chosen, copilot) and not each.obstacle
    )
    if others:
        plan.sources.append(f"Other jobs run tests too, and --job takes one of them: {', '.join(others)}.")
    return plan


def _best(testing: Sequence[Candidate]) -> Candidate | None:
    """Return the best job that can be carried over, unless it is a special case of one that cannot."""
    usable = next((each for each in testing if not each.obstacle), None)
    if usable and usable.rank[:2] > testing[0].rank[:2]:
        return None
    return usable


def _label(candidate: Candidate) -> str:
    return f"{candidate.job.document.path.rpartition('/')[2]}:{candidate.job.name}"


def _named(name: str, candidates: Sequence[Candidate]) -> Candidate:
    for candidate in candidates:
        if name in (candidate.job.name, _label(candidate)):
            if candidate.obstacle or not candidate.tests:
                cause = candidate.obstacle or "no test command was recognised in it"
                raise BadInput(f"The job `{name}` cannot be used: {cause}.", "Name another, or use --no-ci.")
            return candidate
    known = ", ".join(dict.fromkeys(_label(each) for each in candidates if each.tests)) or "none"
    raise BadInput(f"No Linux job is called `{name}`.", f"Give --job one of those that run tests: {known}.")


def _from_job(project: Project, candidate: Candidate, verb: str) -> Plan:
    plan, job = candidate.plan, candidate.job
    plan.sources.append(f"{verb} {job.origin}" + (f", with {job.leg}." if job.leg else "."))
    _rebuild_extension(project, plan)
    return plan


def _from_copilot(project: Project, copilot: Candidate, tester: Candidate | None) -> Plan:
    """That job installs for an agent, and seldom tests. Take the test command from elsewhere."""
    plan = _from_job(project, copilot, "Took the set-up from")
    if plan.tests:
        return plan
    installed = " ".join(str(step.fields) for step in plan.steps).lower()
    commands = " ".join(line.text for line in tester.plan.tests) if tester else ""
    if tester and all(tool in installed for tool in _TOOLS.findall(commands)):
        plan.sources.append(f"Took the test command from {tester.job.origin}.")
        source, steps = tester.plan, tester.warm_ups
        origin = f"job `{tester.job.name}`, "
    else:
        source, steps, origin = guess(project), [], ""
        plan.sources.append("The test command is a guess from the manifests.")
    plan.steps += [replace(step, origin=origin + step.origin) for step in steps]
    plan.tests = [replace(line, origin=origin + line.origin) for line in source.tests]
    plan.env, plan.services = source.env, plan.services or source.services
    plan.optional = plan.optional or source.optional
    _rebuild_extension(project, plan)
    return plan


def _rebuild_extension(project: Project, plan: Plan) -> None:
    """CI compiles an extension as it installs. The sandbox installs nothing, even under tox."""
    extension = find_extension(project)
    if not extension:
        return
    for index, line in enumerate(plan.tests):
        if _NEEDS_NO_REBUILD.search(line.text):
            continue
        earlier, joiner, test = line.text.rpartition(" && ")
        if "cd " in earlier:  # the rebuild must start at the top
            earlier, joiner, test = "", "", line.text
        runner = _first_match(_RUNNER, line.text)
        plan.tests[index] = Line(f"{earlier}{joiner}{runner}{extension.rebuild} && {test}", line.origin)
        installer = f"{_first_match(_ACTIVATION, line.text)}{runner}python -m pip"
        if runner.startswith("uv"):
            installer = "uv pip"
        step = Step(
            {"run": f"{installer} install {shlex.join(extension.requires)}"}, "the extension's build tools"
        )
        if step not in plan.steps:
            plan.steps.append(step)


def _first_match(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text)
    return found[0] if found else ""


def _linters(candidates: Sequence[Candidate]) -> list[Line]:
    lines = {
        line.text: Line(line.text, each.job.origin)
        for each in candidates
        if not each.has_tests
        for line in each.plan.optional
    }
    return list(lines.values())[:_MAX_LINTERS]
