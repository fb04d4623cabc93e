"""action.yml, the workflows and the docs, kept in step with the code."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bot.forge.client.context import Context
from bot.forge.intake.commands import USAGE
from bot.forge.intake.inputs import PUBLISHERS_OWN, GitHubInputs
from bot.settings import Settings
from tests.support.needs import ROOT, program

WORKFLOWS = sorted(ROOT.glob("workflows/**/*.yml"))
ONE_JOB = ROOT / "workflows/one-job/agent.yml"
every_workflow = pytest.mark.parametrize(
    "path", WORKFLOWS, ids=lambda path: f"{path.parent.name}/{path.name}"
)


def load(path):
    return yaml.safe_load((ROOT / path).read_text())


def defaults(manifest):
    return {name: each.get("default") for name, each in manifest["inputs"].items() if name != "github-token"}


def test_every_setting_is_an_input_with_the_same_description_and_default():
    action = load("action.yml")
    described = {name: each["description"] for name, each in action["inputs"].items()}
    assert described == GitHubInputs.descriptions() | Settings.descriptions()
    assert Settings.parse(defaults(action)) == Settings()
    assert GitHubInputs.parse(defaults(action)) == GitHubInputs()


def test_the_gate_has_the_same_defaults():
    gate, blank = load("gate/action.yml"), Context({}, {}, "issues", {}, "octo/calc", "7")
    del gate["inputs"]["comment"]
    assert gate["inputs"].items() <= load("action.yml")["inputs"].items()
    assert defaults(gate) == {"prefix": blank.prefix, "label": blank.label}


def test_the_publisher_has_the_same_defaults_and_outputs():
    publisher, action = load("publish/action.yml"), load("action.yml")
    del publisher["inputs"]["work-result"]
    assert defaults(publisher).items() <= defaults(action).items()
    assert (publisher["outputs"], set(PUBLISHERS_OWN) - publisher["inputs"].keys()) == (
        action["outputs"],
        set(),
    )


def test_every_declared_output_is_written(action, issue):
    outputs = action.ask(issue).outputs
    for name, declared in load("action.yml")["outputs"].items():
        assert declared["value"] == f"${{{{ steps.report.outputs.{name} }}}}"
        assert outputs[name]


def test_signals_reach_the_run_and_the_steps_after_it_always_run():
    steps = {step["id"]: step for step in load("action.yml")["runs"]["steps"]}
    assert all(re.match(r"exec .* -I ", step["run"]) for step in steps.values() if "run" in step)
    assert [name for name, step in steps.items() if "always()" in step.get("if", "")] == ["upload", "report"]


def is_ours(step):
    return step.get("uses", "").startswith("glovebox-dev/glovebox")


@every_workflow
def test_no_job_both_runs_the_projects_code_and_can_write(path):
    workflow = load(path)
    assert (workflow["permissions"], "test-command" in path.read_text()) == ({}, False)
    for job in workflow["jobs"].values():
        if "write" not in job.get("permissions", {}).values():
            # What a `pull_request` job saves in the cache, only that pull request can restore.
            assert "checkout" not in str(job) or path.name == "prove.yml" or job["cache-mode"] == "read"
        elif path != ONE_JOB:
            assert (all(map(is_ours, job["steps"])), "secrets." in str(job)) == (True, False)


@pytest.mark.parametrize("name", ["agent.yml", "maintenance.yml", "sweep.yml", "triage.yml"])
def test_the_publisher_always_follows_the_work_and_has_no_cache(name):
    jobs = load(f"workflows/{name}")["jobs"]
    work, publish = (jobs[job]["steps"][-1]["with"] for job in ("work", "publish"))
    assert (jobs["publish"]["if"][:8], jobs["publish"]["cache-mode"]) == ("always()", "none")
    assert (work["publish"], publish.pop("work-result")) == (False, "${{ needs.work.result }}")
    assert publish == {
        key: value for key, value in work.items() if key in load("publish/action.yml")["inputs"]
    }


def test_only_admitted_commands_are_queued_and_none_cancels_another():
    workflow = load("workflows/agent.yml")
    gate, work, _ = workflow["jobs"].values()
    assert ("concurrency" in workflow, "concurrency" in gate, work["concurrency"]["queue"]) == (
        False,
        False,
        "max",
    )
    assert work["timeout-minutes"] > Settings().max_minutes


def test_actionlint_and_zizmor_find_nothing():
    zizmor = [Path(sys.executable).with_name("zizmor"), "--offline", "--config", ".github/zizmor.yml"]
    zizmor += ["action.yml", "gate/action.yml", "publish/action.yml"]
    actionlint = [program("actionlint"), "-ignore", 'unexpected key "(cache-mode|queue)"']
    for command in (actionlint, zizmor):
        done = subprocess.run([*command, *WORKFLOWS], cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_docs_name_every_command():
    commands = (ROOT / "docs" / "commands.md").read_text()
    assert all(f"`/agent {name}" in commands for name in USAGE)
