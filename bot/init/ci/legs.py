"""Reads one leg of a job into steps for the runner, test commands and linters."""

import re
from collections.abc import Collection, Sequence

from bot.init.ci import adjust
from bot.init.ci.actions import OTHER_CHECKOUT
from bot.init.ci.assemble import Assembler
from bot.init.ci.candidate import Candidate, servers
from bot.init.ci.databases import prefer_sqlite
from bot.init.ci.expressions import fill, holds, resolve
from bot.init.ci.job_reader import JobReader
from bot.init.ci.jobs import Job
from bot.init.ci.pieces import Script
from bot.init.ci.step_names import doubt_unread_suite, guess_the_tests, report_missed_steps
from bot.init.ci.tox import choose_environments, read_environments
from bot.init.ci.variables import names_in
from bot.init.lines import Command
from bot.init.parts import select_few
from bot.init.plan import Omission, Plan, Step
from bot.init.project import Project
from bot.tasks import TASK_VARIABLES

COPILOT = "copilot-setup-steps"


def read_leg(project: Project, job: Job) -> Candidate:
    plan = Plan()
    reader = JobReader(project, job, plan)
    items = reader.read()
    plan.not_run += reader.lost_tests
    scripts = [item for item in items if isinstance(item, Script)]
    adjust.drop_tests_that_cannot_run(scripts, plan)
    adjust.keep_packages_that_are_installed(scripts)
    adjust.activate_environment(items)
    guessed = None if reader.lost_tests or job.name == COPILOT else guess_the_tests(project, job, scripts)

    assembler = _assemble(project, job, items, plan)
    own = [each for each in assembler.tests if not _tests_a_copy(project, each, reader.checkouts.others)]
    tests = own or assembler.tests
    _report_what_is_missed(reader, assembler, tests, plan)
    _take_runner(job, plan)
    return Candidate(
        job,
        plan,
        tests,
        assembler.linters,
        lost_tests=[each.what for each in reader.lost_tests],
        guessed=guessed,
        obstacle=_obstacle(job, reader, tests, own),
        unset=reader.dropped,
        why_optional=_why_optional(job),
        selects_few=select_few(project, tests),
    )


def _assemble(project: Project, job: Job, items: Sequence[Step | Script], plan: Plan) -> Assembler:
    """Choose tox's environments and the database, and then make the steps and the commands."""
    scripts = [item for item in items if isinstance(item, Script)]
    environments, others = choose_environments(project, items)
    read_environments(project, scripts, environments)
    prefer_sqlite(scripts, f"{job.values} {environments}", plan)
    assembler = Assembler(project, plan, bool(servers(plan)), environments)
    assembler.add_job(items, whole=job.name == COPILOT)
    if others:
        plan.not_run.append(Omission(f"tox -e {','.join(others)}", "", "tox selects it too in CI"))
    return assembler


def _tests_a_copy(project: Project, command: Command, checkouts: Collection[str]) -> bool:
    """Whether it runs in a folder that no patch changes, such as a clone or an unpacked sdist."""
    folder = command.folder
    if any(f"{folder}/".startswith(f"{each}/") for each in checkouts):
        return True
    is_inside = bool(re.fullmatch(r"\w[\w./*-]*", folder))
    return is_inside and command.makes_no_folder and not project.matching(folder, f"{folder}/*")


def _report_what_is_missed(
    reader: JobReader, assembler: Assembler, tests: Sequence[Command], plan: Plan
) -> None:
    elsewhere = (each for each in assembler.tests if each not in tests)
    plan.not_run += (Omission(each.bare, each.origin, OTHER_CHECKOUT) for each in elsewhere)
    if tests:
        report_missed_steps(reader.names, tests, assembler.linters, plan)
        _doubt_variables(reader.unsure, tests, plan)
    else:
        doubt_unread_suite(reader.names, assembler.linters, plan)


def _doubt_variables(unsure: Collection[str], tests: Sequence[Command], plan: Plan) -> None:
    read = names_in("\n".join(f"{each.bare}\n{each.purpose.text}" for each in tests))
    for name in sorted(unsure):
        if name in read or name in TASK_VARIABLES:
            plan.doubts.append(
                f"The tests depend on `{name}`, which a step may change. The job's value was taken."
            )


def _why_optional(job: Job) -> str | None:
    if "pull_request" in job.events and holds(job.fields.get("if"), job.scope) is False:
        return "does not run for a pull request"
    return "CI lets it fail" if resolve(job.fields.get("continue-on-error"), job.scope) is True else None


def _take_runner(job: Job, plan: Plan) -> None:
    if re.fullmatch(r"ubuntu-(2[2-9]|[3-9]\d)\.04", job.runner):  # its packages' names may differ in another
        plan.runner = job.runner
    elif "ubuntu" not in job.runner.lower() and "${{" not in job.runner:
        plan.advice.append(f"Your CI runs on {job.runner}. Change `runs-on` if the steps need that runner.")


def _obstacle(job: Job, reader: JobReader, tests: Sequence[Command], own: Sequence[Command]) -> str | None:
    """Return why the leg as a whole cannot be carried over. `own` are the tests of this project."""
    if fill(job.fields.get("container"), job.scope):
        return "runs in a container, which `image` and `setup` can replace"
    if reader.obstacle:
        return reader.obstacle
    if tests and not own:
        return OTHER_CHECKOUT
    if reader.lost_tests and not tests:
        return f"its test command {reader.lost_tests[0].reason}"
    return None
