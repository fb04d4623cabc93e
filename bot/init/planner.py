"""Makes the plan: from the CI jobs that run the tests, or else from the manifests."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from bot.init.ci import elsewhere
from bot.init.ci.actions import OTHER_CHECKOUT
from bot.init.ci.candidate import Candidate, suite_first
from bot.init.ci.guesses import doubts_about_guess
from bot.init.ci.jobs import find_jobs
from bot.init.ci.legs import COPILOT, read_leg
from bot.init.ci.names import oddness, says_test
from bot.init.combine import combine, not_run
from bot.init.extension import find_extension
from bot.init.plan import Omission, Plan, Step
from bot.init.project import Project
from bot.init.recipes import find_recipes, plan_of
from sandbox.errors import BadInput

_NEEDS_NO_REBUILD = re.compile(
    r"\b(build_ext|setup\.py build .*\bbuild/lib|maturin|pip install|cargo|ctest|npm)\b"
)
_RUNNER = re.compile(r"(uv|poetry|pdm|pipenv) run (--no-sync )?")
_ACTIVATION = re.compile(r"(source|\.) \S+ && ")


def guess(project: Project) -> Plan:
    plan = plan_of(find_recipes(project.root, project.files))
    if plan.sources:
        plan.advice.insert(0, "Check the install steps. The sandbox has only what they install.")
    else:
        plan.advice.insert(0, "No known kind of project was found. Add your install steps to the workflow.")
    if not plan.tests:
        plan.doubts.append("No test command was found.")
    if ".gitmodules" in project.files:
        plan.checkout["submodules"] = "recursive"
    if project.matching("compose.y*ml", "docker-compose.y*ml"):
        plan.advice.append("If the tests need a database or another server, name it in `services`.")
    return plan


def make_plan(project: Project, job: str | None = None) -> Plan:
    """`job` names the only job to take the tests from, as ID or FILE:ID."""
    unread: list[Omission] = []
    jobs = [[read_leg(project, leg) for leg in legs] for legs in find_jobs(project, unread)]
    legs = [leg for legs in jobs for leg in suite_first(legs)]
    ranked = sorted(_with_a_required_suite(legs), key=lambda each: each.rank)
    best = _named(job, ranked) if job else _best(ranked)
    required = [each for each in ranked if each.is_required and each.job.name != COPILOT]
    if best:
        own = [
            each
            for each in ranked
            if each.job.origin == best.job.origin and each.is_required == best.is_required
        ]
        others = [each for each in required if each not in own]
        passed_over = [each for each in others if job and each.has_tests]
        plan = combine(project, best, [*own, *(each for each in others if each not in passed_over)])
        plan.not_run += (each for leg in passed_over for each in not_run(leg, "--job names another job"))
        optional = (each for each in ranked if each.is_everyday and each not in (*required, *own))
        plan.not_run += (
            each
            for leg in optional
            if leg.has_tests or leg.linters
            for each in not_run(leg, leg.why_not_required or "")
        )
        if best.is_doubtful and not job:
            plan.doubts.append(f"`{best.tests[0].bare}` was taken for the tests, though no rule knows it.")
        if _passes_over_tests(best, required) and not job:
            plan.doubts.append(
                f"{best.label} looks like a special case, and was preferred to the other jobs."
            )
        _rebuild_extension(project, plan)
    else:
        plan = _guess_beside_ci(project, legs, unread)
        named = required if any(leg.has_tests for leg in required) else ranked  # CI may let its tests fail
        plan.not_run = [each for leg in named for each in not_run(leg, leg.obstacle or "is not carried over")]
    plan.not_run += (*unread, *_unrecognised(required), *elsewhere.unread_files(project))
    return plan


def _with_a_required_suite(legs: Sequence[Candidate]) -> Sequence[Candidate]:
    """Some projects let their only test job fail, so that one leg does not cancel the others."""
    if any(each.is_required and each.has_tests and each.has_ordinary_name for each in legs):
        return legs
    return [replace(each, why_optional=None) if each.is_named_for_tests else each for each in legs]


def _unrecognised(required: Sequence[Candidate]) -> list[Omission]:
    """Return the jobs that may test in a way that no rule knows, such as through Docker or an action."""
    known = {each.label for each in required if each.has_tests or each.linters or each.plan.not_run}
    labels = dict.fromkeys(each.label for each in required if each.label not in known)
    return [Omission("other steps", label, "none is known to be a test") for label in labels]


def _passes_over_tests(best: Candidate, required: Sequence[Candidate]) -> bool:
    """Whether another job's id says that it has the tests, and the chosen job's is less sure to mean that."""
    others = [each for each in required if each.job.origin != best.job.origin]
    others = [each for each in others if best.is_narrow or not each.is_narrow]
    if not best.is_everyday:
        return any(says_test(each.label) for each in others)
    if oddness(best.job.name):
        return any(says_test(each.job.name) and not oddness(each.job.name) for each in others)
    if best.has_ordinary_name:
        return False
    named = [each for each in others if each.is_named_for_tests]
    is_sure = says_test(" ".join([best.job.name, *(each.bare + each.purpose.text for each in best.tests)]))
    return any(not (each.has_tests and is_sure) for each in named)


def _best(ranked: Sequence[Candidate]) -> Candidate | None:
    """Return the best leg that can be carried over, unless it is a special case of one that cannot."""
    own = (each for each in ranked if each.obstacle != OTHER_CHECKOUT)
    testing = [each for each in own if each.has_tests and not (each.is_guess and each.unusual)]
    usable = next((each for each in testing if not each.obstacle), None)
    if usable and usable.standing > testing[0].standing:
        return None
    if usable and testing[0].is_named_for_tests and not says_test(usable.job.name):
        return None
    return usable


def _named(name: str, ranked: Sequence[Candidate]) -> Candidate:
    named = [each for each in ranked if name in (each.job.name, each.label)]
    if not named:
        known = ", ".join(dict.fromkeys(each.label for each in ranked if each.tests)) or "none"
        raise BadInput(
            f"No Linux job is called `{name}`.", f"Give --job one of those that run tests: {known}."
        )
    if usable := next((each for each in named if each.tests and not each.obstacle), None):
        return usable
    cause = named[0].obstacle or "no test command was recognised in it"
    raise BadInput(f"The job `{name}` cannot be used: {cause}.", "Name another, or use --no-ci.")


def _guess_beside_ci(project: Project, legs: Sequence[Candidate], unread: Sequence[Omission]) -> Plan:
    """Take the test command from the manifests, and the set-up from Copilot's job if there is one."""
    plan = guess(project)
    copilot = next((each for each in legs if each.job.name == COPILOT and not each.obstacle), None)
    if copilot and copilot.plan.steps:
        plan.sources.append(f"Took the set-up from {copilot.job.origin}.")
        plan = replace(copilot.plan, sources=plan.sources, tests=plan.tests, doubts=plan.doubts)
    plan.doubts += doubts_about_guess(project, plan, legs, unread)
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
        plan.tests[index] = replace(line, text=f"{earlier}{joiner}{runner}{extension.rebuild} && {test}")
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
