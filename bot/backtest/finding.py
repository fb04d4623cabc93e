"""Finds tasks: the commits that `prove` calls `proven`."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from bot.backtest import history
from bot.backtest.history import Commit
from bot.backtest.issues import github_of, issue_for
from bot.backtest.progress import Bar
from bot.backtest.site import Site
from bot.backtest.task import HiddenTest, Skipped, Stored, Task
from bot.context.run_context import find_secrets, public_settings
from bot.forge.client.api import GitHub, GitHubError
from bot.job import Document
from bot.outcome import Outcome
from bot.proof.results import CommandResults
from bot.proof.verdict import Proof
from bot.result import Result
from bot.run.given import job_for_diff
from bot.settings import SandboxSettings
from sandbox.errors import BadInput

NOT_BOTH = "does not change both code and tests"
OTHER_DEPENDENCIES = "needs other dependencies than those installed"

_PROOFS_FOR_A_TASK = 10  # the search gives up after this many times `limit`
_PROVING = {*SandboxSettings.model_fields, "test_command", "suite", "test_report", "test_paths"}


class _Found(Stored):
    settings: dict[str, object]
    task: Task | None = None
    skipped: Skipped | None = None


def find_tasks(site: Site, limit: int, bar: Bar) -> tuple[list[Task], Counter[str]]:
    history.check_whole(site.clone)
    tasks, skipped = list[Task](), Counter[str]()
    github = github_of(site.clone, site.environ)
    for commit in islice(_candidates(site, skipped), _PROOFS_FOR_A_TASK * limit):
        bar.working_on(f"{commit.id[:12]} {commit.title}")
        found = _judged(site, commit)
        if found.skipped:
            skipped[found.skipped.reason] += 1
            bar.say(f"{commit.id[:12]} is skipped: {found.skipped.detail}")
        if found.task:
            tasks.append(_told(site, found.task, commit, github, bar))
            bar.advance(f"{commit.id[:12]} is a task: {commit.title}")
        if len(tasks) == limit:
            break
    return tasks, skipped


def _candidates(site: Site, skipped: Counter[str]) -> Iterator[Commit]:
    for commit, parent in history.commits(site.clone, site.options.since):
        if candidate := history.read_commit(site.clone, commit, parent, site.settings.test_paths):
            yield candidate
        else:
            skipped[NOT_BOTH] += 1


def _judged(site: Site, commit: Commit) -> _Found:
    """Prove the commit, unless that was done under the same settings. One that could not run is retried."""
    name, settings = f"proofs/{commit.id[:12]}", public_settings(site.settings, site.environ, _PROVING)
    found = site.folder.read(f"{name}/found.json", _Found)
    if found and found.settings == settings:
        return found
    job = job_for_diff(site.source(commit.parent), commit.diff)
    result = site.run(job, site.folder.path / name, site.settings)
    if result.problem and not isinstance(result.problem, BadInput):
        raise result.problem  # no sandbox, no disk: every other commit would fail the same way
    scrub = find_secrets(site.settings, site.environ).scrub
    if result.outcome is Outcome.PROVEN and result.proof:
        found = _Found(settings=settings, task=_task(commit, result.proof, scrub))
    else:
        skipped = Skipped(reason=_why_not(result), detail=scrub(result.reason))
        found = _Found(settings=settings, skipped=skipped)
    if result.outcome is not Outcome.ERROR:
        site.folder.save(f"{name}/found.json", found)
    return found


def _why_not(result: Result) -> str:
    if result.problem or (result.proof and result.proof.lacks_dependencies):
        return OTHER_DEPENDENCIES
    return f"is {result.outcome}, not proven"


def _task(commit: Commit, proof: Proof, scrub: Callable[[str], str]) -> Task:
    commands = (results for results in proof.commands if not results.full_runs.is_check)
    return Task(
        id=commit.id[:12],
        title=commit.title,
        base=commit.parent,
        source="commit message",
        documents=(Document("description of the change", None, commit.message),),
        diff=commit.diff,
        tests=tuple(test for results in commands for test in _hidden_tests(results, proof, scrub)),
    )


def _hidden_tests(results: CommandResults, proof: Proof, scrub: Callable[[str], str]) -> Iterator[HiddenTest]:
    """The tests that show the real fix, and those that pass both with it and without it."""
    command, full = scrub(results.command), results.full_runs
    shown, flaky = set(proof.tests("shown")), set(proof.tests("flaky"))
    if full.with_fix.cases is None:
        yield HiddenTest(command=command, name=command, shows_fix=results.command in shown)
    runs = (full.before, *results.runs("without_fix"))
    without = {name: case for run in runs for name, case in run.tests.items()}
    for name, case in full.with_fix.tests.items():
        held = case.passed and name in without and without[name].passed and name not in flaky
        if held or name in shown:
            yield HiddenTest(
                command=command, name=name, shows_fix=not held, file=case.file, inline=case.inline
            )


def _told(site: Site, task: Task, commit: Commit, github: GitHub | None, bar: Bar) -> Task:
    """Give the task its issue. One that the model has worked on keeps the text that it had."""
    if site.folder.bundle(task.id).exists() and (begun := site.folder.task(task.id)):
        return begun
    try:
        documents = issue_for(github, commit) if github else ()
    except GitHubError as error:
        bar.say(f"The issue of {task.id} could not be read, so its commit message is used. {error.what}")
        return task
    return task.model_copy(update={"source": "issue", "documents": documents}) if documents else task
