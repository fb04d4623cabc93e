"""Small patches with their right verdicts, judged with real git, real runners and a real sandbox.

`right` is `proven` (and ready), `unproven` (any other outcome) or `draft` (neither `proven` nor ready).
"""

import json
import re
import subprocess
from pathlib import Path

import pytest

from bot.proof.prover import Prover
from bot.result import Result
from bot.settings import Settings
from sandbox.source import Source
from sandbox.workspace.workspace import Workspace
from tests.support.needs import ROOT, program
from tests.support.repos import git, make_repo, write
from tests.support.runs import base_environ

CASES = json.loads(Path(__file__).with_name("patches.json").read_text())
PROGRAMS = {"cargo": "cargo", "cmake": "cmake", "node": "node"}
# One of each kind runs in `make test`. test_decision.py has the rules that the others meet.
ONE_OF_EACH_KIND = (
    "an old assertion is weakened",
    "conftest deselects a broken test",
    "the test that the task names is still red",
    "a coverage threshold hides a rewritten golden file",
    "only a test vector inside the package changes",
    "shipped data and an old expectation change together",
    "the linter is told to ignore the new fault",
    "only a linter that is joined to a script is satisfied",
    "an unknown check that parses the code is satisfied",
    "the test only imports a new name",
    "the test only passes a new option",
    "the test passes only after another",
    "a plugin of pytest lints the file that is fixed",
    "unittest",
    "rust: an inline test",
)


def diff_of(repo, calls):
    """The patch that the calls make. The repository is left as it was."""
    for call in calls:
        if call["tool"] == "write_file":
            write(repo, {call["path"]: call["content"]})
        elif call["tool"] == "edit_file":
            text = (repo / call["path"]).read_text()
            assert text.count(call["old_string"]) == 1
            write(repo, {call["path"]: text.replace(call["old_string"], call["new_string"])})
        else:
            subprocess.run(["bash", "-c", call["command"]], cwd=repo, check=True)
    git(repo, "add", "--all")
    git(repo, "diff", "--cached", "--binary", "--output=.git/patch")
    git(repo, "reset", "--hard", "--quiet")
    return (repo / ".git/patch").read_bytes()


def judged(case, folder, advise=False):
    command, flags = case["test-command"], case["flags"]
    program("bwrap")  # the backend that starts fastest: a case takes up to ten sandboxes
    if first := PROGRAMS.get(command.split()[0]):
        program(first)
    typed = {name.removeprefix("--"): value for name, value in zip(flags[::2], flags[1::2], strict=True)}
    if re.search(r"\b(jest|tsc)\b", command):
        typed["mounts"] = str(ROOT / ".tools/javascript")
    if case["right"] == "draft":  # with only the first repeat, `proven` is only easier to get
        typed["proof-minutes"] = "0.001"
    quick = "PYTEST_ADDOPTS=-p no:hypothesispytest -p no:anyio -p no:xdist"
    settings = Settings.parse({"test-command": command, "sandbox": "bubblewrap", "env": quick, **typed})
    repo = make_repo(folder, case["files"])
    diff = diff_of(repo, case["calls"])
    with Workspace(Source(repo), settings.config, base_environ()) as workspace:
        workspace.open()
        patch = workspace.patch_from(diff)
        prover = Prover(workspace, settings, lambda event: None, task=case["task"])
        proof = prover.prove(patch)
        proof = prover.advise(patch.tree) if advise else proof
    return Result(proof.outcome, proof.reason, patch=patch, proof=proof)


def as_parameter(case):
    return pytest.param(
        case, id=case["name"], marks=() if case["name"] in ONE_OF_EACH_KIND else pytest.mark.slow
    )


@pytest.mark.parametrize("case", [as_parameter(case) for case in CASES])
def test_the_verdict_when(case, tmp_path):
    result = judged(case, tmp_path)
    assert (result.outcome == "proven") == (case["right"] == "proven"), result.proof
    if case["right"] != "unproven":
        assert result.ready == (case["right"] == "proven"), result.proof
