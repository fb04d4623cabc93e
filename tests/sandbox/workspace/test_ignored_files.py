"""Which ignored files come along, and that the originals never change."""

import os

import pytest

from bot.proof.runners.sources import Sources
from sandbox.source import Source
from tests.sandbox.workspace.helpers import MANY, fingerprint, patch_of, run, under
from tests.support.repos import commit, git, make_repo, write

COMES = [
    "node_modules/a/index.js",
    "web/node_modules/b/index.js",
    ".venv/lib/c.py",
    "any-name/pyvenv.cfg",
    ".direnv/python-3.12/pyvenv.cfg",
    "target/debug/app",
    "src/pkg/_speedups.cpython-312-x86_64-linux-gnu.so",
    "src/pkg/_version.py",
    "src/pkg.egg-info/PKG-INFO",
    ".yarn/cache/a.zip",
    "Cargo.lock",
]
STAYS = [
    ".env",
    "gha-creds-1a2b.json",
    ".npmrc",
    "deploy/key.pem",
    ".aws/credentials",
    "cache/session",
    ".direnv/other/a.py",
    "src/pkg/__pycache__/a.pyc",
    "src/pkg/local_settings.py",
    ".venv/pip.conf",
    "target/.env.production",
]


def reports(checkout):
    return Sources(checkout.root, "/workspace", {top: each.upper for top, each in checkout.overlays.items()})


def files_in(root):
    return {
        str(path.relative_to(root)) for path in root.rglob("*") if path.is_file() and ".git" not in path.parts
    }


def test_dependencies_and_builds_come_along_and_other_ignored_files_do_not(open_workspace, tmp_path):
    tracked = {"src/pkg/__init__.py": "", "web/a.js": "", ".yarn/releases": ""}
    repo = make_repo(tmp_path / "repo", tracked)
    write(repo, {".git/info/exclude": "*\n", **dict.fromkeys(COMES + STAYS, "x")})
    workspace = open_workspace(repo)
    checkout = workspace.copy()
    assert files_in(checkout.root) == {*tracked, *COMES}
    assert not checkout.take_patch()
    assert not workspace.notes


@pytest.mark.parametrize("filler", [{}, MANY], ids=["copied", "overlaid"])
def test_a_clone_among_the_dependencies_comes_without_its_stored_token(open_workspace, repo, filler):
    configs = {
        ".git/config": '[http "https://example.test/"]\n\textraheader = AUTHORIZATION: basic planted\n',
        "acme/private/.git/config": '[remote "origin"]\n\turl = https://planted@example.test/a\n',
        "open/.git/config": '[remote "origin"]\n\turl = ssh://git@example.test/open\n',
    }
    commit(repo, {".gitignore": "vendor\n"})
    write(repo, under("vendor", {**configs, **filler}))
    assert run(open_workspace(repo), "grep -rl example.test vendor") == "vendor/open/.git/config"


def test_installs_that_no_rule_ignores_come_along_but_stay_out_of_the_patch(open_workspace, repo):
    write(repo, {"node_modules/a.js": "", "env/pyvenv.cfg": "", "build/notes.txt": "uncommitted"})
    checkout = open_workspace(repo).copy()
    assert {"node_modules/a.js", "env/pyvenv.cfg"} == files_in(checkout.root) - {"calc.py", "test_calc.py"}
    write(checkout.root, {"node_modules/b.js": ""})
    assert not checkout.take_patch()


@pytest.fixture
def installed(repo):
    commit(repo, {".gitignore": "node_modules\ntarget\n"})
    write(repo, under("node_modules", {**MANY, "a.js": "old", ".npmrc": "token"}))
    write(repo, under("target", {**MANY, "deep/app": "old", "junit.xml": "stale"}))
    return repo


def test_large_folders_are_overlaid_and_writes_reach_no_original_and_no_other_copy(open_workspace, installed):
    before = fingerprint(installed)
    workspace = open_workspace(installed)
    checkout = workspace.copy()
    assert not os.listdir(checkout.root / "node_modules")
    script = (
        "mkdir node_modules/.cache; rm node_modules/a.js; echo new | tee target/deep/app >target/deep/r.xml"
    )
    assert run(workspace, f"{script}; cat node_modules/.npmrc; git status --short", checkout) == ""
    assert run(workspace, "cat target/deep/app; ls node_modules", checkout).split() == ["new", "filler"]
    assert run(workspace, "cat target/deep/app node_modules/a.js") == "oldold"
    assert reports(checkout).read(["target/**/*.xml"], 100, {}) == {"target/deep/r.xml": b"new\n"}
    assert not checkout.take_patch()
    workspace.close()
    assert fingerprint(installed) == before


def test_a_build_keeps_its_times_and_every_source_is_newer(open_workspace, repo):
    commit(repo, {".gitignore": "build\n"})
    write(repo, {"build/app": "", "build/junit.xml": "of an earlier step"})
    os.utime(repo / "build/app", (1000, 1000))
    os.utime(repo / "calc.py", (500, 500))
    checkout = open_workspace(repo).copy()
    assert (checkout.root / "build/app").stat().st_mtime == 1000 < (checkout.root / "calc.py").stat().st_mtime
    from_earlier_step = reports(checkout).stamps(["**/*.xml"])
    assert list(from_earlier_step) == ["build/junit.xml"]
    assert reports(checkout).read(["**/*.xml"], 100, from_earlier_step) == {}


def test_nothing_is_written_through_a_link_that_a_pull_request_adds(open_workspace, repo, tmp_path):
    commit(repo, {"web/a.js": "", ".gitignore": "node_modules\n"})
    git(repo, "checkout", "-qb", "theirs")
    git(repo, "rm", "-rq", "web")
    (tmp_path / "outside").mkdir()
    (repo / "web").symlink_to(tmp_path / "outside")
    commit(repo, {})
    git(repo, "checkout", "-q", "main")
    write(repo, {"web/node_modules/a.js": "", "node_modules/b.js": ""})
    checkout = open_workspace(Source(repo, "theirs")).copy()
    assert not os.listdir(tmp_path / "outside")
    assert (checkout.root / "node_modules/b.js").exists()


def test_a_second_sandbox_makes_no_mount_point_through_a_link_that_the_first_left(
    open_workspace, repo, tmp_path
):
    commit(repo, {"web/a.js": "", ".gitignore": "node_modules\n"})
    write(repo, under("web/node_modules", MANY))
    (tmp_path / "outside").mkdir()
    workspace = open_workspace(repo)
    checkout = workspace.copy()
    run(workspace, f"mv web moved; ln -s {tmp_path}/outside web", checkout)
    assert run(workspace, "ls moved", checkout).split() == ["a.js", "node_modules"]
    assert not os.listdir(tmp_path / "outside")


def test_a_tracked_file_wins_over_an_ignored_one(open_workspace, repo):
    git(repo, "checkout", "-qb", "theirs")
    commit(repo, {"_version.py": "tracked"})
    git(repo, "checkout", "-q", "main")
    write(repo, {"_version.py": "generated", ".git/info/exclude": "_version.py"})
    workspace = open_workspace(Source(repo, "theirs"))
    assert (workspace.copy().root / "_version.py").read_text() == "tracked"
    assert patch_of(workspace, {"_version.py": "edited"}).paths == ("_version.py",)
