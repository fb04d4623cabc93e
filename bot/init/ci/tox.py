"""Which of the environments that a plugin of tox selects in CI hold the everyday tests."""

import re
from collections.abc import Mapping

from bot.init.ci.programs import Kind, kind_of_name
from bot.init.project import Project
from bot.tasks import Files
from bot.tasks.tox import selected_in_ci

_MAX_ENVIRONMENTS = 4
_FOR_A_PYTHON = re.compile(r"(^|-)(py)?[\d.]+(-|$)")


def choose_environments(project: Project, python: str, env: Mapping[str, str]) -> tuple[str, list[str]]:
    """Return those to run, as `-e` takes them, and the others. The plugins do not work in the sandbox."""
    selected = selected_in_ci(Files(project.tracked_text), python, env)
    tests = [
        name
        for name in selected
        if _FOR_A_PYTHON.search(name) and kind_of_name(name) not in (Kind.LINT, Kind.UNNEEDED)
    ][:_MAX_ENVIRONMENTS]
    return ",".join(tests), [name for name in selected if name not in tests]
