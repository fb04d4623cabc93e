"""CI on other services. Its jobs are not read, so the user is told that it may run more."""

import re

from bot.init.plan import Omission, Plan
from bot.init.project import Project

_NAMES = (
    ".circleci/config",
    ".builds/*",
    ".build",
    ".buildkite/*",
    ".forgejo/workflows/*",
    ".gitea/workflows/*",
    ".semaphore/*",
    ".woodpecker*",
    ".gitlab-ci",
    ".travis",
    ".drone",
    ".cirrus",
    ".appveyor",
    "appveyor",
    "azure-pipelines*",
    ".azure-pipelines/*",
    "bitbucket-pipelines",
)
_RUNNER = re.compile(r"\b(pytest|tox|phpunit|rspec|ctest|mvnw?|gradlew?|[\w.]+ (test|check))\b")


def _files(project: Project) -> list[str]:
    return project.matching("Jenkinsfile", *(f"{name}.{end}" for name in _NAMES for end in ("yml", "yaml")))


def unread_files(project: Project) -> list[Omission]:
    return [Omission("its jobs", name, "only GitHub's workflows are read") for name in _files(project)]


def doubts_about_guess(project: Project, plan: Plan) -> list[str]:
    """A guess stands if the other service's files name its test runner."""
    files = _files(project)
    if not files or names_runners("\n".join(map(project.text, files)), plan):
        return []
    return [f"The command is a guess, and {files[0]} does not name its test runner."]


def names_runners(text: str, plan: Plan) -> bool:
    """Whether the text names the test runner of each of the plan's commands."""
    named = {found[0] for found in _RUNNER.finditer(text)}
    return all(named & {found[0] for found in _RUNNER.finditer(line.text)} for line in plan.tests)
