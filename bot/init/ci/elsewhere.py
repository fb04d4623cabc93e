"""CI on other services. Its jobs are not read, so the user is told that it may run more."""

from bot.init.plan import Omission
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


def ci_files(project: Project) -> list[str]:
    return project.matching("Jenkinsfile", *(f"{name}.{end}" for name in _NAMES for end in ("yml", "yaml")))


def unread_files(project: Project) -> list[Omission]:
    return [Omission("its jobs", name, "only GitHub's workflows are read") for name in ci_files(project)]
