"""What of the runner a sandbox can see."""

import os
import socket
import subprocess
from pathlib import Path

import pytest

from sandbox.deps.toolchain import find_toolchain
from sandbox.errors import BadInput
from tests.sandbox.workspace.helpers import programs, run
from tests.support.needs import program
from tests.support.repos import commit, write

SECRET = "planted-by-an-earlier-step"


@pytest.fixture
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("h")  # short, for a socket's name


def test_tools_on_path_run_and_the_credentials_around_them_are_not_there(open_workspace, repo, home):
    tools = [".cargo/bin/one", ".local/bin/two", "bin/three", ".dotnet/tools/four", "node/bin/five"]
    programs(home, *tools, ".local/pipx/venvs/six/bin/six", "other-clone/bin/seven", ".docker/bin/eight")
    (home / ".local/bin/six").symlink_to(home / ".local/pipx/venvs/six/bin/six")
    secrets = [
        *(".cargo/credentials.toml", ".cargo/config.toml", ".local/share/keyrings/login", ".ssh/id_ed25519"),
        *(".docker/config.json", ".netrc", "node/etc/npmrc", "other-clone/.git/config", "other-clone/.env"),
        *(".local/pipx/venvs/six/pip.conf", ".m2/settings.xml", "bin/.env", ".dotnet/tools/.npmrc"),
    ]
    write(home, dict.fromkeys(secrets, SECRET))
    write(home, {".cargo/registry/crate": "cached", ".local/pipx/venvs/six/pyvenv.cfg": ""})
    folders = [*(Path(tool).parent for tool in tools), "other-clone/bin", ".docker/bin", ".", ".."]
    path = [*(str(home / folder) for folder in folders), "/usr/bin", "/tmp", "/", ".", ""]
    environ = {"HOME": str(home), "PATH": ":".join(path), "CARGO_HOME": "", "NPM_TOKEN": SECRET}
    script = f"""
        one; two; three; four; five; six; seven; eight; cat ~/.cargo/registry/crate
        touch ~/new ~/.cargo/registry/new; ! touch ~/.cargo/bin/new 2>/dev/null
        grep -rls {SECRET} /tmp ~ /proc/self/environ || true
    """
    words = run(open_workspace(repo, environ), script).split()
    assert words == ["one", "two", "three", "four", "five", "six", "seven", "eight", "cached"]
    assert not (home / ".cargo/registry/new").exists()


def test_a_link_in_a_folder_that_is_too_wide_brings_nothing_in(repo, home):
    programs(home, "private/bin/deploy")
    (home / "deploy").symlink_to(home / "private/bin/deploy")
    paths = find_toolchain({"HOME": str(home), "PATH": str(home)}, repo).paths
    assert not [path for path in paths if path.is_relative_to(home)]


def test_a_clone_that_is_reached_through_a_link_keeps_its_own_programs_on_path(open_workspace, repo, home):
    programs(repo, ".venv/bin/mine")
    write(repo, {".venv/pyvenv.cfg": "", "docs/page": ""})
    (link := home / "link").symlink_to(repo)
    workspace = open_workspace(link / "docs", {"PATH": f"{link}/.venv/bin"})
    assert run(workspace, "pwd; mine").splitlines() == [str(repo), "mine"]


def test_a_socket_in_a_prefix_or_a_mount_is_covered(open_workspace, repo, home):
    programs(home, "tool/bin/tool")
    write(home, {"tool/lib/deep/file": "", "data/file": ""})
    with socket.socket(socket.AF_UNIX) as first, socket.socket(socket.AF_UNIX) as second:
        first.bind(f"{home}/tool/lib/deep/agent")
        second.bind(f"{home}/data/agent")
        workspace = open_workspace(repo, {"PATH": f"{home}/tool/bin"}, mounts=(f"{home}/data:/data",))
        script = f"for place in {home}/tool/lib/deep /data; do stat -c %F $place/agent $place/file; done"
        assert run(workspace, script).splitlines() == ["regular empty file"] * 4


def test_a_virtual_environment_brings_its_base_interpreter_from_no_path(repo, home):
    programs(home, "pythons/3.13/bin/python3")
    write(home, {"pythons/3.13/lib/os.py": "", "pythons/3.12/lib/os.py": ""})
    write(repo, {".venv/pyvenv.cfg": f"home = {home}/pythons/3.13/bin\n"})
    paths = find_toolchain({"HOME": str(home), "PATH": ""}, repo, [repo / ".venv"]).paths
    assert [path for path in paths if path.is_relative_to(home.parent)] == [home / "pythons/3.13"]


@pytest.mark.parametrize("name", ["RUNNER_TOOL_CACHE", "JAVA_HOME", "RUSTUP_HOME", "GOMODCACHE", "PATH"])
def test_no_variable_brings_in_a_whole_home_temp_folder_or_clone(repo, home, name):
    programs(home, "me/program", "temp/program")
    programs(repo, "program")
    environ = {"HOME": f"{home}/me", "RUNNER_TEMP": f"{home}/temp", "PATH": ""}
    for folder in (
        home,
        home / "me",
        home / "temp",
        repo,
        repo.parent,
        Path("/"),
        Path("/run"),
        Path("/etc"),
    ):
        found = find_toolchain({**environ, name: str(folder)}, repo)
        assert folder not in (*found.paths, *found.caches)


def test_ordinary_programs_find_a_user_a_home_a_host_name_and_certificates(open_workspace, repo):
    script = """python -c '
import ctypes.util, getpass, os, socket, ssl
print(getpass.getuser(), os.getuid() > 0)
print(socket.gethostbyname(socket.gethostname()), socket.getservbyname("http"))
print(bool(ctypes.util.find_library("c")), bool(ssl.create_default_context().get_ca_certs()))'
echo $MINE $UV_OFFLINE; cat /glovebox/files/note"""
    workspace = open_workspace(repo, env={"MINE": "$literal"})
    words = run(workspace, script, files={"note": b"hello"}).split()
    assert words == ["glovebox", "True", "127.0.0.1", "80", "True", "True", "$literal", "1", "hello"]


def test_php_has_its_extensions_and_no_other_configuration(open_workspace, repo):
    outside = subprocess.run([program("php"), "-m"], capture_output=True, text=True, check=True).stdout
    assert run(open_workspace(repo), "php -m") == outside.strip()
    paths = find_toolchain({"PATH": ""}, repo).paths
    assert {path.name for path in paths if path.is_relative_to("/etc/php")} <= {"cli", "mods-available"}


def test_a_read_only_copy_cannot_be_written(open_workspace, repo):
    assert "Read-only" in run(open_workspace(repo), "cat calc.py; touch new 2>&1 || true", read_only=True)


def test_mounts_are_read_only_and_stay_out_of_the_patch(open_workspace, repo, home):
    commit(repo, {".gitignore": "data\n"})
    write(repo, {"data/a": "1"})
    write(home, {"models/b": "2", "c": "3"})
    workspace = open_workspace(
        repo, {"HOME": str(home)}, mounts=("data", "~/models:ro", f"{home}/c:new/c", "~/c:/srv/c")
    )
    checkout = workspace.copy()
    script = "cat data/a ~/models/b new/c /srv/c; git status -s; touch data/x 2>/dev/null || echo refused"
    assert run(workspace, script, checkout) == "1233refused"
    assert not checkout.take_patch()


@pytest.mark.parametrize(
    ("mount", "why"),
    [
        ("missing", "does not exist"),
        ("~/socket", "socket"),
        ("~", "home, temp or system"),
        ("/tmp", "home, temp or system"),
        ("/", "home, temp or system"),
        ("link", "home, temp or system"),
        (".:/again", "clone's .git"),
        (".git/config:/config", "clone's .git"),
        ("calc.py:/x:rw", "always read-only"),
        ("calc.py:/proc/x", "would hide"),
        ("calc.py:.", "would hide"),
    ],
)
def test_a_mount_that_would_open_the_sandbox_is_refused(open_workspace, repo, home, mount, why):
    os.symlink(home, repo / "link")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{home}/socket")
    with pytest.raises(BadInput, match=why):
        open_workspace(repo, {"HOME": str(home)}, mounts=(mount,))
