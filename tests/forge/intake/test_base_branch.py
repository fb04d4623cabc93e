"""A pull request goes into the branch that was checked out, and carries no other branch's commits."""

import pytest

from tests.doubles.github import events
from tests.support.repos import commit, git


@pytest.fixture
def checkout(action, github, tmp_path):
    """`develop` is one commit ahead of `main`. Checks out a branch for the action."""
    github.push("develop", {"unreleased.py": "X = 1\n"})

    def check_out(branch, *commands):
        git(tmp_path, "clone", "-q", "--depth=1", "-b", branch, github.bare.as_uri(), "checkout")
        action.workspace = tmp_path / "checkout"
        for command in commands:
            git(action.workspace, *command.split())
        return action.workspace

    return check_out


@pytest.fixture
def patches():
    return {}


@pytest.mark.parametrize(
    ("branch", "commands", "asked", "base"),
    [
        ("develop", [], "", "develop"),
        ("develop", ["checkout -q --detach"], "develop", "develop"),
        ("main", ["checkout -q --detach"], "", "main"),
        ("main", ["checkout -qb scratch"], "", "main"),
        ("main", ["checkout -q --detach"], "refs/heads/develop", "develop"),  # an older commit of it
    ],
)
def test_the_base_follows_the_checkout(action, github, issue, checkout, branch, commands, asked, base):
    checkout(branch, *commands)
    action.ask(issue, base_branch=asked)
    (pull,) = github.pulls
    assert pull.base == base
    assert github.git("diff", "--name-only", f"{base}...{pull.head}") == "calc.py"


@pytest.mark.parametrize(
    ("branch", "commands", "asked", "cause"),
    [
        ("develop", [], "main", "the workflow checked out develop"),
        ("main", [], "develop", "the workflow checked out main"),
        ("develop", ["checkout -q --detach"], "", "is not on main"),
        ("main", ["commit -q --allow-empty -m local"], "", "is not on main"),
        ("main", [], "devlop", "devlop does not exist"),
    ],
)
def test_another_checkout_is_refused_before_the_model_runs(
    action, verdicts, github, issue, checkout, branch, commands, asked, cause
):
    checkout(branch, *commands)
    done = action.ask(issue, base_branch=asked)
    assert (done.outcome, verdicts.jobs, github.pulls) == ("error", [], [])
    assert cause in done.summary


def test_a_task_on_another_base_starts_afresh_from_that_base(action, verdicts, github, checkout):
    workspace = checkout("develop")
    action(events.schedule(github), task="Tidy up")
    newer = commit(workspace, {"more.py": "Y = 1\n"})
    git(workspace, "push", "-q", "origin", "develop")
    verdicts.will({"other.py": "Z = 1\n"})
    action(events.schedule(github), task="Tidy up")
    (pull,) = github.pulls
    assert github.git("rev-parse", f"{pull.head}^") == newer
    assert github.git("diff", "--name-only", f"develop...{pull.head}") == "other.py"
