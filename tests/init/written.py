"""Runs `init` on some files, and reads what it wrote as the action would."""

import textwrap
from dataclasses import dataclass

import pytest
import yaml

from bot.cli import main
from bot.init.command import PROVE_WORKFLOW, WORKFLOW
from bot.settings import Settings
from bot.settings_files import FILE, Layer, combine, repository_layer
from tests.support.repos import git, write
from tests.support.runs import base_environ

CI = ".github/workflows/ci.yml"
NEW_KEYS = ("-ignore", 'unexpected key "(cache-mode|queue)"')  # GitHub has them, and actionlint not yet


@dataclass
class Written:
    text: str
    toml: str
    said: str = ""

    @classmethod
    def read(cls, repo, workflow=WORKFLOW, said=""):
        return cls((repo / workflow).read_text(), (repo / FILE).read_text(), said)

    @property
    def job(self):
        """The job that runs the project's code."""
        jobs = yaml.safe_load(self.text)["jobs"]
        (name,) = jobs.keys() & {"work", "agent", "prove"}
        return jobs[name]

    @property
    def steps(self):
        return [step.get("run", "").strip() or step["uses"] for step in self.job["steps"][1:-1]]

    @property
    def settings(self):
        inputs = Settings.parse(self.job["steps"][-1]["with"])
        return combine(repository_layer(self.toml.encode()), Layer("an input", inputs)).settings


def job(steps, name="build", **fields):
    body = textwrap.indent(textwrap.dedent(steps).strip(), " " * 6)
    more = "".join(f"    {key}: {value}\n" for key, value in fields.items())
    return f"on: push\njobs:\n  {name}:\n    runs-on: ubuntu-latest\n{more}    steps:\n{body}\n"


@pytest.fixture
def init(tmp_path, capsys):
    git(tmp_path, "init", "--quiet")

    def run(files, *flags, status=0):
        write(tmp_path, files)
        workflow = PROVE_WORKFLOW if "--prove" in flags else WORKFLOW
        for name in {FILE, workflow} - files.keys():
            (tmp_path / name).unlink(missing_ok=True)
        ended = main(["init", f"--repo={tmp_path}", *flags], base_environ())
        said = "".join(capsys.readouterr())
        assert ended == status, said
        return Written("", "", said) if status == 2 else Written.read(tmp_path, workflow, said)

    return run
