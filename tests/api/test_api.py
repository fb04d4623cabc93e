"""`import glovebox`, as docs/api.md describes it."""

import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import glovebox
from tests.doubles.model import call, say, together
from tests.support.needs import ROOT
from tests.support.repos import FIX, REGRESSION_TEST, commit
from tests.support.runs import base_environ

PAGE = (ROOT / "docs" / "api.md").read_text()


def handlers():
    return {number: signal.getsignal(number) for number in signal.Signals}


def test_the_page_lists_every_public_name():
    assert not [name for name in glovebox.__all__ if not re.search(rf"(\| |### )`{name}[`(]", PAGE)]
    assert all(getattr(glovebox, name) for name in glovebox.__all__)


def test_the_example_proves_a_fix_and_only_its_own_lines_are_printed(repo, model):
    model.play(together(call("write_file", **REGRESSION_TEST), call("edit_file", **FIX)), say("Done."))
    example = PAGE.split("```python\n")[1].split("```")[0]
    environ = base_environ() | model.environ
    done = subprocess.run(
        [sys.executable, "-c", example], cwd=repo, env=environ, capture_output=True, text=True
    )
    assert done.stderr == ""
    diff = (repo.parent / "bundle" / "changes.patch").read_text()
    assert "+    return a + b" in diff
    assert re.fullmatch(rf"proven True\n{re.escape(diff)}\n[1-9]\d* test runs\n", done.stdout)


@pytest.mark.parametrize("on_main_thread", [True, False])
def test_fix_is_silent_and_leaves_the_process_as_it_was(on_main_thread, repo, model, tmp_path, capfd):
    model.play(call("edit_file", **FIX), say("Done."))
    job, out, heard = glovebox.Job(glovebox.Source(str(repo)), "Fix add."), tmp_path / "out", []
    environ = base_environ() | model.environ

    def fix():
        return glovebox.fix(job, glovebox.Settings(), out, environ=environ, on_event=heard.append)

    before = (handlers(), dict(os.environ), dict(environ), os.getcwd())
    with ThreadPoolExecutor() as pool:
        result = fix() if on_main_thread else pool.submit(fix).result()
    assert (handlers(), dict(os.environ), environ, os.getcwd()) == before
    assert capfd.readouterr() == ("", "")
    assert (result.outcome, result.patch.paths) == (glovebox.Outcome.UNTESTED, ("calc.py",))

    bundle = glovebox.open_bundle(out)
    assert [event.type for event in heard] == [event.type for event in bundle.events()]
    assert (bundle.diff, bundle.verdict.outcome) == (result.patch.diff, result.outcome)
    assert glovebox.open_bundle(out, head=bundle.result["audit_head"]).diff == bundle.diff
    with pytest.raises(glovebox.BadInput):
        glovebox.open_bundle(out, head="0" * 64)


def test_a_failed_run_is_a_result(model, tmp_path, capfd):
    job = glovebox.Job(glovebox.Source(tmp_path / "nowhere"), "Fix add.")
    result = glovebox.fix(job, glovebox.Settings(), tmp_path / "out", environ=base_environ() | model.environ)
    assert result.outcome == "error"
    assert "nowhere" in result.problem.what
    assert capfd.readouterr() == ("", "")


def test_a_listener_that_raises_does_not_cost_the_bundle(tmp_path):
    job = glovebox.Job(glovebox.Source(tmp_path / "nowhere"), "Fix add.")
    with pytest.raises(ZeroDivisionError):
        glovebox.fix(job, glovebox.Settings(), tmp_path / "out", environ={}, on_event=lambda event: 1 / 0)
    assert glovebox.open_bundle(tmp_path / "out").result["outcome"] == "error"


def test_the_settings_file_is_the_trusted_commits(repo, tmp_path):
    trusted = commit(repo, {"glovebox.toml": 'test-command = "test -f new.txt"\n'})
    commit(repo, {"glovebox.toml": "test-command = ["})
    diff = "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+text\n"

    def prove(source):
        return glovebox.prove(source, diff, glovebox.Settings(), tmp_path / "out", environ=base_environ())

    assert prove(glovebox.Source(repo, trusted=trusted)).outcome.passed
    assert "glovebox.toml in HEAD" in prove(glovebox.Source(repo)).problem.what
