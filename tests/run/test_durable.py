"""No finished edit is lost: a run is killed, or its disk fills, in each of its phases."""

import os
import subprocess
import tempfile
from contextlib import suppress

import pytest

from bot.audit.log import AuditLog
from bot.cli import main
from sandbox.config import SandboxConfig
from sandbox.repo import scratch
from sandbox.source import Source
from sandbox.workspace.workspace import Workspace
from tests.doubles.model import call, say
from tests.support.backends import Backend, open_folder
from tests.support.boxes import eventually
from tests.support.repos import FIX
from tests.support.runs import Run, base_environ, run_fix, spawn_fix

FIXED = "+    return a + b"
EDIT = call("edit_file", **FIX)
SLOW_ONCE_FIXED = "! grep -q 'a + b' calc.py || sleep 600"


def logged(out, text):
    log = out / "audit.jsonl"
    return log.exists() and text in log.read_text()


def saved(out, text):
    return (out / "changes.patch").exists() and text in Run(0, out).patch


@pytest.fixture
def killed(repo, model, tmp_path, monkeypatch):
    """Kill a run once `reached` holds, and check that the next run leaves nothing of it."""
    temp, out = tmp_path / "temp", tmp_path / "out"
    temp.mkdir()

    def kill(reached, *replies, environ=None, **settings):
        model.play(*replies)
        environ = {**model.environ, "TMPDIR": str(temp), **(environ or {})}
        with spawn_fix(repo, out, environ, **settings) as process:
            try:
                eventually(lambda: reached(out))
            finally:
                process.kill()
        assert os.listdir(temp)
        monkeypatch.setattr(tempfile, "tempdir", str(temp))
        with Workspace(Source(repo), SandboxConfig(), base_environ()) as next_run:
            next_run.open()
        eventually(lambda: not os.listdir(temp) and not Backend("docker", {}).leftovers(temp))
        return Run(process.returncode, out)

    return kill


@pytest.mark.slow
def test_a_run_that_is_killed_in_setup_leaves_nothing(killed):
    run = killed(lambda out: logged(out, '"sandbox_probed"'), setup="sleep 600", sandbox="docker")
    assert os.listdir(run.out) == ["audit.jsonl"]


def test_edits_by_a_command_that_still_runs_are_saved_without_secrets(killed, repo, capsys):
    secret = "hush-hush-4f9a7c1e2b"
    script = f"echo {secret[::-1]} | rev > leak.txt; echo one > new.txt; echo two >> new.txt; sleep 600"
    replies = (EDIT, call("run_bash", command=script))
    run = killed(lambda out: saved(out, "+two"), *replies, environ={"DEPLOY_TOKEN": secret})
    assert FIXED in run.patch
    assert "leak.txt" not in run.patch
    subprocess.run(["git", "-C", repo, "apply", "--check", run.out / "changes.patch"], check=True)
    assert "Unsealed" in run.report
    assert main(["audit", "verify", str(run.out)], {}) == 0
    assert "changes.patch is unsealed" in capsys.readouterr().out


def test_the_patch_is_saved_before_it_is_tested(killed):
    run = killed(lambda out: logged(out, '"patch_taken"'), EDIT, say("Done."), test_command=SLOW_ONCE_FIXED)
    assert FIXED in run.patch


@pytest.fixture
def small_disk(monkeypatch):
    if os.geteuid():
        pytest.skip("only root can mount a small file system")
    folder = open_folder("glovebox-small-")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m,mode=755", "tmpfs", folder], check=True)
    monkeypatch.setattr(scratch, "_IN_MEMORY", ())  # it stands in for a disk
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def fill_after(monkeypatch, small_disk):
    """Fill the small disk after a record of one type. With `again`, also after every later record."""

    def arrange(kind, again=False):
        write, seen = AuditLog._write, []

        def write_and_fill(log, line):
            write(log, line)
            if (seen and again) or f'"type":"{kind}"'.encode() in line:
                seen.append(line)
                with suppress(OSError), (small_disk / "filler").open("ab", buffering=0) as filler:
                    while True:
                        filler.write(bytes(1 << 20))

        monkeypatch.setattr(AuditLog, "_write", write_and_fill)

    return arrange


def check_sealed(run):
    assert main(["audit", "verify", str(run.out), "--head", run.result["audit_head"]], {}) == 0


@pytest.mark.parametrize("phase", ["workshop_opened", "call_finished", "patch_taken"])
def test_a_full_temp_folder_ends_the_run_with_its_patch(fix, small_disk, fill_after, monkeypatch, phase):
    monkeypatch.setattr(tempfile, "tempdir", str(small_disk))
    fill_after(phase)
    run = fix(EDIT, call("run_bash", command="true"), say("Done."), test_command="true")
    assert run.outcome in ("limit", "error")
    assert "room" in run.report
    assert (FIXED in run.patch) == (phase != "workshop_opened")
    check_sealed(run)
    assert os.listdir(small_disk) == ["filler"]


@pytest.mark.parametrize(
    ("phase", "outcome"),
    [("call_finished", "error"), ("patch_taken", "error"), ("verdict_reached", "tests_passed")],
)
def test_a_full_bundle_folder_ends_with_the_patch_sealed(repo, model, small_disk, fill_after, phase, outcome):
    fill_after(phase, again=True)
    model.play(EDIT, call("run_bash", command="seq 3000"), say("Done."))
    run = run_fix(
        repo,
        small_disk / "out",
        model.environ,
        test_command="python3 -c 'import calc; calc.add(1, 2)'; seq 3000",
    )
    assert (run.outcome, "is full" in run.report) == (outcome, outcome == "error")
    assert FIXED in run.patch
    check_sealed(run)
