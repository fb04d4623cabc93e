"""Networks, the copy that stands in for an overlay, and what is said when a backend cannot start."""

import os
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from sandbox.backends import docker, engine, jail
from sandbox.backends.interpreter import interpreter
from sandbox.box import check_backend, size_limits
from sandbox.config import SandboxConfig
from sandbox.errors import BadInput, Unavailable
from sandbox.spec import Bind
from sandbox.worker import kernel
from tests.support.backends import backend as backend
from tests.support.backends import prepare
from tests.support.boxes import WORKSPACE, eventually, make_overlay, output, owned_folder, start
from tests.support.images import busybox_image
from tests.support.needs import program


def listen(backend):
    """A listener on the loopback of the backend's machine. A private engine has a network of its own."""
    if host := backend.environ.get("DOCKER_HOST"):
        pid = Path(host.removeprefix("unix://")).with_name("pid").read_text()
        with open(f"/proc/{pid}/ns/net") as namespace:
            kernel.call("setns", namespace.fileno(), 0)
    return socket.create_server(("127.0.0.1", 0))


def test_an_online_sandbox_has_the_machines_network_and_is_otherwise_confined(backend, tmp_path):
    with ThreadPoolExecutor(1) as thread:
        listener = thread.submit(listen, backend).result()
    with listener, start(backend, tmp_path, online=True) as box:
        assert box.probe.weaknesses == ()
        output(box, f"echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}")
        with listener.accept()[0] as connection:
            assert connection.recv(99) == b"hello\n"


def test_an_internal_network_reaches_its_members(tmp_path):
    name = f"glovebox-test-{uuid.uuid4().hex}"
    with engine.connect(os.environ) as api:
        api.create_network(name, internal=True)
        host = api.create_host_config(network_mode=name)
        command = ["httpd", "-f", "-p", "8080", "-h", "/bin"]
        member = api.create_container(busybox_image(), command, name=name, host_config=host)
        try:
            api.start(member)
            check_backend(SandboxConfig(network=name))
            with start(prepare("docker"), tmp_path, network=name) as box:
                assert box.probe.weaknesses == ()
                eventually(lambda: box.run(f"echo > /dev/tcp/{name}/8080", 30).status == 0)
        finally:
            api.remove_container(member, v=True, force=True)
            api.remove_network(name)


@pytest.mark.parametrize(
    ("name", "words"), [("bridge", "not internal"), ("host", "not internal"), ("absent", "no network")]
)
def test_any_other_network_is_refused(name, words, tmp_path):
    with pytest.raises(BadInput, match=words):
        check_backend(SandboxConfig(network=name))
    with pytest.raises(BadInput, match=words):
        start(prepare("docker"), tmp_path, network=name)


@pytest.mark.parametrize("name", ["docker", "bubblewrap"])
def test_a_copy_replaces_an_overlay_that_cannot_be_mounted(name, tmp_path):
    backend = prepare(name)
    overlay = make_overlay(tmp_path, {"both": "first"}, {"both": "second", "pkg/old": "old", "gone": ""})
    overlay = replace(overlay, work=owned_folder(overlay.upper / ".work"))  # which the kernel refuses
    with start(backend, tmp_path, overlays=(overlay,)) as box:
        assert (box.probe.weaknesses, box.probe.facts["overlays_copied"]) == ((), True)
        assert output(box, "cd deps; cat both; rm gone; echo new >> pkg/old") == "first"
    with start(backend, tmp_path, overlays=(overlay,)) as box:
        assert output(box, "cd deps; echo *; cat pkg/old") == "both pkg\noldnew\n"
    assert (overlay.lower[1] / "pkg/old").read_text() == "old"
    assert not backend.leftovers(tmp_path)


def test_a_link_left_where_a_mount_goes_leads_nowhere_outside(tmp_path):
    outside = owned_folder(tmp_path / "outside")
    (owned_folder(tmp_path / "checkout") / "deps").symlink_to(outside)
    data = Bind(owned_folder(tmp_path / "data", {"f": "data"}), f"{WORKSPACE}/deps/inner")
    with start(prepare("bubblewrap"), tmp_path, extra=[data]) as box:
        assert output(box, "cat deps/inner/f") == "data"
    assert list(outside.iterdir()) == []


def test_no_docker_is_explained(tmp_path):
    with pytest.raises(Unavailable, match=f"(?s)does not answer at unix://{tmp_path}/none.*start Docker"):
        check_backend(SandboxConfig(), {"DOCKER_HOST": f"unix://{tmp_path}/none"})


def test_an_engine_that_sees_other_paths_is_explained(tmp_path):
    mine = Bind(Path(f"/proc/self/task/{os.getpid()}"), "/data")  # it exists for this process alone
    with pytest.raises(Unavailable, match=r"(?s)runs in a container.*remove `container:`"):
        start(prepare("docker"), tmp_path, extra=[mine])


def test_with_an_image_the_engine_need_not_see_the_harness_s_python(monkeypatch, tmp_path):
    python = interpreter()
    unseen = Bind(Path(f"/proc/self/task/{os.getpid()}/comm"), "/glovebox/python/unseen")
    monkeypatch.setattr(docker, "interpreter", lambda: replace(python, binds=(*python.binds, unseen)))
    with start(prepare("docker"), tmp_path, image=busybox_image()) as box:
        assert (box.probe.weaknesses, output(box, "echo works")) == ((), "works\n")
    with pytest.raises(Unavailable, match=r"(?s)Docker-in-Docker.*`image`.*TMPDIR"):
        start(prepare("docker"), tmp_path)


def test_an_engine_of_the_user_s_own_is_pointed_out(monkeypatch, tmp_path):
    (tmp_path / "docker.sock").touch()
    monkeypatch.setattr("docker.from_env", lambda **_: open(tmp_path / "none"))  # noqa: SIM115
    with pytest.raises(Unavailable, match=f"DOCKER_HOST=unix://{tmp_path}/docker.sock"):
        engine.connect({"XDG_RUNTIME_DIR": str(tmp_path)})


def test_a_missing_gvisor_is_explained_and_never_replaced(monkeypatch, tmp_path):
    monkeypatch.setattr("docker.APIClient.info", lambda _: {"Runtimes": {"runc": {}}})
    with pytest.raises(Unavailable, match="runsc install"):
        check_backend(SandboxConfig("gvisor"))
    with pytest.raises(Unavailable, match="runsc-online"):
        start(replace(prepare("docker"), name="gvisor"), tmp_path, online=True)


def test_a_missing_program_is_explained(monkeypatch):
    monkeypatch.setattr(jail.shutil, "which", lambda *_, **__: None)
    with pytest.raises(Unavailable, match="apt-get install bubblewrap"):
        check_backend(SandboxConfig("bubblewrap"))


def test_a_program_on_the_path_is_skipped_if_it_is_the_repositorys(tmp_path):
    planted = owned_folder(tmp_path / "bin", {"bwrap": "#!/bin/sh\n"}) / "bwrap"
    planted.chmod(0o755)
    environ = {"PATH": f"{planted.parent}:{os.environ['PATH']}"}
    assert jail.find_program("bwrap", "", environ, "/elsewhere") == str(planted)
    installed = program("bwrap")
    assert jail.find_program("bwrap", "", environ, str(tmp_path)) == installed


def test_a_jail_that_cannot_be_built_is_explained_and_leaves_nothing(tmp_path):
    with pytest.raises(Unavailable, match="absent could not be mounted"):
        start(prepare("bubblewrap"), tmp_path, extra=[Bind(tmp_path / "absent", "/data")])
    assert list(tmp_path.glob("tmp*/*")) == []


def test_the_container_keeps_no_log_and_has_its_share_of_processors(tmp_path):
    backend = prepare("docker")
    with start(backend, tmp_path), engine.connect(os.environ) as api:
        (container,) = backend.leftovers(tmp_path)
        found = api.inspect_container(container)
    assert found["LogPath"] == ""
    assert found["HostConfig"]["CpuQuota"] == 2 * found["HostConfig"]["CpuPeriod"]


def test_limits_are_sized_to_the_machine_unless_given():
    sized = size_limits(SandboxConfig())
    assert 0 < sized.memory <= max(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), 1 << 30)
    assert sized.cpus == os.cpu_count()
    given = size_limits(SandboxConfig(memory=7, cpus=0.5, pids=8, disk=9))
    assert (given.memory, given.cpus, given.pids, given.disk) == (7, 0.5, 8, 9)
