"""The kill switch, on a real process."""

import signal

import pytest

from bot.cli import main
from tests.doubles.model import call, hang, say
from tests.support.boxes import eventually
from tests.support.repos import FIX
from tests.support.runs import Run, sandboxes_of, spawn_fix

RUNNER_GRACE_SECONDS = 7.5  # between the runner's SIGINT and its SIGTERM


@pytest.fixture
def start(repo, model, tmp_path):
    """Start a run, and wait until it is stuck in `step` with an edit made."""
    processes = []

    def start(step, stuck):
        model.play(call("edit_file", **FIX), step)
        scratch = tmp_path / "scratch"
        scratch.mkdir()
        environ = {**model.environ, "TMPDIR": str(scratch)}
        processes.append(spawn_fix(repo, tmp_path / "out", environ, test_command="sleep 600", sandbox=None))
        eventually(stuck)
        return processes[0]

    yield start
    for process in processes:
        process.kill()


def stuck_in_a_command(tmp_path):
    log = tmp_path / "out" / "audit.jsonl"
    step = call("run_bash", command="trap '' INT TERM; setsid sleep 600 & sleep 600")
    return step, lambda: log.exists() and log.read_bytes().count(b'"call_decided"') == 2


def stuck_in_a_request(_tmp_path):
    step = hang(say("Never."))
    return step, step.reached.is_set


@pytest.mark.parametrize(
    ("number", "stuck"), [(signal.SIGINT, stuck_in_a_command), (signal.SIGTERM, stuck_in_a_request)]
)
def test_a_signal_saves_the_patch_seals_the_log_and_leaves_nothing(start, repo, tmp_path, number, stuck):
    process = start(*stuck(tmp_path))
    process.send_signal(number)
    run = Run(process.wait(RUNNER_GRACE_SECONDS), tmp_path / "out")
    assert (run.exit_code, run.outcome) == (1, "stopped")
    assert "+    return a + b" in run.patch
    assert main(["audit", "verify", str(run.out), "--head", run.result["audit_head"]], {}) == 0
    assert not sandboxes_of(repo)
    assert not list((tmp_path / "scratch").iterdir())


def test_after_sigkill_the_sandboxes_end_by_themselves(start, repo, tmp_path):
    process = start(*stuck_in_a_command(tmp_path))
    eventually(lambda: [each.attrs["State"] for each in sandboxes_of(repo)] == ["running"] * 2)
    process.kill()
    eventually(lambda: not sandboxes_of(repo))
    assert Run(process.wait(), tmp_path / "out").events()[-1]["type"] != "sealed"
