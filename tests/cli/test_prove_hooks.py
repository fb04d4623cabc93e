"""`glovebox prove --hook`: before a push, and before Claude Code stops."""

import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bot.cli import main
from bot.cli.prove import stop_hook
from bot.cli.prove.pre_push import pushed_commits, users_environment
from bot.cli.prove.stop_hook import MOST_BLOCKS
from tests.support.repos import CALC, GIT_ENV, commit, git, make_repo, write
from tests.support.runs import PYTEST, SANDBOX, base_environ

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/prove.md").read_text()
PROJECT = {
    "check": "grep -q good value.sh || { echo value.sh is wrong; exit 1; }",
    "value.sh": "good\n",
    "glovebox.toml": 'test-command = "sh check"',
}


@pytest.fixture
def environ(tmp_path):
    write(tmp_path, {"config/glovebox/config.toml": f'sandbox = "{SANDBOX}"'})
    folders = {f"XDG_{name.upper()}_HOME": str(tmp_path / name) for name in ("config", "state", "cache")}
    path = os.pathsep.join([str(Path(sys.executable).parent), base_environ()["PATH"]])
    return GIT_ENV | base_environ() | folders | {"PATH": path}


@pytest.fixture
def clone(tmp_path):
    origin = make_repo(tmp_path / "origin", PROJECT)
    git(tmp_path, "clone", "--quiet", origin, tmp_path / "clone")
    git(tmp_path / "clone", "checkout", "--quiet", "-b", "work")
    return tmp_path / "clone"


def shell(command, folder, environ, stdin=""):
    return subprocess.run(
        command, shell=True, cwd=folder, env=environ, input=stdin, capture_output=True, text=True
    )


def test_gits_own_hook_judges_the_pushed_commit_and_not_the_working_tree(clone, environ, tmp_path):
    shell(re.search(r"```sh\n([^`]*hooks/pre-push[^`]*)```", PAGE)[1], clone, environ).check_returncode()
    assert shell("git push origin work", clone, environ).returncode == 0  # nothing to judge
    commit(clone, {"value.sh": "bad\n"})
    write(clone, {"value.sh": "good again\n"})
    assert shell("git push origin work", clone, environ).returncode == 1
    assert git(tmp_path / "origin", "rev-parse", "work") == git(clone, "rev-parse", "main")
    good = commit(clone, {})
    assert shell("git push origin work", clone, environ).returncode == 0
    assert git(tmp_path / "origin", "rev-parse", "work") == good


@pytest.mark.slow
def test_a_push_answers_for_unpushed_commits_of_main_and_not_for_an_orphan_branch(clone, environ):
    git(clone, "branch", "--force", "main", commit(clone, {"value.sh": "bad\n"}))
    head = commit(clone, {"README.md": "Words.\n"})
    orphan = git(clone, "commit-tree", "-m", "Pages", "HEAD^{tree}")
    pushes = [
        shell("glovebox prove --hook pre-push", clone, environ, f"HEAD {each} refs/heads/main {'0' * 40}")
        for each in (head, orphan)
    ]
    assert [each.returncode for each in pushes] == [1, 0]
    assert "(2 commits, and no uncommitted work) with origin/main" in pushes[0].stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("base", "edit", "status"),
    [
        ({"test_red.py": "def test_red():\n    assert 0\n"}, {}, 0),
        ({}, {"requirements.txt": "six\n"}, 0),
        ({}, {"requirements.txt": "six\n", "test_calc.py": "def test_zero():\n    assert 0\n"}, 1),
    ],
)
def test_a_hook_does_not_stop_a_change_for_what_no_edit_can_help(tmp_path, environ, base, edit, status):
    repo = make_repo(tmp_path / "repo", CALC | base)
    commit(repo, {"README.md": "Words.\n"} | edit)
    command = f"glovebox prove --hook pre-push --base HEAD~1 --json --test-command '{PYTEST}'"
    done = shell(command, repo, environ | {"PRE_COMMIT": "1"})
    assert (json.loads(done.stdout)["outcome"], done.returncode) == ("inconclusive", status)


@pytest.mark.slow
def test_pre_commits_hook_judges_the_commit_that_it_names(clone, environ):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    bad = commit(clone, {"value.sh": "bad\n"})
    git(clone, "checkout", "--quiet", "main")
    done = shell(hook["entry"], clone, environ | {"PRE_COMMIT": "1", "PRE_COMMIT_TO_REF": bad})
    assert (done.returncode, hook["stages"]) == (1, ["pre-push"])
    assert done.stdout.startswith(f"Comparing {bad[:12]} (1 commit")
    assert f"id: {hook['id']}" in PAGE


def test_deletions_and_tags_are_not_judged():
    a, b, none = "a" * 40, "b" * 40, "0" * 40
    lines = (
        f"HEAD {a} refs/heads/x {b}\n(delete) {none} refs/heads/y {b}\nrefs/tags/v {b} refs/tags/v {none}\n"
    )
    assert pushed_commits(lines.encode()) == [a]


def test_a_tag_is_not_judged_under_pre_commit(clone, environ):
    commit(clone, {"value.sh": "bad\n"})
    pushed = {"PRE_COMMIT": "1", "PRE_COMMIT_REMOTE_BRANCH": "refs/tags/v1"}
    done = shell("glovebox prove --hook pre-push", clone, environ | pushed)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_tests_get_the_users_environment_and_not_the_one_that_pre_commit_made(tmp_path):
    write(tmp_path, {"project/pyvenv.cfg": "", "project/bin/python": ""})
    own, users = tmp_path / "py_env-python3", f"{tmp_path}/project/bin:/usr/bin"
    given = {
        "PRE_COMMIT": "1",
        "GIT_EXEC_PATH": "/git",
        "VIRTUAL_ENV": str(own),
        "PATH": f"{own}/bin:/git:{users}",
    }
    found = users_environment(given, own)
    assert (found["PATH"], found["VIRTUAL_ENV"]) == (users, f"{tmp_path}/project")
    assert users_environment(given | {"PATH": users}, tmp_path / "project")["PATH"] == users


@pytest.fixture
def stop(clone, environ):
    """Runs the docs' own recipe as Claude Code does, and returns the exit status and the answer."""
    recipe = json.loads(re.search(r'```json\n([^`]*"Stop"[^`]*)```', PAGE)[1])

    def run(active=False, stdin=None, name="Stop", **more):
        command = recipe["hooks"][name][0]["hooks"][0]["command"]
        event = {"session_id": "../s", "hook_event_name": name, "stop_hook_active": active, **more}
        done = shell(command, clone, environ, json.dumps(event) if stdin is None else stdin)
        return done.returncode, json.loads(done.stdout or "{}")

    return run


def test_the_stop_hook_hands_back_a_failure_and_lets_a_pass_through(stop, clone, tmp_path):
    assert stop(name="UserPromptSubmit") == (0, {})
    write(clone, {"value.sh": "bad\n"})
    status, answer = stop()
    assert (status, answer["decision"]) == (0, "block")
    assert "value.sh is wrong" in answer["reason"]
    write(clone, {"value.sh": "good again\n"})
    status, answer = stop(active=True)
    assert (status, list(answer)) == (0, ["systemMessage"])
    assert "tests_passed" in answer["systemMessage"]
    bundles = os.listdir(tmp_path / "state/glovebox")
    assert stop() == (0, {})
    assert os.listdir(tmp_path / "state/glovebox") == bundles


@pytest.fixture
def blocks(clone, environ, monkeypatch, capsys):
    """Whether the hook sends the agent back, where every change fails."""
    monkeypatch.setattr(stop_hook, "_prove", lambda *_: ("It fails.", "Correct it."))

    def run(value, **event):
        write(clone, {"value.sh": value})
        given = json.dumps({"session_id": "s", **event}).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given)))
        assert main(["prove", "--hook=claude-stop", f"--repo={clone}"], environ) == 0
        return "decision" in capsys.readouterr().out

    return run


def test_the_agent_is_not_sent_back_for_the_users_own_edits(blocks):
    assert not blocks("the user's", hook_event_name="UserPromptSubmit")
    assert not blocks("the user's")
    assert not blocks("the user's, during a plan", permission_mode="plan")
    assert blocks("the agent's")


def test_an_edit_that_was_undone_is_judged_when_it_comes_back(blocks):
    assert blocks("bad")
    assert not blocks("good\n", stop_hook_active=True)
    assert not blocks("good\n", hook_event_name="UserPromptSubmit")
    assert blocks("bad")


def test_the_agents_commit_on_a_default_branch_with_no_upstream_is_judged(blocks, clone):
    git(clone, "checkout", "--quiet", "main")
    git(clone, "remote", "remove", "origin")
    assert not blocks("good\n", hook_event_name="UserPromptSubmit")
    commit(clone, {"value.sh": "bad"})
    git(clone, "checkout", "--quiet", "-b", "new")
    assert blocks("bad")
    git(clone, "checkout", "--quiet", "work")  # another branch is never the base
    assert not blocks("good\n", hook_event_name="UserPromptSubmit")
    git(clone, "checkout", "--quiet", "main")
    assert not blocks("bad")


def test_the_stop_hook_cannot_loop(blocks):
    tries = [blocks(f"try {number}", stop_hook_active=number > 0) for number in range(MOST_BLOCKS + 2)]
    assert tries == [True] * MOST_BLOCKS + [False] * 2
    assert blocks("for a new prompt")
    assert not blocks("for a new prompt", stop_hook_active=True)


def test_an_error_in_the_stop_hook_blocks_nothing(stop, clone, environ):
    assert stop(stdin="") == (1, {})
    write(clone, {"value.sh": "bad\n"})
    done = shell("glovebox prove --hook claude-stop --memory lots", clone, environ, '{"session_id": "s"}')
    assert (done.returncode, done.stdout) == (1, "")
    assert "`memory`" in done.stderr
