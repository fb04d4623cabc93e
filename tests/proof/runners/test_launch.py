"""Running and reading in real sandboxes."""

import pytest

from bot.proof.runners import OUTPUT_FILE, run_fresh, run_live, sandbox_files
from bot.settings import Settings
from sandbox.source import Source
from sandbox.workspace.workspace import Workspace
from tests.proof.runners.results import states
from tests.support.repos import make_repo
from tests.support.runs import PYTEST, base_environ

TESTS = """
import os, time
def test_green(): pass
def test_red(): assert 1 == 2
def test_slow(): time.sleep(int(os.environ.get("PAUSE", 0)))
"""
OLD_REPORT = '<testsuite><testcase name="old"/></testsuite>'


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    repo = make_repo(tmp_path_factory.mktemp("launch") / "repo", {"test_a.py": TESTS, "old.xml": OLD_REPORT})
    with Workspace(Source(repo), Settings().config, base_environ()) as workspace:
        workspace.open()
        yield workspace


def test_a_fresh_run_reports_and_a_second_one_on_the_same_copy_selects(workspace):
    checkout = workspace.copy()
    whole = run_fresh(workspace, checkout, PYTEST, purpose="all", timeout=60, report_globs=["*.xml"])
    assert (whole.tally(), whole.narrowed) == ("1 failed, 2 passed", False)
    red = {name: whole.tests[name] for name in whole.failures}
    alone = run_fresh(workspace, checkout, PYTEST, purpose="one", timeout=60, select=red)
    assert (states(alone), alone.narrowed) == ({"test_a.py::test_red": "failed"}, True)


def test_a_run_that_times_out_keeps_its_results_so_far(workspace):
    run = run_fresh(workspace, workspace.copy(), f"PAUSE=600 {PYTEST}", purpose="hang", timeout=8)
    assert (run.crash, run.incomplete, run.tests) == ("times out after 8 s", True, {})
    assert [case.state for case in run.cases.values()] == ["passed", "failed", "failed"]


def test_a_live_run_selects_by_name_and_leaves_nothing_in_the_patch(workspace):
    checkout = workspace.copy()
    command = f"echo '<testsuite/>' > old.xml; {PYTEST} -p no:cacheprovider --junitxml=new.xml"
    with workspace.start(checkout, "model", files=sandbox_files()) as sandbox:
        tests = ["test_a.py::test_red"]
        run = run_live(
            sandbox, checkout, workspace.path, command, timeout=60, report_globs=["*.xml"], tests=tests
        )
        assert b"assert 1 == 2" in sandbox.read(OUTPUT_FILE, 10_000)
    assert (states(run), run.narrowed) == ({"test_a.py::test_red": "failed"}, True)
    assert not checkout.take_patch().changes
