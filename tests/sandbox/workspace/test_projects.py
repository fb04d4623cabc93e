"""Real toolchains, offline, with no setting but the test command."""

from functools import cache

import pytest

from tests.doubles.model import call, say, together
from tests.sandbox.workspace import projects
from tests.sandbox.workspace.helpers import fingerprint, patch_of, under
from tests.support.backends import backend  # noqa: F401
from tests.support.repos import make_repo, write
from tests.support.runs import base_environ


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    return cache(lambda kind: kind(tmp_path_factory.mktemp(kind.__name__)))


def sharing(kind):
    """One pytest-xdist worker takes all the tests of a project, so that it is installed once."""
    return pytest.mark.xdist_group(kind.__name__)


def try_patch(workspace, files, command):
    """Return whether the command passes with these files, and the stale-code warnings."""
    patch = patch_of(workspace, files)
    checkout = workspace.copy(patch)
    done = workspace.start(checkout, "test").finish(command, 120)
    return done.status == 0, workspace.stale_code(patch, checkout, command)


QUICK_KINDS = (projects.pip_plain, projects.c)
EVERY_KIND = pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=sharing(kind)) for kind in projects.KINDS]
)


@pytest.mark.slow
@EVERY_KIND
def test_its_suite_passes_offline_on_every_backend(install, open_workspace, kind, backend):  # noqa: F811
    project = install(kind)
    environ = base_environ() | backend.environ | project.environ
    environ["PATH"] += ":" + backend.environ.get("PATH", "").partition(":")[0]  # where nsjail is
    workspace = open_workspace(project.repo, environ, backend=backend.name)
    done = workspace.start(workspace.copy(), "test").finish(project.command.splitlines()[0], 120)
    assert done.status == 0, done.output


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(kind, marks=[sharing(kind), *[pytest.mark.slow] * (kind not in QUICK_KINDS)])
        for kind in projects.KINDS
    ],
)
def test_a_scripted_model_fixes_it_and_a_breaking_edit_turns_its_suite_red(
    install, fix, open_workspace, kind
):
    project = install(kind)
    before = fingerprint(project.repo)
    files = {**project.test, **project.with_bug("b")}
    done = fix(
        together(*(call("write_file", path=path, content=text) for path, text in files.items())),
        say("`add` dropped the sign."),
        repo=project.repo,
        environ=project.environ,
        test_command=project.command,
        proof_minutes=0.001,  # the repeats show nothing about a toolchain
    )
    assert done.outcome == "proven", done.report
    assert done.patch.count("diff --git") == 2
    assert {ran["status"] for ran in done.events("tests_ran") if ran["stage"] == "before"} == {0}
    workspace, command = open_workspace(project.repo, project.environ), project.command.splitlines()[0]
    assert try_patch(workspace, project.with_bug("b * 9"), command) == (False, ())
    assert fingerprint(project.repo) == before


@sharing(projects.pip_plain)
def test_without_the_fix_a_plain_pip_install_lets_a_broken_patch_pass(install, open_workspace, monkeypatch):
    project = install(projects.pip_plain)
    assert "PYTHONPATH" in open_workspace(project.repo, project.environ).notes[0]
    monkeypatch.setattr("sandbox.deps.installs.find_packages", lambda *_: ())
    assert try_patch(open_workspace(project.repo, project.environ), project.with_bug("b * 9"), "pytest") == (
        True,
        (),
    )


@sharing(projects.pip_editable)
def test_an_edit_of_the_same_size_within_a_second_is_what_runs(install, open_workspace):
    project = install(projects.pip_editable)
    workspace = open_workspace(project.repo, project.environ)
    look = "python -c 'import calc; print(calc.add(5, 2))'"
    edit = (
        f"cp -p {project.source} /tmp/old; sed -i s/+/-/ {project.source}; touch -r /tmp/old {project.source}"
    )
    assert workspace.start(workspace.copy(), "test").finish(f"{look}; {edit}; {look}", 60).output == "7\n3\n"


@sharing(projects.extension)
@pytest.mark.parametrize("is_right", [True, False])
def test_an_extension_that_is_not_rebuilt_makes_the_run_inconclusive(install, fix, model, is_right):
    project = install(projects.extension)
    files = {**project.test, **project.with_bug("b")} if is_right else project.with_bug("b * 9")
    model.then = say("Changed it.")
    done = fix(
        together(*(call("write_file", path=path, content=text) for path, text in files.items())),
        repo=project.repo,
        environ=project.environ,
        test_command="pytest",
    )
    assert done.outcome == "inconclusive"
    assert "did not rebuild" in done.report


@sharing(projects.c)
def test_ctest_alone_is_noticed_only_when_c_has_changed(install, open_workspace):
    project = install(projects.c)
    workspace = open_workspace(project.repo, project.environ)
    passed, (stale,) = try_patch(workspace, project.with_bug("b * 9"), "ctest --test-dir build")
    assert passed
    assert stale.startswith("calc.c changed, but the test command did not rebuild build.")
    assert try_patch(workspace, {"README": "words"}, "ctest --test-dir build") == (True, ())


def stale_after(workspace, files, written=()):
    """Return the stale-code warnings for a test run that wrote these files."""
    checkout = workspace.copy(patch := patch_of(workspace, files))
    write(checkout.root, dict.fromkeys(written, "new"))
    return " ".join(workspace.stale_code(patch, checkout, "cargo test"))


def test_a_copied_node_package_is_noticed_and_a_linked_one_is_not(open_workspace, tmp_path):
    files = {"package.json": '{"dependencies": {"sum": "file:sum"}}', **under("sum", projects.SUM)}
    repo = make_repo(tmp_path / "repo", files)
    (repo / "node_modules").mkdir()
    (repo / "node_modules/sum").symlink_to("../sum")
    assert not stale_after(open_workspace(repo), {"sum/index.js": ""})
    write(repo, {"node_modules/sum": None, **under("node_modules/sum", projects.SUM)})
    assert "installed copy of sum" in stale_after(open_workspace(repo), {"sum/index.js": ""})
    assert not stale_after(open_workspace(repo), {"other.js": ""})


@pytest.mark.parametrize(
    ("user", "noticed"),
    [
        ({"core/test/a.test.js": "import { a } from '../dist/a.js'"}, True),
        ({"app/package.json": '{"dependencies": {"core": "workspace:*"}}'}, True),
        ({"core/test/a.test.ts": "import { a } from '../src/a'"}, False),
    ],
)
def test_old_typescript_output_is_noticed_where_it_is_imported(open_workspace, tmp_path, user, noticed):
    files = {".gitignore": "dist", "core/package.json": '{"name": "core"}', "core/src/a.ts": "1", **user}
    write(repo := make_repo(tmp_path / "repo", files), {"core/dist/a.js": "1"})
    workspace = open_workspace(repo)
    assert ("did not rebuild core/dist" in stale_after(workspace, {"core/src/a.ts": "2"})) == noticed
    assert not stale_after(workspace, {"core/src/a.ts": "2"}, written=["core/dist/a.js"])


def test_an_install_that_is_laid_out_unlike_its_source_is_noticed(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {"pyproject.toml": '[project]\nname = "My.Calc"', "code/ops.py": "1"})
    site = {"my_calc-1.dist-info/RECORD": "calc/ops.py,,\n", "calc/ops.py": "1"}
    write(repo, {".venv/pyvenv.cfg": "", **under(".venv/lib/python3.12/site-packages", site)})
    assert "installed copy of my-calc" in stale_after(open_workspace(repo), {"code/ops.py": "2"})
    assert not stale_after(open_workspace(repo), {"test_ops.py": ""})
