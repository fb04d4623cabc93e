"""A workspace leaves nothing behind, whoever runs it and however it ends."""

import os
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from sandbox.box import Probe
from sandbox.config import SandboxConfig
from sandbox.errors import BadInput, SandboxDied, Unavailable
from sandbox.source import Remote, Source
from sandbox.workspace.workspace import Workspace
from tests.sandbox.workspace.helpers import MANY, run, under
from tests.support.boxes import eventually
from tests.support.repos import write
from tests.support.runs import base_environ, sandboxes_of


@pytest.fixture
def temp(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    return tmp_path / "temp"


def test_closing_removes_all_that_a_sandbox_left_however_deep(open_workspace, repo, temp):
    write(repo, under("node_modules", MANY))
    workspace = open_workspace(repo, backend="docker")
    sandbox = workspace.start(workspace.copy(), "test")
    script = f"""ln -s {repo} link; mkdir locked; touch locked/a; chmod 0 locked; rm node_modules/filler -r
    python -c 'import os\nfor _ in range(3000): os.mkdir("deep"), os.chdir("deep")'"""
    assert sandbox.run(script, 60).status == 0
    workspace.close()
    assert not sandboxes_of(repo)
    eventually(lambda: not os.listdir(temp))
    assert (repo / "calc.py").exists()


def test_after_a_halt_nothing_runs_but_the_patch_can_be_taken(open_workspace, repo):
    workspace = open_workspace(repo)
    checkout = workspace.copy()
    sandbox = workspace.start(checkout, "test")
    sandbox.run("echo work > new", 60)
    workspace.halt()
    with pytest.raises(SandboxDied):
        sandbox.run("true", 60)
    with pytest.raises(Unavailable, match="has ended"):
        workspace.start(checkout, "test")
    assert checkout.take_patch().paths == ("new",)


def test_closing_ends_a_fetch_that_hangs(repo, temp):
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as pool:
        remote = Remote(f"http://127.0.0.1:{silent.getsockname()[1]}/repo", ("main",))
        workspace = Workspace(Source(repo, remote=remote), SandboxConfig(), base_environ())
        opening = pool.submit(workspace.open)
        with silent.accept()[0]:
            workspace.close()
            assert isinstance(opening.exception(10), Unavailable)
    assert not os.listdir(temp)


def test_a_sandbox_that_is_weaker_than_asked_is_recorded_and_refused(repo, monkeypatch):
    monkeypatch.setattr("sandbox.box.judge", lambda *_: Probe({}, ("it has a network",)))
    seen = []
    with Workspace(
        Source(repo), SandboxConfig(), base_environ(), on_probe=lambda *probed: seen.append(probed)
    ) as workspace:
        workspace.open()
        with pytest.raises(Unavailable, match="weaker than asked: it has a network"):
            workspace.start(workspace.copy(), "agent")
        assert not sandboxes_of(repo)
    assert [purpose for purpose, _ in seen] == ["agent"]


def test_a_spec_that_the_screen_refuses_never_starts(open_workspace, repo):
    def screen(spec):
        raise BadInput("A secret is in it.", "Take it out.")

    workspace = open_workspace(repo, screen=screen, backend="docker")
    with pytest.raises(BadInput):
        workspace.start(workspace.copy(), "agent")
    assert not sandboxes_of(repo)


def test_copies_made_at_once_are_independent(open_workspace, repo):
    workspace = open_workspace(repo)

    def work(name):
        checkout = workspace.copy()
        run(workspace, f"touch {name}", checkout)
        return checkout.take_patch().paths

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(work, "abc")) == [("a",), ("b",), ("c",)]
