"""`continue` after a run that was killed."""

import hashlib
from contextlib import suppress
from pathlib import Path

import pytest

import entrypoint
from bot.audit import events as log
from bot.audit.bundle import save_patch
from tests.doubles.github import events

DIFF = b"""\
diff --git a/saved.py b/saved.py
new file mode 100644
--- /dev/null
+++ b/saved.py
@@ -0,0 +1 @@
+half = "done"
"""


class Killed(BaseException):
    """Ends the step with no report and no seal, as SIGKILL does."""


@pytest.fixture
def killed(action, verdicts, github, issue):
    """The variables of a job whose `run` step was killed after it had saved a patch."""

    def work(run_context):
        run_context.log.append(log.NotebookChanged(plan=[], notes="See calc"))
        save_patch(run_context.out, run_context.log, DIFF)
        raise Killed

    verdicts.will(meanwhile=work)
    environ = action.start(events.command(github, issue, "/agent fix add"))
    entrypoint.main(["gate"], environ)
    with suppress(Killed):
        entrypoint.main(["run"], environ)
    verdicts.will(None)
    return environ


def test_continue_takes_the_patch_that_the_last_step_uploaded_and_hashed(
    action, verdicts, github, issue, killed
):
    action.end(killed, 137)
    assert hashlib.sha256(DIFF).hexdigest() in issue.comments[-1].body.partition("-->")[2]
    assert "`/agent continue`" in issue.comments[-1].body
    action.ask(issue, "/agent continue")
    job = verdicts.jobs[1]
    assert (job.earlier.diff, job.earlier.notes, job.task) == (DIFF, "See calc", "add")
    assert not job.earlier.approved
    assert "done" in github.git("show", "glovebox-issue-1:saved.py")


def test_a_patch_that_was_not_uploaded_is_not_offered(action, verdicts, issue, killed):
    action.end(killed, 137, upload=False)
    assert "continue" not in issue.comments[-1].body
    assert (action.ask(issue, "/agent continue").outcome, len(verdicts.jobs)) == ("error", 1)


@pytest.mark.parametrize("name", ["changes.patch", "audit.jsonl"])
def test_an_artifact_that_differs_from_the_posted_hash_is_refused(
    action, verdicts, github, issue, killed, monkeypatch, name
):
    upload = github.add_artifact

    def upload_another(run, bundle, *arguments):
        data = Path(bundle, name).read_bytes()
        Path(bundle, name).write_bytes(b"".join(data.splitlines(keepends=True)[:-1]))
        artifact = upload(run, bundle, *arguments)
        Path(bundle, name).write_bytes(data)
        return artifact

    monkeypatch.setattr(github, "add_artifact", upload_another)
    action.end(killed, 137)
    monkeypatch.setattr(github, "add_artifact", upload)
    action.ask(issue, "/agent continue")
    assert f"{name} is not the one whose hash was posted" in issue.comments[-1].body
    assert len(verdicts.jobs) == 1


def test_a_patch_that_was_published_before_the_kill_is_kept_and_not_applied_again(
    action, verdicts, github, issue, monkeypatch
):
    def kill(*_, **__):
        raise Killed

    verdicts.will(DIFF, meanwhile=lambda run_context: save_patch(run_context.out, run_context.log, DIFF))
    environ = action.start(events.command(github, issue))
    entrypoint.main(["gate"], environ)
    with monkeypatch.context() as patched, suppress(Killed):
        patched.setattr("bot.audit.publish_log.PublishLog.seal", kill)
        entrypoint.main(["run"], environ)
    assert '+half = "done"' in action.end(environ, 137).patch
    verdicts.will({})
    action.ask(issue, "/agent continue")
    assert verdicts.jobs[1].earlier.diff == b""
