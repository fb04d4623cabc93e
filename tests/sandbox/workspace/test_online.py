"""`setup` and `prepare`, against a package index that the test serves."""

import shutil
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sandbox.errors import BadInput
from sandbox.source import Source
from tests.doubles.model import call, say
from tests.sandbox.workspace.helpers import MANY, fingerprint, patch_of, programs, run, under
from tests.sandbox.workspace.projects import UV, sh
from tests.support.images import busybox_image
from tests.support.repos import FIX, commit, git, write
from tests.support.runs import PYTEST

VERSION = "import pebble; print(pebble.VERSION)"


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    (folder / "pebble").mkdir()
    for version in (1, 2):
        with zipfile.ZipFile(folder / f"pebble/pebble-{version}-py3-none-any.whl", "w") as wheel:
            info = f"pebble-{version}.dist-info"
            wheel.writestr("pebble.py", f"VERSION = {version}\n")
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: pebble\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(
                f"{info}/RECORD", f"pebble.py,,\n{info}/METADATA,,\n{info}/WHEEL,,\n{info}/RECORD,,\n"
            )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_what_setup_installs_serves_the_model_and_the_proof_offline(fix, repo, model, index):
    test = (
        "import pebble\nfrom calc import add\n\n\ndef test_sum():\n    assert add(pebble.VERSION, 1) == 2\n"
    )
    commit(repo, {"test_sum.py": test, "requirements.txt": "pebble==1\n"})
    before = fingerprint(repo)
    done = fix(
        call("run_bash", command=f"python -c '{VERSION}'; uv pip install -i {index} --no-cache pebble==2"),
        call("edit_file", **FIX),
        say("Fixed."),
        setup=f"uv pip install --index-url {index} -r requirements.txt\nenv",
        test_command=PYTEST,
        env="UV_OFFLINE=0\nUV_HTTP_RETRIES=0",
    )
    assert done.outcome == "proven"
    assert "1\n" in (told := model.results()[0][0])
    assert "Connection refused" in told
    assert model.key not in done.events("command_ran")[0]["output"]
    assert fingerprint(repo) == before


def test_setup_keeps_what_it_put_in_the_workspace_and_the_home_but_not_its_edits(
    open_workspace, repo, tmp_path
):
    commit(repo, {".gitignore": "node_modules\nassets\n"})
    write(repo, under("node_modules", {**MANY, "old/a": "old"}))
    write(tmp_path, {"pyenv/shims/pip": "", "pyenv/README": ""})
    workspace = open_workspace(repo, {"PATH": f"{tmp_path}/pyenv/shims"})
    script = """
        touch ${PATH%%:*}/renewed
        mkdir -p assets ~/.local/bin; echo a > assets/a; echo b > unignored; echo edit > calc.py
        printf '#!/bin/sh\\necho tool' > ~/.local/bin/tool; chmod +x ~/.local/bin/tool
        rm -r node_modules/old; echo c > node_modules/filler/c
    """
    assert workspace.setup(script, 60).status == 0
    checkout = workspace.copy()
    look = "cat assets/a unignored node_modules/filler/c; tool; ls node_modules; git status -s"
    for copy in (checkout, workspace.copy()):
        assert run(workspace, f"{look}; rm assets/a ~/.local/bin/tool", copy).split() == [
            *"abc",
            "tool",
            "filler",
        ]
    assert not checkout.take_patch()


def test_setup_runs_in_an_image_too_and_stops_at_its_first_failing_line(open_workspace, repo):
    workspace = open_workspace(repo, image=busybox_image())
    assert workspace.describe().image.startswith("sha256:")
    assert workspace.setup("echo one > ~/log\nfalse\necho two >> ~/log", 60).status == 1
    assert run(workspace, "cat ~/log; which python || true") == "one"


def test_the_edits_of_prepare_are_a_patch_and_its_installs_are_only_in_prepared_copies(
    open_workspace, repo, index, tmp_path
):
    commit(repo, {"requirements.txt": "pebble==1\n"})
    (tmp_path / "bin").mkdir()
    shutil.copy(UV, tmp_path / "bin")
    workspace = open_workspace(repo, {"PATH": f"{tmp_path}/bin:/usr/bin"})
    install = f"uv pip install -q --python env --index-url {index} -r requirements.txt"
    assert workspace.setup(f"uv venv -q --python /usr/bin/python3 env\n{install}", 60).status == 0
    done, patch = workspace.prepare(
        f"echo pebble==2 > requirements.txt\n{install}\nmkdir node_modules\ntouch node_modules/a", 60
    )
    assert (done.status, patch.paths) == (0, ("requirements.txt",))
    look = f"env/bin/python -c '{VERSION}'"
    assert run(workspace, look, workspace.copy(patch)) == "2"
    assert run(workspace, look, workspace.copy(prepared=False)) == "1"


def test_only_the_default_branchs_code_ever_has_the_network(open_workspace, repo):
    commit(repo, {"install.sh": "echo trusted", "pins": "1\n"})
    git(repo, "checkout", "-qb", "theirs")
    head = commit(repo, {"install.sh": "echo stranger"})
    git(repo, "checkout", "-q", "main")
    specs = []
    workspace = open_workspace(Source(repo, head), {"PATH": "/usr/bin"}, screen=specs.append)
    assert workspace.setup("sh install.sh", 60).output == "trusted\n"
    done, patch = workspace.prepare("sh install.sh; echo 2 > pins", 60)
    assert (done.output, patch.base, patch.paths) == ("trusted\n", head, ("pins",))
    by_model = patch_of(workspace, {"install.sh": "echo model"})
    done, patch = workspace.prepare("sh install.sh", 60, by_model)
    assert (done.output, patch) == ("trusted\n", by_model)
    assert run(workspace, "sh install.sh") == "stranger"
    assert [spec.online for spec in specs] == [True, True, True, False]
    with pytest.raises(BadInput, match="conflict"):
        workspace.prepare("echo echo other > install.sh", 60)


def test_setup_installs_with_the_systems_pip_beside_what_the_user_has(open_workspace, repo, index, tmp_path):
    home = tmp_path / "home"
    pip = f"python3 -m pip install -q --no-cache-dir --no-compile --index-url {index}"
    sh(repo, "/usr/bin/env", *pip.split(), "--user", "--break-system-packages", "pebble==1", **system(home))
    programs(home, ".local/bin/mine")
    write(home, {".local/bin/notes": "private"})
    before = fingerprint(home)
    workspace = open_workspace(repo, system(home))
    done = workspace.setup(f"{pip} pebble==2\ncp ~/.local/bin/mine ~/.local/bin/new", 60)
    assert done.status == 0, done.output
    assert run(workspace, f"python3 -c '{VERSION}'; new; ls ~/.local/bin").split() == [
        "2",
        "mine",
        "mine",
        "new",
    ]
    assert fingerprint(home) == before


def system(home):
    return {"HOME": str(home), "PATH": f"{home}/.local/bin:/usr/bin"}
