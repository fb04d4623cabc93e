"""Where a run keeps its copies, and what the next run does with those of a dead one."""

import os
import tempfile
from pathlib import Path

import pytest

from sandbox.backends import engine, images
from sandbox.backends.docker import labels
from sandbox.deps.toolchain import root_links
from sandbox.repo import scratch
from sandbox.repo.scratch import Scratch, temp_folders
from tests.sandbox.workspace.helpers import run
from tests.support.backends import Backend

DEAD = "glovebox-0123456789abcdef.scratch"


@pytest.fixture
def in_memory(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


@pytest.fixture
def on_disk():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Path(folder)


@pytest.fixture
def temp(on_disk, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(on_disk))
    return on_disk


def test_a_temp_folder_on_disk_is_used(temp):
    assert temp_folders({"RUNNER_TEMP": "/var/tmp"}) == [temp]


def test_copies_stay_out_of_a_temp_folder_in_memory(open_workspace, repo, on_disk, in_memory):
    workspace = open_workspace(repo, {"RUNNER_TEMP": str(on_disk)})
    checkout = workspace.copy()
    assert run(workspace, "echo works", checkout) == "works"
    assert checkout.root.is_relative_to(on_disk)
    assert workspace.temp_folder == on_disk
    assert not os.listdir(in_memory)
    assert not workspace.notes


def test_var_tmp_is_used_when_the_runner_has_no_folder_on_disk(in_memory):
    for environ in ({}, {"RUNNER_TEMP": str(in_memory)}, {"RUNNER_TEMP": str(in_memory / "missing")}):
        assert temp_folders(environ)[-1] == Path("/var/tmp")


def test_with_no_disk_at_all_the_run_goes_on_and_says_so(open_workspace, repo, in_memory, monkeypatch):
    monkeypatch.setattr(scratch, "ON_DISK", "/dev/shm")
    assert "is in memory" in open_workspace(repo).notes[0]


def test_the_next_run_removes_only_the_folders_of_its_user_s_dead_runs(open_workspace, repo, temp, tmp_path):
    (temp / DEAD / "copy-1").mkdir(parents=True)
    (temp / "glovebox-mine.scratch").mkdir()
    (temp / DEAD.replace("0", "1")).symlink_to(repo)
    if not os.geteuid():
        (temp / DEAD.replace("0", "2")).mkdir()
        os.chown(temp / DEAD.replace("0", "2"), 10002, 10002)
    with Scratch({}):
        before = set(os.listdir(temp))
        open_workspace(repo).close()
        assert set(os.listdir(temp)) == before - {DEAD}
    assert (repo / "calc.py").exists()


def test_the_next_run_removes_only_the_containers_and_volumes_of_its_user_s_dead_runs(
    open_workspace, repo, temp
):
    (temp / DEAD).mkdir()
    with engine.connect(os.environ) as api, Scratch({}) as live:

        def leave(folder, **changes):
            marks = labels(folder / "backend") | changes
            container = api.create_container(images.empty(api, root_links()), "none", labels=marks)
            return container["Id"], api.create_volume(labels=marks)["Name"]

        leave(temp / DEAD)
        leave(temp / DEAD.replace("0", "1"))  # a runner empties its temp folder between jobs
        kept = [leave(live.path), leave(temp / DEAD, **{engine.OWNER: "1001@another"})]
        try:
            open_workspace(repo, backend="docker")
            assert set(Backend("docker", {}).leftovers(temp)) == {name for pair in kept for name in pair}
        finally:
            for container, volume in kept:
                api.remove_container(container)
                api.remove_volume(volume)
