"""The `services` setting, with real PostgreSQL."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sandbox.backends import docker
from sandbox.backends.services import Service, parse_service
from sandbox.box import check_backend
from sandbox.config import SandboxConfig
from sandbox.errors import BadInput, Unavailable
from tests.support.backends import prepare
from tests.support.boxes import eventually, output, start
from tests.support.images import busybox_image, postgres_image, postgres_programs
from tests.support.needs import ROOT

pytestmark = pytest.mark.xdist_group("services")


@pytest.fixture
def backend(tmp_path):
    yield prepare("docker")
    assert not prepare("docker").leftovers(tmp_path)


def test_a_line_names_an_image_and_how_to_start_it():
    line = """redis:8 port=6379 ready='redis-cli ping' A="b c" node.name=x -- redis-server --save '' port=1"""
    assert parse_service(line) == Service(
        "redis:8",
        (6379,),
        "redis-cli ping",
        ("A=b c", "node.name=x"),
        ("redis-server", "--save", "", "port=1"),
    )


@pytest.mark.parametrize("line", ["", "A=b", "db 'open", "db port=x", "db port=70000", "db 5432", "db -e=A"])
def test_a_malformed_line_is_refused_with_an_example(line):
    with pytest.raises(BadInput, match="postgres:17 port=5432"):
        check_backend(SandboxConfig(services=(line,)))


def test_a_service_with_no_sign_of_readiness_is_refused():
    with pytest.raises(BadInput, match="exposes no port"):
        check_backend(SandboxConfig(services=(busybox_image(),)))


def test_only_docker_offers_services():
    with pytest.raises(BadInput, match="cannot offer `services`"):
        check_backend(SandboxConfig("gvisor", services=("db",)))


def test_each_sandbox_has_a_fresh_database_on_its_own_loopback(backend, tmp_path):
    services = (f"{postgres_image()} POSTGRES_PASSWORD=test",)
    psql = f"PGPASSWORD=test {postgres_programs()}/psql -h 127.0.0.1 -U postgres -qtA -c"
    with ThreadPoolExecutor() as pool:
        one, other = pool.map(lambda _: start(backend, tmp_path, services=services), range(2))
    with one, other:
        assert (one.probe.weaknesses, one.probe.facts["interfaces"]) == ((), ["lo"])
        assert output(one, f"{psql} 'create table t as select 42; table t'") == "42\n"
        assert '"t" does not exist' in other.run(f"{psql} 'table t'", 30).output
        # A superuser can run programs in the sidecar, and finds no way out there either.
        routes = "create table r (n int); copy r from program 'tail -n +2 /proc/net/route | wc -l'; table r"
        assert output(other, f'{psql} "{routes}"') == "0\n"


def test_a_service_that_ends_is_reported_with_its_output(backend, tmp_path):
    with pytest.raises(Unavailable, match=r"(?s)ended with status 2.*POSTGRES_PASSWORD: is not set"):
        start(backend, tmp_path, services=(postgres_image(),))


def test_the_sandbox_waits_for_the_port_and_the_command(backend, tmp_path):
    script = "sleep 0.3; httpd -p 8080 -h /tmp; sleep 0.3; echo hello > /tmp/page; sleep 60"
    line = f"{busybox_image()} port=8080 ready='test -s /tmp/page' -- sh -c '{script}'"
    with start(backend, tmp_path, image=busybox_image(), services=(line,)) as box:
        assert output(box, "wget -qO- http://localhost:8080/page") == "hello\n"


def test_a_service_that_is_never_ready_is_given_up(backend, tmp_path, monkeypatch):
    monkeypatch.setattr(docker, "READY_SECONDS", 0.3)
    with pytest.raises(Unavailable, match="did not become ready"):
        start(backend, tmp_path, services=(f"{busybox_image()} ready='sleep 60' -- sleep 60",))


HARNESS = """
import sys
from pathlib import Path
from sandbox.box import Sandbox
from tests.support.boxes import make_spec
box = Sandbox.start(make_spec("docker", Path(sys.argv[1]), services=(sys.argv[2],)))
print(flush=True)
box.run("sleep 60", 60)
"""


def test_after_sigkill_the_services_end_by_themselves(backend, tmp_path):
    argv = [sys.executable, "-c", HARNESS, tmp_path, f"{busybox_image()} ready=true -- sleep 600"]
    with subprocess.Popen(argv, cwd=ROOT, stdout=subprocess.PIPE) as context:
        context.stdout.readline()
        assert len(backend.leftovers(tmp_path)) == 2
        context.kill()
    eventually(lambda: not backend.leftovers(tmp_path))
