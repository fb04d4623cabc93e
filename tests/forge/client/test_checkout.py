import pytest

from bot.forge.client.checkout import checkout_folder
from sandbox.errors import BadInput
from tests.support.repos import git


def clones(workspace, **repositories):
    for folder, repository in repositories.items():
        path = workspace / folder.replace("root", "").replace("_", "/")
        git(workspace, "init", "--quiet", str(path))
        git(path, "remote", "add", "origin", f"https://github.test/{repository}")


@pytest.mark.parametrize(
    ("repositories", "typed", "found"),
    [
        ({"root": "octo/calc", "old": "octo/calc"}, "", ""),
        ({"root": "octo/mirror"}, "", ""),
        ({"root": "octo/tools", "src_calc": "Octo/Calc.git", "docs": "octo/calc-docs"}, "", "src/calc"),
        ({"new": "octo/calc", "old": "octo/calc"}, "./old/", "old"),
    ],
)
def test_the_checkout_is_found_or_named(tmp_path, repositories, typed, found):
    clones(tmp_path, **repositories)
    assert checkout_folder(tmp_path, "octo/calc", typed) == tmp_path / found


@pytest.mark.parametrize(
    ("repositories", "typed", "cause"),
    [
        ({"tools": "octo/tools"}, "", "no checkout"),
        ({"new": "octo/calc", "old": "octo/calc"}, "", "several checkouts"),
        ({"new": "octo/calc"}, "nwe", "not a checkout"),
    ],
)
def test_otherwise_the_message_names_the_input(tmp_path, repositories, typed, cause):
    clones(tmp_path, **repositories)
    with pytest.raises(BadInput, match=cause) as raised:
        checkout_folder(tmp_path, "octo/calc", typed)
    assert "repo-path" in str(raised.value)


def test_a_run_works_on_a_checkout_in_a_folder(action, verdicts, github, issue, tmp_path):
    action.workspace = tmp_path / "workspace"
    checkout = github.checkout(action.workspace / "main")
    assert action.ask(issue).outputs["commit"]
    assert verdicts.jobs[0].source.repo == checkout
