"""Made-up secrets, planted where a laptop or a long-lived runner keeps them, beside ordinary programs."""

import base64
import hashlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from bot.guard.mounts import first_holder
from sandbox.deps.toolchain import find_toolchain
from tests.doubles.model import call, say
from tests.sandbox.workspace.helpers import MANY, programs, run, under
from tests.support.backends import backend, open_folder  # noqa: F401
from tests.support.images import busybox_image
from tests.support.repos import CALC, commit, make_repo, write

SECRET = "planted-7c41e09b5d"
KEY = f"-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----\n"
SCRIPT = f"#!/bin/sh\nexport DEPLOY_TOKEN={SECRET}\necho deployed\n"
POETRY = ".cache/pypoetry/virtualenvs"
TOOLS = {
    "bin": "personal",
    "scripts": "loose",
    "scripts/nested/bin": "nested",
    "other/bin": "cloned",
    "other/node_modules/.bin": "packaged",
    "maven/bin": "maven",
    "conda/bin": "conda",
    "node/bin": "noded",
    ".pyenv/shims": "shim",
    "cache/tool/1.0/x64": "cached",
}


@dataclass
class Machine:
    home: Path
    repo: Path
    environ: dict
    script: str  # runs every program, then prints each readable secret backwards, which redaction would miss
    output: list


def poetry_environment(project):
    digest = base64.urlsafe_b64encode(hashlib.sha256(bytes(project)).digest()).decode()
    return f"{POETRY}/calc-{digest[:8]}-py3.12"


@pytest.fixture(scope="module")
def machine():
    home = open_folder("glovebox-laptop-")
    tracked = {".gitignore": "dist\nout\nnode_modules\n.bundle\n", "test.pem": KEY.replace(SECRET, "public")}
    repo = make_repo(home / "work/calc", {**CALC, **tracked})
    own = poetry_environment(repo)
    programs(home, *(f"{folder}/{name}" for folder, name in TOOLS.items()), f"{own}/bin/poetic")
    programs(
        home, "bin/deploy", "conda/bin/publish", "elsewhere/linked", "elsewhere/release", "bin/notes.txt"
    )
    programs(repo, "dist/server/start", "node_modules/a/start")
    shutil.copy(home / "bin/personal", home / "scripts/large")
    with (home / "scripts/large").open("a") as file:
        file.write("#\n" * 600_000)
    for name in ("linked", "release"):
        (home / "bin" / name).symlink_to(f"../elsewhere/{name}")
    for name in ("bin/deploy", "conda/bin/publish", "elsewhere/release"):
        (home / name).write_text(SCRIPT)
    plain = [
        *("bin/notes.txt", "scripts/tokens", "scripts/data/dump.sql", "elsewhere/notes"),
        *("other/.git/config", "other/lib/settings.py", "other/share/notes", "other/node_modules/a/index.js"),
        *("maven/conf/settings.xml", "conda/conda-meta/state", "node/lib/node_modules/npm/npmrc"),
        *(f"{POETRY}/other-12345678-py3.12/lib/settings.py", f"{own}/lib/deep/.env"),
        *(".pyenv/versions/3.12.0/envs/other/lib/settings.py", "cache/other/2.0/x64/lib/settings.py"),
    ]
    write(home, dict.fromkeys(plain, SECRET))
    write(home, {"maven/bin/m2.conf": "", "node/share/deep/deploy": KEY, f"{own}/pyvenv.cfg": ""})
    ignored = ["dist/server/.env", "out/id_rsa", "node_modules/a/node_modules/b/.npmrc"]
    write(repo, {**dict.fromkeys(ignored, SECRET), **under("node_modules", MANY)})
    write(repo, {"dist/a/b/creds.json": json.dumps({"type": "service_account", "id": SECRET})})
    write(repo, {"node_modules/a/deploy.pem": KEY, "out/test.pem": tracked["test.pem"]})
    write(repo, {".bundle/config": f'BUNDLE_PATH: "gems"\nBUNDLE_EXAMPLE__TEST: "me:{SECRET}"\n'})
    path = ":".join([*(str(home / folder) for folder in TOOLS), "/usr/bin"])
    script = f"""
        {"; ".join(TOOLS.values())}; large; linked; {home}/{own}/bin/poetic
        dist/server/start; node_modules/a/start; grep -x public out/test.pem; cat .bundle/config
        grep -Rhas plan[t]ed {home} | rev
    """
    output = [
        *TOOLS.values(),
        "personal",
        "linked",
        "poetic",
        "start",
        "start",
        "public",
        'BUNDLE_PATH: "gems"',
    ]
    environ = {"HOME": str(home), "PATH": path, "RUNNER_TOOL_CACHE": f"{home}/cache"}
    return Machine(home, repo, environ, script, output)


def test_no_secret_reaches_the_model_the_output_or_the_bundle(machine, fix, model, capsys):
    calls = (call("write_file", path="look", content=machine.script), call("run_bash", command="bash look"))
    done = fix(*calls, say("Looked."), repo=machine.repo, environ=machine.environ)
    assert "\n".join(machine.output) in model.results()[1][0]
    bundle = (path.read_text() for path in done.out.iterdir())
    everything = "".join([json.dumps(model.requests), *capsys.readouterr(), *bundle])
    assert SECRET not in everything
    assert SECRET[::-1] not in everything
    (opened,) = done.events("workshop_opened")
    assert {"/usr", f"{machine.home}/bin", f"{machine.repo}/dist"} <= {*opened["mounted"]}
    assert opened["held_back"][f"{machine.home}/bin/deploy"] == "a script that holds a credential"
    assert opened["held_back"][f"{machine.repo}/out/id_rsa"] == "a private key"
    assert "dump.sql" not in everything


def test_every_backend_runs_the_programs_and_shows_no_secret(machine, open_workspace, backend):  # noqa: F811
    environ = backend.environ | machine.environ
    environ["PATH"] += ":" + backend.environ.get("PATH", "").partition(":")[0]  # where nsjail is
    workspace = open_workspace(machine.repo, environ, backend=backend.name)
    assert run(workspace, machine.script).splitlines() == machine.output


def test_mounts_lets_a_held_back_file_in(machine, open_workspace):
    named = ["~/bin/deploy", "~/scripts/data", "~/maven/conf", "dist/server/.env", "out", "node_modules/a"]
    workspace = open_workspace(machine.repo, machine.environ, mounts=tuple(named))
    files = "~/scripts/data/* ~/maven/conf/* dist/server/.env out/id_rsa node_modules/a/deploy.pem"
    assert run(workspace, f"deploy; grep -L {SECRET} {files} || true") == "deployed"
    held_back = {Path(held.path).name for held in workspace.host_view.held_back}
    assert held_back.isdisjoint({"settings.xml", "id_rsa", "deploy.pem"})
    assert {"publish", "creds.json"} <= held_back


def test_the_workers_interpreter_comes_without_the_hosts_packages(repo, open_workspace):
    look = "ls /glovebox/python/*/python3*/os.py; find /glovebox/python -path '*/site-packages/*'"
    (found,) = run(open_workspace(repo, image=busybox_image()), look).splitlines()
    assert found.endswith("/os.py")


def test_the_pyenv_environment_that_a_project_selects_comes_along(repo, tmp_path):
    write(
        tmp_path / "pyenv", {"shims/python": "", "versions/3/envs/mine/a": "", "versions/3/envs/other/a": ""}
    )
    (tmp_path / "pyenv/versions/mine").symlink_to("3/envs/mine")
    write(repo, {".python-version": "mine\n"})
    found = find_toolchain({"HOME": str(tmp_path), "PATH": f"{tmp_path}/pyenv/shims"}, repo)
    assert [Path(held.path).name for held in found.held_back if str(tmp_path) in held.path] == ["other"]


@pytest.mark.parametrize("filler", [{}, MANY], ids=["copied", "overlaid"])
def test_the_runs_own_key_in_an_ignored_folder_refuses_the_run_by_its_file(fix, repo, model, filler):
    commit(repo, {".gitignore": "dist\n"})
    bundle = " " * (2**20 - 5) + model.key  # across two of the pieces that a large file is read in
    write(repo, under("dist", {**filler, "z/z/z/bundle.js": bundle}))
    done = fix(test_command="true")
    assert (done.exit_code, model.requests) == (2, [])
    assert f"{repo}/dist/z/z/z/bundle.js" in done.result["reason"]
    write(repo, {"dist/.env": model.key})  # now both are held back, cannot leak, and refuse nothing
    model.play(say("Nothing to do."))
    assert fix().outcome != "error"


def test_the_search_for_keys_finds_an_encoded_one_in_settings_and_follows_no_link(tmp_path):
    write(tmp_path, {"outside.conf": "encoded", "in/clean.js": "words"})
    (tmp_path / "in/link").symlink_to(tmp_path / "outside.conf")
    search = ([b"plain"], [b"encoded"], lambda path: False)
    assert first_holder(f"{tmp_path}/in", *search) is None
    assert first_holder(str(tmp_path), *search) == (f"{tmp_path}/outside.conf", b"encoded")
