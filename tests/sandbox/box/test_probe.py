"""The probe sees a real container's weakness, whatever was asked of the engine."""

from dataclasses import replace

import pytest

from sandbox.backends import docker
from sandbox.backends.process import Extras
from sandbox.box.probe import judge
from sandbox.spec import Bind
from tests.support.backends import prepare
from tests.support.boxes import make_spec, owned_folder, start

pytestmark = pytest.mark.xdist_group("probe")


def weaknesses(monkeypatch, folder, weaken, **changes):
    strong = docker._config

    def weak(*arguments):
        config = strong(*arguments)
        weaken(config, config["HostConfig"])
        return config

    monkeypatch.setattr(docker, "_config", weak)
    with start(prepare("docker"), folder, **changes) as box:
        return box.probe.weaknesses


def test_root_with_capabilities_and_no_filter_is_refused(monkeypatch, tmp_path):
    def weaken(config, host):
        config["User"] = "0"
        host |= {"CapDrop": [], "SecurityOpt": ["seccomp=unconfined"]}

    found = " / ".join(weaknesses(monkeypatch, tmp_path, weaken, uid=0, gid=0))
    for words in ("as root", "capabilities", "set-uid", "seccomp"):
        assert words in found


def test_writable_places_a_network_and_missing_limits_are_refused(monkeypatch, tmp_path):
    def weaken(_, host):
        host |= {"ReadonlyRootfs": False, "NetworkMode": "bridge", "Memory": 0, "MemorySwap": 0}
        host |= {"PidsLimit": 0, "Tmpfs": {"/tmp": "exec", "/var/tmp": ""}}
        next(mount for mount in host["Mounts"] if mount["Target"] == "/data")["ReadOnly"] = False

    data = Bind(owned_folder(tmp_path / "data"), "/data")
    found = " / ".join(weaknesses(monkeypatch, tmp_path, weaken, extra=[data]))
    for words in ("network (eth0)", "write to /, /data", "memory limit", "pids limit", "tmp limit"):
        assert words in found


def test_a_variable_that_nobody_asked_for_is_refused(monkeypatch, tmp_path):
    found = weaknesses(monkeypatch, tmp_path, lambda config, _: config.update(Env=["STRAY=1"]))
    assert found == ("it has variables that were not asked for (STRAY)",)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probe")
    with start(prepare("docker"), folder) as box:
        return box.probe.facts, make_spec("docker", folder), Extras(variables=("HOSTNAME",))


@pytest.mark.parametrize(
    ("change", "words"),
    [({"uid": 7}, "user 7"), ({"processes": 80}, "not its own"), ({"worker_shielded": False}, "pipes")],
)
def test_other_findings_are_refused(sound, change, words):
    facts, spec, extras = sound
    assert judge(facts, spec, extras).weaknesses == ()
    (found,) = judge(facts | change, spec, extras).weaknesses
    assert words in found


def test_plain_docker_does_not_pass_for_gvisor(sound):
    facts, spec, extras = sound
    assert judge(facts, replace(spec, backend="gvisor"), extras).weaknesses == ("its kernel is not gVisor",)


def test_root_inside_passes_only_if_a_rootless_engine_maps_it_to_the_sandbox_s_user(sound):
    facts, spec, extras = sound
    rootless, inside = replace(extras, rootless=True), facts | {"uid": 0, "root_outside": spec.uid}
    assert judge(inside, spec, rootless).weaknesses == ()
    assert judge(inside, spec, extras).weaknesses == ("it runs as root",)
    assert judge(inside | {"root_outside": 0}, spec, rootless).weaknesses == ("it runs as root",)
