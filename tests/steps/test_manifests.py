"""action.yml, the workflows and the docs, kept in step with the code."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bot.forge.client.context import Context
from bot.forge.intake.commands import USAGE
from bot.forge.intake.inputs import GitHubInputs
from bot.settings import Settings
from tests.support.needs import ROOT, program

WORKFLOWS = [ROOT / "workflows" / name for name in ("agent.yml", "maintenance.yml")]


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
    assert gate["inputs"].items() <= load("action.yml")["inputs"].items()
    assert defaults(gate) == {"prefix": blank.prefix, "label": blank.label}


def test_every_declared_output_is_written(action, issue):
    outputs = action.ask(issue).outputs
    for name, declared in load("action.yml")["outputs"].items():
        assert declared["value"] == f"${{{{ steps.report.outputs.{name} }}}}"
        assert outputs[name]


def test_signals_reach_the_run_and_the_steps_after_it_always_run():
    steps = {step["id"]: step for step in load("action.yml")["runs"]["steps"]}
    assert all(re.match(r"exec .* -I ", step["run"]) for step in steps.values() if "run" in step)
    assert [name for name, step in steps.items() if "always()" in step.get("if", "")] == ["upload", "report"]


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_a_workflow_queues_only_admitted_runs_and_outlasts_their_deadline(path):
    workflow = load(path)
    assert (workflow["permissions"], "concurrency" in workflow) == ({}, False)
    *gates, job = workflow["jobs"].values()
    assert all("concurrency" not in gate and "secrets." not in str(gate) for gate in gates)
    assert job["concurrency"]
    assert job["timeout-minutes"] > Settings().max_minutes
    assert job["steps"][-1]["with"].keys() <= load("action.yml")["inputs"].keys()


def test_actionlint_and_zizmor_find_nothing():
    zizmor = [
        Path(sys.executable).with_name("zizmor"),
        "--offline",
        "--config",
        ".github/zizmor.yml",
        "action.yml",
        "gate/action.yml",
    ]
    for command in ([program("actionlint")], zizmor):
        done = subprocess.run([*command, *WORKFLOWS], cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_docs_name_every_command():
    commands = (ROOT / "docs" / "commands.md").read_text()
    assert all(f"`/agent {name}" in commands for name in USAGE)
