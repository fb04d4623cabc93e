"""What is held back in one place is held back in the copies that a build made of it."""

import gzip
import io
import json
import os
import zipfile

import pytest

from tests.doubles.model import call, say
from tests.sandbox.workspace.helpers import MANY, fingerprint, programs, run, under
from tests.support.repos import CALC, make_repo, write

TOKEN, PASSWORD, UNNAMED = "planted-stripe-value", "planted.9x!", "planted7c41e09b5d"
CLEAR = "The planted launch date is in May.\n"
KEY_LINES = [f"planted{letter * 57}" for letter in "ABC"]
KEY = "\n".join(["-----BEGIN PRIVATE KEY-----", *KEY_LINES, "-----END PRIVATE KEY-----\n"])
ENV = f"""\
NODE_ENV=production
VITE_API=https://api.example.test/v1
VITE_STRIPE_SECRET="{TOKEN}"
DATABASE_URL=postgres://app:{PASSWORD}@db.example.test/app
VITE_MAPS={UNNAMED}
SESSION_SECRET=the-example-of-the-readme
"""
ORDINARY = "production https://api.example.test/v1 the-example-of-the-readme"


def jar(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.fixture
def built(tmp_path):
    """A clone that git-crypt has unlocked, with a `.env`, after its builds."""
    tracked = {
        ".gitignore": "target\ndist\nnode_modules\n.venv\n.env\n*-local.yml\nkeys\n",
        ".gitattributes": "res/*.txt filter=git-crypt\n",
        "res/plan.txt": b"\0GITCRYPT\0",
        "pyproject.toml": '[project]\nname = "app"\n',
        "app/__init__.py": "",
        "README": "SESSION_SECRET=the-example-of-the-readme\n",
    }
    repo = make_repo(tmp_path / "repo", {**CALC, **tracked})
    local = "db:\n  password: planted-local-one\n"
    write(repo, {"res/plan.txt": CLEAR, ".env": ENV, "res/app-local.yml": local, "keys/sign.pem": KEY})
    target = {
        "classes/renamed.txt": CLEAR,
        "classes/app-local.yml": local,
        "classes/open.txt": "open\n",
        "debug/app": b"\x7fELF\0" + CLEAR.encode() + b"\0",
        "app.jar": jar({"plan.txt": CLEAR}),
        "open.jar": jar({"open.txt": "open"}),
    }
    script = f"#!/bin/sh\necho {ORDINARY} {TOKEN}\n# {PASSWORD} {UNNAMED}\n"
    dist = {
        "start": script,
        "start.gz": gzip.compress(script.encode()),
        "start.br": "planted, as if compressed",
        "sign.js": f"{' ' * 2**18}sign({json.dumps(KEY)})",
    }
    packages = {"node_modules/.cache/a/0.pack": TOKEN, ".venv/lib/site-packages/app/plan.txt": CLEAR}
    write(repo, {**under("target", target), **under("dist", dist), **packages})
    (repo / "dist/start").chmod(0o755)
    os.utime(repo / "dist/start", (1_000_000, 1_000_000))
    return repo


@pytest.mark.parametrize("filler", [{}, MANY], ids=["copied", "overlaid"])
def test_copies_lose_their_secrets_and_the_rest_of_a_build_works(built, open_workspace, filler):
    write(built, {**under("target", filler), **under("dist", filler)})
    before = fingerprint(built)
    workspace = open_workspace(built, backend="bubblewrap")
    look = "grep -rla planted . || true; find target/app.jar dist/start.gz -size +0 2>/dev/null || true"
    assert run(workspace, look) == ""
    works = "dist/start; stat -c %Y dist/start; cat target/classes/open.txt; test -s target/open.jar"
    assert run(workspace, works).splitlines() == [f"{ORDINARY} {'x' * len(TOKEN)}", "1000000", "open"]
    assert fingerprint(built) == before


@pytest.mark.parametrize("place", ["outside", "repo/.venv"])
def test_the_projects_installed_copy_loses_its_secrets(built, open_workspace, tmp_path, place):
    files = {"app/__init__.py": "", "app/data.txt": CLEAR, "app/.env": ENV, "app/key.py": f"key = '{TOKEN}'"}
    record = {
        "app-1.dist-info/RECORD": "".join(f"{name},,\n" for name in files),
        "app-1.dist-info/direct_url.json": json.dumps({"url": built.as_uri(), "dir_info": {}}),
    }
    venv = tmp_path / place
    write(venv, {"pyvenv.cfg": "", **under("lib/python3.12/site-packages", {**files, **record, **MANY})})
    programs(venv, "bin/python")
    workspace = open_workspace(built, {"PATH": f"{venv}/bin:/usr/bin:/bin"}, backend="bubblewrap")
    assert run(workspace, f"grep -rla planted . {venv} || true") == ""
    masked = f"key = '{'x' * len(TOKEN)}'"
    assert run(workspace, f"cat app/key.py {venv}/lib/*/*/app/key.py") == masked * 2


def test_a_grep_shows_the_model_and_the_log_no_secret(built, fix, model):
    done = fix(call("run_bash", command="grep -rah 'plan[t]ed\\|^open' ."), say("Looked."), repo=built)
    assert "open" in model.results()[0][0]
    assert "planted" not in json.dumps(model.requests) + "".join(map(str, done.events()))
    held_back = done.events("workshop_opened")[0]["held_back"]
    assert held_back[f"{built}/target/classes/renamed.txt"] == f"a copy of {built}/res/plan.txt"
    assert held_back[f"{built}/dist/start"] == f"the values that it has from {built}/.env"


@pytest.mark.parametrize("mount", [".env", "dist"])
def test_mounts_lets_in_a_copy_or_the_copies_of_an_original(built, open_workspace, mount):
    workspace = open_workspace(built, backend="bubblewrap", mounts=(mount,))
    assert run(workspace, "dist/start") == f"{ORDINARY} {TOKEN}"


def test_a_copy_of_an_ignored_file_that_is_no_secret_comes_along(repo, open_workspace):
    generated = {"config.json": '{"build": "9f86d081884c7d65"}', "table.h": "int table[] = {1, 2, 3};"}
    write(repo, {".git/info/exclude": "*\n", **generated, **under("build", generated)})
    held_back = open_workspace(repo, backend="bubblewrap").host_view.held_back
    assert [held for held in held_back if held.path.startswith(str(repo))] == []
