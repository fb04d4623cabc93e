"""The action's steps, run in-process against the GitHub double as action.yml runs them."""

import itertools
import json
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import entrypoint
from bot.guard.patch import flags, judge_patch
from bot.outcome import Outcome
from bot.result import Result
from bot.run.ending import record_verdict
from sandbox.errors import BadInput
from sandbox.patch import PatchConflict
from sandbox.repo.base import Base
from tests.doubles.github import events
from tests.proof.worlds import proof_by
from tests.support.repos import git
from tests.support.runs import SANDBOX, Run, base_environ
from tests.support.stores import load_branch

FIXED = {"calc.py": "def add(a, b):\n    return a + b\n"}


def read_outputs(path):
    pairs = re.findall(r"^([\w-]+)<<(\w+)\n(.*?)\n\2$", Path(path).read_text(), re.MULTILINE | re.DOTALL)
    return {name: value for name, _, value in pairs}


@dataclass
class Finished(Run):
    outputs: dict
    summary: str
    run: object


class Action:
    def __init__(self, github, folder, environ=None, workspace=None):
        """Without `workspace`, each job has a checkout of its own."""
        self.github, self.folder, self.environ, self.workspace = github, folder, environ or {}, workspace
        self._numbers = itertools.count(1)

    def start(self, event, *, run=None, token=None, **inputs):
        """The variables of a job that has checked the repository out. `sandbox=""` gives Docker."""
        inputs.setdefault("sandbox", SANDBOX)
        github, folder = self.github, self.folder / f"job-{next(self._numbers)}"
        run = run or github.add_run(event.name, actor=event.actor)
        typed = {name.replace("_", "-"): str(value) for name, value in inputs.items()}
        job = github.environ(event, folder, run) | {
            "GITHUB_WORKSPACE": str(self.workspace or github.checkout(folder / "work space")),
            "GLOVEBOX_INPUTS": json.dumps({"github-token": token or github.token, **typed}),
            "GLOVEBOX_IS_JOB_TOKEN": json.dumps(not token or github.tokens[token].kind == "actions"),
            "GLOVEBOX_FOLDER": str(folder / "glovebox"),
        }
        return base_environ() | self.environ | job

    def end(self, environ, exit_code, upload=True):
        """The upload and the report."""
        github, bundle = self.github, Path(environ["GLOVEBOX_FOLDER"], "bundle")
        run = next(run for run in github.runs if str(run.id) == environ["GITHUB_RUN_ID"])
        if upload and bundle.exists():
            artifact = github.add_artifact(
                run, bundle, read_outputs(environ["GITHUB_OUTPUT"])["artifact-name"]
            )
            url = f"{github.url}/{github.full_name}/actions/runs/{run.id}/artifacts/{artifact.id}"
            environ = environ | {"GLOVEBOX_ARTIFACT_ID": str(artifact.id), "GLOVEBOX_ARTIFACT_URL": url}
        assert entrypoint.main(["report"], environ | {"GLOVEBOX_JOB_TOKEN": github.token}) == 0
        summary = Path(environ["GITHUB_STEP_SUMMARY"]).read_text()
        return Finished(exit_code, bundle, read_outputs(environ["GITHUB_OUTPUT"]), summary, run)

    def __call__(self, event, *, upload=True, **how):
        return self.carry_out(self.start(event, **how), upload)

    def carry_out(self, environ, upload=True):
        exit_code = entrypoint.main(["gate"], environ)
        if read_outputs(environ["GITHUB_OUTPUT"]).get("run") == "true":
            exit_code = entrypoint.main(["run"], environ)
        return self.end(environ, exit_code, upload)

    def ask(self, issue, body="/agent fix", author="maintainer", **how):
        return self(events.command(self.github, issue, body, author), **how)


class Verdicts:
    """Stands in for `bot.run.run`, with no sandbox and no model. Its patch and its patch gate are real."""

    def __init__(self, github, patches):
        """`patches` keeps, from test to test, those that were made on a workflow's own checkout."""
        self.github, self.jobs, self._script, self._patches = github, [], [], patches

    def will(self, files=None, outcome="proven", *, meanwhile=None, summary="Fixed it.", **proof):
        """`files` is what the model writes, or a diff. `meanwhile` is called with the run context."""
        self._script.append((files, Outcome(outcome), meanwhile, summary, proof))

    def __call__(self, job, run_context):
        self.jobs.append(job)
        default = (None if job.mode == "test" else FIXED, Outcome.PROVEN, None, "Fixed it.", {})
        files, outcome, meanwhile, summary, proof = self._script.pop(0) if self._script else default
        try:
            patch, whole = self._patch(job, files, run_context.environ)
        except PatchConflict:
            return record_verdict(
                Result.of_problem(BadInput("The patch conflicts.", "Start again.")), run_context
            )
        if meanwhile:
            meanwhile(run_context)
        approved = bool(job.earlier and job.earlier.approved)
        findings = judge_patch(patch, run_context.settings, run_context.secrets, approved=approved)
        result = Result(outcome, "So say the tests.", summary, patch=patch, findings=findings)
        if any(finding.blocks for finding in findings):
            result = replace(result, outcome=Outcome.BLOCKED)
        elif outcome.publishable:
            tested = replace(
                result, proof=proof_by(proof.get("rule", outcome), **proof.get("tests", {})), whole=whole
            )
            if whole:
                tested = replace(tested, findings=tuple(dict.fromkeys([*findings, *flags(whole)])))
            result = tested if patch else replace(result, outcome=Outcome.NO_CHANGE)
        return record_verdict(result, run_context)

    def _patch(self, job, files, environ):
        if job.source.remote or job.earlier:
            return self._make_patch(job, files, environ)
        key = (environ["GITHUB_SHA"], repr(files))
        if key not in self._patches:
            self._patches[key] = self._make_patch(job, files, environ)
        return self._patches[key]

    def _make_patch(self, job, files, environ):
        """The patch, and the whole pull request's if the verdict would cover that."""
        with tempfile.TemporaryDirectory() as folder:
            store, branch = load_branch(job.source, folder, environ)
            base = Base(store, branch.start if branch else store.commit(job.source.commit))
            assert not (branch and branch.merge and files), "Resolve a conflict with `whole_action`."
            if isinstance(files, dict):
                files = git(
                    self.github.bare, "diff", "--binary", base.commit, self.github.commit(base.commit, files)
                )
                files = f"{files}\n".encode() if files else b""
            patch = base.apply(files or (job.earlier.diff if job.earlier else b""))
            if branch and job.whole:
                return patch, Base(store, branch.before).patch_to(patch.tree)
            return patch, None
