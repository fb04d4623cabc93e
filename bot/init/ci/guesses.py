"""Whether CI bears out a test command that was guessed from the manifests."""

import posixpath
import re
from collections.abc import Sequence

from bot.init.ci.candidate import Candidate, servers
from bot.init.ci.elsewhere import ci_files
from bot.init.ci.names import says_test
from bot.init.plan import Omission, Plan
from bot.init.project import Project
from bot.tasks import Files, call_of

_RUNNER = re.compile(r"\b(pytest|tox|nox|phpunit|rspec|ctest|mvnw?|gradlew?|[\w.]+ (?:test|check))\b")
_NO_JOB = "No job of your CI has tests that can be carried over, so the command is a guess."
_SETTINGS_OF = {"tox": "tox.ini", "nox": "noxfile.py"}


def doubts_about_guess(
    project: Project, plan: Plan, legs: Sequence[Candidate], unread: Sequence[Omission]
) -> list[str]:
    """A guess stands if CI names its test runner. `unread` are the workflows that could not be read."""
    if any(each.has_tests or says_test(each.label) for each in legs):
        return [] if not unread and _jobs_bear_out(project, plan, legs) else [_NO_JOB]
    called = (posixpath.basename(each.what.partition("@")[0]) for each in unread if "@" in each.what)
    if unread and not _names_runners(project, "\n".join(called), plan):
        return [_NO_JOB]
    files = ci_files(project)
    if files and not _names_runners(project, "\n".join(map(project.text, files)), plan):
        return [f"The command is a guess, and {files[0]} does not name its test runner."]
    return []


def _jobs_bear_out(project: Project, plan: Plan, legs: Sequence[Candidate]) -> bool:
    """Whether the job that cannot be carried over uses the guess's test runner, in the same folder."""
    testing = sorted((leg for leg in legs if leg.has_tests), key=lambda leg: leg.rank)
    everyday = [leg for leg in testing if leg.standing == testing[0].standing]
    tests = [command for leg in everyday for command in leg.tests]
    if len(plan.tests) != 1 or "cd " in plan.tests[0].text or any(each.stages[-1].folder for each in tests):
        return False
    if not everyday or servers(everyday[0].plan):
        return False
    texts = [text for each in tests for text in (each.bare, each.purpose.text)]
    texts += (text for leg in everyday for text in leg.lost_tests)
    return _names_runners(project, "\n".join(texts), plan)


def _names_runners(project: Project, text: str, plan: Plan) -> bool:
    """Whether the text, or the settings of a program in it, names the runner of each of the plan's lines."""
    text = re.sub(r"\bcargo (\+\S+ |hack )*(test|nextest)", "cargo test", text).replace("py.test", "pytest")
    named = {*_RUNNER.findall(text)}
    for program in named & _SETTINGS_OF.keys():
        named.update(_RUNNER.findall(project.text(_SETTINGS_OF[program])))
    for words in [each.split() for each in named if each.startswith("make ")]:
        call = call_of(words, Files(project.tracked_text))
        named.update(_RUNNER.findall(call.script if call else ""))
    return all(named.intersection(_RUNNER.findall(line.text)) for line in plan.tests)
