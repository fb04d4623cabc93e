"""The action's steps, run in-process against the GitHub double as action.yml runs them."""

import itertools
import json
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

import entrypoint
from bot.audit import events as log
from bot.audit.bundle import open_bundle
from bot.forge.intake.inputs import PUBLISHERS_OWN
from bot.forge.intake.triggers import UNATTENDED
from bot.guard.patch import flags, judge_patch
from bot.outcome import Outcome
from bot.result import Result
from bot.run.ending import record_verdict
from bot.run.judge import _record_of
from sandbox.errors import BadInput
from sandbox.patch import PatchConflict
from sandbox.repo.base import Base
from tests.doubles.github import events
from tests.proof.worlds import proof_by
from tests.support.needs import ROOT
from tests.support.repos import git
from tests.support.runs import SANDBOX, Run, base_environ
from tests.support.stores import load_branch

FIXED = {"calc.py": "def add(a, b):\n    return a + b\n"}


def read_outputs(path):
    pairs = re.findall(r"^([\w-]+)<<(\w+)\n(.*?)\n\2$", Path(path).read_text(), re.MULTILINE | re.DOTALL)
    return {name: value for name, _, value in pairs}


def approval(thread):
    """The command that the last report offers."""
    return re.search(r"^/agent approve \w+$", thread.comments[-1].body, re.MULTILINE)[0]


@dataclass
class Finished(Run):
    outputs: dict
    summary: str
    run: object

    @property
    def result(self):
        """With the second log's ending and head."""
        return open_bundle(self.out).result

    def events(self, kind=None):
        logs = (self.out / name for name in ("audit.jsonl", "publish.jsonl"))
        lines = [line for log in logs if log.exists() for line in log.read_bytes().splitlines()]
        return [event for line in lines if kind in (None, (event := json.loads(line)["event"])["type"])]


class Action:
    def __init__(self, github, folder, environ=None, workspace=None):
        """Without `workspace`, each job has a checkout of its own."""
        self.github, self.folder, self.environ, self.workspace = github, folder, environ or {}, workspace
        self._numbers = itertools.count(1)

    def start(self, event, *, run=None, token=None, checkout=True, **inputs):
        """The variables of a job that has checked the repository out. `sandbox=""` gives Docker."""
        inputs.setdefault("sandbox", SANDBOX)
        github, folder = self.github, self.folder / f"job-{next(self._numbers)}"
        run = run or github.add_run(event.name, actor=event.actor)
        typed = {name.replace("_", "-"): str(value) for name, value in inputs.items()}
        job = github.environ(event, folder, run) | {
            "GITHUB_WORKSPACE": str(self._checkout(folder / "work space") if checkout else folder / "empty"),
            "GLOVEBOX_INPUTS": json.dumps({"github-token": token or github.token, **typed}),
            "GLOVEBOX_IS_JOB_TOKEN": json.dumps(not token or github.tokens[token].kind == "actions"),
            "GLOVEBOX_FOLDER": str(folder / "glovebox"),
        }
        return base_environ() | self.environ | job

    def _checkout(self, folder):
        return self.workspace or self.github.checkout(folder)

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

    def carry_out(self, environ, upload=True, step="run"):
        exit_code = entrypoint.main(["gate"], environ)
        if read_outputs(environ["GITHUB_OUTPUT"]).get("run") == "true":
            exit_code = entrypoint.main([step], environ)
        return self.end(environ, exit_code, upload)

    def ask(self, issue, body="/agent fix", author="maintainer", **how):
        return self(events.command(self.github, issue, body, author), **how)


def shipped_permissions(job, workflow="agent.yml"):
    return yaml.safe_load((ROOT / "workflows" / workflow).read_text())["jobs"][job]["permissions"]


class ThreeJobs(Action):
    """The gate, the work and the publishing, each with the permissions and the inputs of its shipped job."""

    PUBLISHERS = frozenset(yaml.safe_load((ROOT / "publish/action.yml").read_text())["inputs"])

    def __init__(self, github, *others, **named):
        super().__init__(github, *others, **named)
        self.gate_token, self.work_token = (
            github.add_token(scopes=shipped_permissions(job)) for job in ("gate", "work")
        )

    def gate(self, event, run, **inputs):
        """Return whether the other jobs run."""
        if event.name in UNATTENDED:
            return True
        given = {name: inputs[name] for name in ("prefix", "label") if name in inputs}
        environ = self.start(event, run=run, token=self.gate_token, checkout=False, comment="true", **given)
        entrypoint.main(["gate"], environ)
        return read_outputs(environ["GITHUB_OUTPUT"]).get("run") == "true"

    def start_work(self, event, run, token=None, **inputs):
        given = {
            name: value for name, value in inputs.items() if name.replace("_", "-") not in PUBLISHERS_OWN
        }
        if token:
            given["bot_login"] = self.github.tokens[token].login
        return self.start(event, run=run, token=self.work_token, publish="false", **given)

    def work(self, event, run, **how):
        worked = self.carry_out(self.start_work(event, run, **how))
        own = self.github.tokens[self.work_token]
        sent = {(each.method, each.path) for each in self.github.requests if each.token is own}
        assert {each for each in sent if each[0] != "GET"} <= {("POST", "/graphql")}
        return worked

    def publish(self, event, run, token=None, upload=True, **inputs):
        given = {name: value for name, value in inputs.items() if name.replace("_", "-") in self.PUBLISHERS}
        environ = self.start(event, run=run, token=token, checkout=False, **given)
        environ = {name: value for name, value in environ.items() if name not in self.environ}
        return self.carry_out(environ | {"GLOVEBOX_PUBLISHER": "true"}, upload, "publish")

    def __call__(self, event, *, run=None, upload=True, between=lambda: None, **how):
        run = run or self.github.add_run(event.name, actor=event.actor)
        assert self.gate(event, run, **how)
        worked = self.work(event, run, **how)
        between()
        published = self.publish(event, run, upload=upload, **how)
        run.status = "completed"
        return replace(published, exit_code=published.exit_code or worked.exit_code)


def take_a_turn(run_context):
    """Log one reply of the model's."""
    said = {"stop_reason": "end_turn", "content": [], "usage": log.Usage(), "cost_usd": 0, "seconds": 1}
    run_context.log.append(log.ModelReplied(turn=1, model="some-model", **said))


def conclude(result, run_context):
    """Log a result as the pipeline does."""
    if result.patch is not None:
        run_context.log.append(_record_of(result.patch, [], result.findings))
    return record_verdict(result, run_context)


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
        elif outcome.has_evidence:
            result = replace(result, reproduction=log.Reproduction(test="test_sum", command="pytest"))
        elif outcome.publishable:
            tested = replace(
                result, proof=proof_by(proof.get("rule", outcome), **proof.get("tests", {})), whole=whole
            )
            if whole:
                tested = replace(tested, findings=tuple(dict.fromkeys([*findings, *flags(whole)])))
            result = tested if patch else replace(result, outcome=Outcome.NO_CHANGE)
        return conclude(result, run_context)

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
