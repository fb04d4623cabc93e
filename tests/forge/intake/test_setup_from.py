"""`setup` has the network, so `setup-from: pull-request` never gives it a fork's or a model's code."""

import pytest

from bot.forge.intake.setup_from import newest_before_glovebox
from bot.words import HEAD_TRAILER
from tests.support.repos import git

BUMP = {"requirements.txt": "tinylib==2\n"}
ON = {"setup": "true", "setup_from": "pull-request"}


@pytest.mark.parametrize(
    ("history", "chosen"),
    [
        ("bump:main", "bump"),
        ("bump:main more:bump", "more"),
        ("bump:main GLOVEBOX:bump", "bump"),
        ("bump:main GLOVEBOX:bump person:GLOVEBOX", "bump"),
        ("GLOVEBOX:main person:GLOVEBOX", None),
        ("GLOVEBOX:main bump:main merge:bump,GLOVEBOX", "bump"),
        ("GLOVEBOX: merge:GLOVEBOX,main", None),
        ("bump:main update:bump,newer", "update"),
    ],
)
def test_the_newest_commit_with_none_of_gloveboxs_at_or_before_it(history, chosen):
    commits = [
        {
            "sha": name,
            "parents": [{"sha": parent} for parent in parents.split(",") if parent],
            "commit": {"message": f"Squashed\n\n    {HEAD_TRAILER}: 0" if name.isupper() else "Change"},
        }
        for name, parents in (each.split(":") for each in history.split())
    ]
    assert newest_before_glovebox(commits[::-1], commits[-1]["sha"]) == chosen


def test_a_later_run_still_sets_up_from_the_bump(action, verdicts, github):
    pull = github.add_pull("bump", BUMP, author="dependabot[bot]")
    bump = pull.head_sha
    action.ask(pull, **ON)
    assert github.branches["bump"] != bump
    action.ask(pull, **ON)
    assert [job.source.setup for job in verdicts.jobs] == [bump, bump]


def test_a_base_that_a_model_wrote_is_not_trusted(action, verdicts, github, issue):
    action.ask(issue)
    action.ask(github.add_pull("stacked", BUMP, base=github.pulls[0].head), **ON)
    assert verdicts.jobs[1].source.setup is None


def test_what_was_merged_into_the_checked_out_branch_is_trusted(action, verdicts, github, tmp_path):
    github.push("develop", {"fixed.py": ""}, message=f"Fix\n\n{HEAD_TRAILER}: 0")
    git(tmp_path, "clone", "-q", "--depth=1", "-b", "develop", github.bare.as_uri(), "checkout")
    action.workspace = tmp_path / "checkout"
    pull = github.add_pull("bump", BUMP, base="develop")
    bump = pull.head_sha
    action.ask(pull, **ON)
    assert verdicts.jobs[0].source.setup == bump


@pytest.mark.parametrize(("fork", "inputs"), [("stranger", ON), (None, {"setup": "true"})])
def test_it_is_off_for_a_fork_and_by_default(action, verdicts, github, fork, inputs):
    action.ask(github.add_pull("bump", BUMP, fork=fork), **inputs)
    assert verdicts.jobs[0].source.setup is None
    assert "`setup-from: pull-request`" in verdicts.jobs[0].install_advice
