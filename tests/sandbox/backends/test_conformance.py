"""What every backend must do, on the real programs. test_ordinary_user.py runs it again without root."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from sandbox.backends import engine
from sandbox.box import DiskFull, FileFault, Sandbox
from sandbox.errors import SandboxDied
from sandbox.spec import Bind
from tests.support.backends import ENGINES
from tests.support.backends import backend as backend
from tests.support.boxes import (
    LIMITS,
    MB,
    UID,
    WORKSPACE,
    eventually,
    make_overlay,
    make_spec,
    output,
    owned_folder,
    start,
)
from tests.support.needs import ROOT


@pytest.fixture(scope="module")
def home(backend, tmp_path_factory):
    return tmp_path_factory.mktemp(backend.name)


@pytest.fixture(scope="module")
def box(backend, home):
    (home / "secret").write_text("outside")
    data = Bind(owned_folder(home / "data", {"table.csv": "a,b\n"}), "/data")
    spec = make_spec(backend.name, home, extra=[data])
    with Sandbox.start(spec, backend.full_environ | {"HARNESS_SECRET": "hush"}) as started:
        yield started


def python(script):
    return f"python3 -S -c {shlex.quote(script)}"


def running(box, marker):
    lines = output(box, "cat /proc/[0-9]*/cmdline 2>/dev/null; true")
    return lines.count(f"sleep\0{marker}\0")


def test_the_probe_finds_nothing_weak(box, backend):
    assert box.probe.weaknesses == ()
    assert box.probe.facts["backend"] == backend.name
    assert box.probe.facts["interfaces"] == ["lo"]


def test_output_and_status_are_exact(box):
    done = box.run("printf 'é\\r\\n'; printf '  two' >&2; exit 42", 30)
    assert (done.status, done.output, done.timed_out, done.out_of_memory) == (42, "é\r\n  two", False, False)
    assert box.run("kill -TERM $$", 30).status == 143
    assert box.run("no-such-program", 30).status == 127


def test_124_is_only_a_status(box):
    done = box.run("exit 124", 30)
    assert (done.status, done.timed_out) == (124, False)


def test_each_command_has_a_fresh_shell_in_the_workspace(box):
    output(box, "cd /tmp; export LEFT=over")
    assert output(box, 'echo "$PWD:$LEFT"') == f"{WORKSPACE}:\n"


def test_a_prompt_reads_the_end_of_input_and_no_terminal(box):
    done = box.run("read -r answer; echo $?; cat; cat /dev/tty", 30)
    assert (done.status, done.output[:2]) == (1, "1\n")


def test_a_closed_pipe_ends_its_writer_quietly(box):
    assert output(box, "yes | head -n 1") == "y\n"


def test_invalid_output_is_replaced_and_files_keep_every_byte(box):
    assert output(box, r"printf 'a\0\377b'") == "a\0\ufffdb"
    data = bytes(range(256)) * 4096
    box.write("blob/all bytes", data)
    assert output(box, "wc -c < 'blob/all bytes'") == f"{len(data)}\n"
    assert box.read("blob/all bytes", len(data)) == data


def test_a_flood_gives_its_head_its_tail_and_its_status(box):
    done = box.run("echo first; head -c 30000000 /dev/zero; echo last; exit 3", 60, limit=1000)
    assert (done.status, done.output[:6], done.output[-5:]) == (3, "first\n", "last\n")
    assert len(done.output) <= 1000
    assert "30,000,011 bytes" in done.output


def test_endless_output_times_out(box):
    done = box.run("yes", 0.3)
    assert (done.status, done.timed_out) == (None, True)


def test_a_timeout_kills_all_that_the_call_started_and_nothing_older(box):
    server = output(box, "sleep 7001 & echo $!")  # it holds the pipe open, and the call returns all the same
    stubborn = "trap '' TERM; (setsid sleep 7002 &); env -i sleep 7002 & echo begun; sleep 7002"
    done = box.run(stubborn, 1)
    assert (done.timed_out, done.output) == (True, "begun\n")
    assert (running(box, 7001), running(box, 7002)) == (1, 0)
    assert "T" not in output(box, f"cut -d' ' -f3 /proc/{server.strip()}/stat; kill {server}")


def test_a_background_writer_lives_on_and_stays_out_of_later_output(box):
    output(box, "(while [ ! -e /tmp/go ]; do sleep 0.05; done; seq 100000 && touch /tmp/done) &")
    assert output(box, "touch /tmp/go; until [ -e /tmp/done ]; do sleep 0.05; done; echo mine") == "mine\n"


def test_orphans_are_reaped(box):
    orphan = output(box, "(sleep 0.05 & echo $!)").strip()
    eventually(lambda: box.run(f"test -e /proc/{orphan}", 30).status == 1)


def test_the_file_tools_work(box):
    box.write("tools/a.py", b"one\ntwo\nthree\n")
    assert box.read_lines("tools/a.py", 2, 1) == ([b"two\n"], True)
    assert box.glob("tools/*.py", 30) == "tools/a.py"
    assert box.grep("t.o", "tools", None, 30) == "tools/a.py:2:two"
    assert box.locate("tools/../tools/a.py").path == f"{WORKSPACE}/tools/a.py"


def test_commands_have_no_privileges_and_none_of_the_harness_environment(box):
    user = int(output(box, "id -u"))
    assert (user or box.probe.facts["root_outside"]) == UID  # a rootless engine calls its own user root
    assert output(box, "grep -c '^Cap\\(Eff\\|Prm\\):\\s*0*$' /proc/self/status") == "2\n"
    assert box.run("unshare --user true", 30).status == 1
    names = {line.partition("=")[0] for line in output(box, "env").splitlines()}
    assert names <= {"HOME", "HOSTNAME", "LANG", "PATH", "PWD", "SHLVL", "TERM", "container", "_"}


def test_only_the_workspace_and_the_temporary_folders_can_be_written(box, home):
    for folder in ("", "/usr", "/data", "/glovebox/python/lib"):
        assert box.run(f"touch {folder}/new", 30).status == 1
    # A rootless engine's user owns the container's own small /dev.
    assert box.run("touch /dev/new", 30).status == 1 or box.probe.facts["uid"] == 0
    with pytest.raises(FileFault, match="read-only"):
        box.write("/data/table.csv", b"")
    assert output(box, "cat /data/table.csv") == "a,b\n"
    output(box, "touch made /var/tmp/made /dev/shm/made; cp /bin/true /tmp/ && /tmp/true")
    assert (home / "checkout/made").stat().st_uid == UID


def test_the_temporary_folder_is_no_strangers(box):
    """Some libraries refuse a folder below one that belongs to neither their user nor root."""
    assert output(box, "find /tmp -maxdepth 0 -printf '%U\\n'") in (output(box, "id -u"), "0\n")


def test_the_machine_is_not_visible(box, home):
    assert box.run(f"cat {home}/secret || cat /proc/1/root{home}/secret", 30).status == 1
    assert box.run(f"test -e /proc/{os.getpid()}/cwd/pyproject.toml", 30).status == 1


CONNECT = "import socket; socket.create_connection(('127.0.0.1', {}), 5)"


def test_the_loopback_works_and_is_not_the_machines(box):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = CONNECT.format(listener.getsockname()[1])
        assert "ConnectionRefusedError" in box.run(python(connect), 30).output
        own = f"import socket; server = socket.create_server({listener.getsockname()}); {connect}"
        output(box, python(own))


REACH = """
import os
print(sorted(os.listdir('/proc/self/fd')))
import ctypes  # from Python 3.14 on, this keeps a file open
libc = ctypes.CDLL(None)
for pid in {1, int(os.environ["WORKER"])}:
    for name in ("fd/0", "fd/1", "fd/2", "mem", f"task/{pid}/fd/1"):
        for mode in (os.O_RDONLY, os.O_WRONLY):
            try:
                os.open(f"/proc/{pid}/{name}", mode | os.O_NONBLOCK)
                print("opened", pid, name)
            except OSError:
                pass
    if libc.ptrace(0x4206, pid, 0, 0) == 0:
        print("traced", pid)
    if libc.syscall(438, libc.syscall(434, pid, 0), 1, 0) >= 0:
        print("took a descriptor of", pid)
os.open("/proc/self/fd/1", os.O_WRONLY)
"""


def test_a_command_cannot_reach_the_workers_pipes_or_memory(box):
    # It has inherited nothing: these are the standard three, and the listing's own.
    assert output(box, f"WORKER=$PPID {python(REACH)}") == "['0', '1', '2', '3']\n"
    for path in ("/proc/self/mem", "/proc/self/fd/0", "/dev/stdin"):
        with pytest.raises(FileFault):
            box.read(path, 100)
    with pytest.raises(FileFault):
        box.write("/dev/stdout", b"forged")


def test_running_out_of_memory_kills_the_command_and_says_so(box):
    hog = "import time; held = [b'x' * (1 << 20) for _ in range({})]; time.sleep({})"
    done = box.run(python(hog.format(250, 20)), 30)
    assert (done.status, done.out_of_memory) == (137, True)
    output(box, python(hog.format(50, 0.1)))


FORKS = """
import os, time
children = 0
for _ in range({}):
    try:
        os.posix_spawn("/bin/sleep", ["sleep", "60"], {{}})
        children += 1
    except OSError:
        break
deadline = time.time() + 20
while children > {} and time.time() < deadline:
    children -= bool(os.waitpid(-1, os.WNOHANG)[0])
print(children, flush=True)
os.killpg(0, 9)
"""


def test_processes_are_capped(box):
    alive = int(box.run(python(FORKS.format(LIMITS.pids + 4, LIMITS.pids)), 60).output)
    assert LIMITS.pids / 2 < alive <= LIMITS.pids


def test_the_size_of_a_file_is_capped(box):
    assert box.run(f"truncate -s {LIMITS.disk + 1} sparse", 30).status != 0
    output(box, f"truncate -s {LIMITS.disk} sparse && rm sparse")


def test_the_temporary_folder_is_capped(box):
    done = box.run("head -c 20M /dev/zero > /tmp/a && echo fits && head -c 20M /dev/zero > /tmp/b", 30)
    output(box, "rm /tmp/a /tmp/b")
    assert done.output.startswith("fits\n")
    assert "No space left" in done.output


def test_writing_past_the_disk_limit_ends_the_sandbox(backend, tmp_path):
    with start(backend, tmp_path, limits=replace(LIMITS, disk=4 * MB)) as box:
        output(box, "head -c 3M /dev/zero > fits")
        with pytest.raises(DiskFull):
            box.run("for n in $(seq 100); do head -c 1M /dev/zero > $n; sleep 0.02; done; sleep 60", 60)
    assert not backend.leftovers(tmp_path)


def test_an_overlay_takes_the_writes_lasts_and_leaves_what_its_user_can_remove(backend, tmp_path):
    overlay = make_overlay(tmp_path, {"both": "first"}, {"both": "second", "pkg/old": "old", "gone": ""})
    with start(backend, tmp_path, overlays=(overlay,)) as box:
        assert (box.probe.weaknesses, box.probe.facts["overlays_copied"]) == ((), False)
        assert output(box, "cd deps; cat both; rm gone; echo new >> pkg/old") == "first"
        box.write("deps/pkg/made", b"made")
    with start(backend, tmp_path, overlays=(overlay,)) as box:
        # Also the last command: its status comes from outside, and it closes the sandbox.
        done = box.finish("cd deps; rm both; echo *; cat pkg/*; exit 7", 30)
        assert (done.status, done.output) == (7, "pkg\nmadeoldnew\n")
        assert not backend.leftovers(tmp_path)
    assert sorted(path.name for path in overlay.lower[1].rglob("*")) == ["both", "gone", "old", "pkg"]
    assert (overlay.lower[1] / "pkg/old").read_text() == "old"
    shutil.rmtree(overlay.work)
    shutil.rmtree(overlay.upper)


def beating(folder):
    """A command that keeps writing, from a session of its own, and a check that it has stopped."""
    beat = folder / "checkout/beat"

    def has_stopped():
        size = beat.stat().st_size
        time.sleep(0.15)
        return beat.stat().st_size == size

    return "setsid sh -c 'while :; do echo >> beat; sleep 0.01; done' & sleep 60", beat, has_stopped


def test_closing_ends_the_call_in_flight_and_all_else(backend, tmp_path):
    command, beat, has_stopped = beating(tmp_path)
    # Sandboxes are started on threads that end at once.
    with ThreadPoolExecutor(1) as pool:
        box = pool.submit(start, backend, tmp_path).result()
    threading.Thread(target=lambda: (eventually(beat.exists), box.close())).start()
    with pytest.raises(SandboxDied, match="closed"):
        box.run(command, 60)
    assert has_stopped()
    assert not backend.leftovers(tmp_path)
    assert list(tmp_path.glob("tmp*/*")) == []


def kill_from_outside(backend, box):
    if backend.name in ENGINES:
        with engine.connect(backend.full_environ) as api:
            api.kill(box._process.id)
    else:
        os.kill(box._process._child.pid, signal.SIGKILL)


def test_a_dead_sandbox_is_not_a_failed_command(backend, tmp_path):
    with start(backend, tmp_path) as box:
        threading.Timer(0.1, kill_from_outside, (backend, box)).start()
        with pytest.raises(SandboxDied, match="ended with status 137"):
            box.run("sleep 60", 60)
        with pytest.raises(SandboxDied):
            box.read("anything", 1)
    assert not backend.leftovers(tmp_path)


HARNESS = """
import sys
from pathlib import Path
from sandbox.backends import engine
from sandbox.box import Sandbox
from tests.support.boxes import make_overlay, make_spec
folder = Path(sys.argv[2])
Sandbox.start(make_spec(sys.argv[1], folder, overlays=(make_overlay(folder, {}),))).run(sys.argv[3], 60)
"""


def test_after_sigkill_the_sandbox_ends_by_itself(backend, tmp_path):
    command, beat, has_stopped = beating(tmp_path)
    argv = [sys.executable, "-c", HARNESS, backend.name, tmp_path, command]
    with subprocess.Popen(argv, cwd=ROOT, env=backend.full_environ) as context:
        eventually(lambda: beat.exists() or context.poll() is not None)
        context.send_signal(signal.SIGKILL)
    # Podman's named volumes stay until the next run.
    eventually(lambda: all(name.startswith("glovebox-") for name in backend.leftovers(tmp_path)))
    eventually(has_stopped)
