"""Set-ups in which the tests' environment is not simply the first one on PATH."""

import json
import sys

import pytest
from rich.console import Console

from bot.proof.feedback import describe_base
from bot.proof.runners import run_fresh
from sandbox.deps.toolchain import find_toolchain
from sandbox.deps.variables import variables
from tests.sandbox.workspace import projects
from tests.sandbox.workspace.helpers import patch_of, programs, run, under
from tests.sandbox.workspace.projects import UV, sh
from tests.sandbox.workspace.test_projects import stale_after, try_patch
from tests.support.repos import commit, git, make_repo, write
from tests.support.runs import base_environ

TOX = """
[testenv]
package = wheel
recreate = true
deps = six
set_env = PYTHONPATH = {tox_root}/tests
commands = python -c "import calc, six; assert calc.add(5, 2) == 7"
"""
NOX = """
import nox

@nox.session
def tests(session):
    session.install(".")
    session.run("python", "-c", "import calc")

if __name__ == "__main__":
    nox.main()
"""


def installed(prefix, files, origin=None):
    """The files of an environment in which `calc` is installed."""
    site = {"calc-1.dist-info/RECORD": "".join(f"{name},,\n" for name in files), **dict.fromkeys(files, "")}
    if origin:
        site["calc-1.dist-info/direct_url.json"] = json.dumps({"url": origin.as_uri(), "dir_info": {}})
    return under(prefix, {"pyvenv.cfg": "", **under("lib/python3.12/site-packages", site)})


@pytest.mark.slow
def test_plain_tox_runs_offline_and_imports_the_patched_code(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {**projects.PYTHON, "tox.ini": TOX})
    sh(repo, UV, "venv", "--python", sys.executable, tmp_path / "tools")
    sh(repo, UV, "pip", "install", "--python", tmp_path / "tools", "tox")
    sh(repo, tmp_path / "tools/bin/tox", "-e", "py")
    workspace = open_workspace(repo, projects.path_with(tmp_path / "tools/bin"))
    assert try_patch(workspace, {"README": "words"}, "tox -e py") == (True, ())
    broken = {"src/calc/__init__.py": "def add(a, b):\n    return 0\n"}
    assert try_patch(workspace, broken, "tox -e py --skip-pkg-install") == (False, ())

    by_path = "-x 'testenv.commands=python {env_site_packages_dir}/calc/__init__.py'"
    checkout = workspace.copy(patch_of(workspace, {"src/calc/__init__.py": "print('the patch ran')"}))
    tested = run_fresh(workspace, checkout, f"tox -e py {by_path}", purpose="tests", timeout=120)
    assert "the patch ran" in tested.output


@pytest.mark.slow
def test_nox_keeps_its_environment_behind_any_launcher(open_workspace, tmp_path):
    files = {**projects.PYTHON, "noxfile.py": NOX, ".gitignore": "build\n*.egg-info\n.nox\n__pycache__\n"}
    repo = make_repo(tmp_path / "repo", {**files, "Makefile": "test:\n\tnox\n"})
    sh(repo, UV, "venv", "--python", sys.executable, tmp_path / "tools")
    sh(repo, UV, "pip", "install", "--python", tmp_path / "tools", "nox")
    sh(repo, tmp_path / "tools/bin/nox", "--install-only")
    workspace = open_workspace(repo, projects.path_with(tmp_path / "tools/bin"))
    checkout = workspace.copy(patch_of(workspace, {"src/calc/__init__.py": "print('the patch ran')"}))
    command = "make test && python -m nox -R && python noxfile.py"
    tested = run_fresh(workspace, checkout, command, purpose="tests", timeout=120)
    assert (tested.status, tested.output.count("the patch ran")) == (0, 3), tested.output


@pytest.mark.parametrize(("session", "log"), [(".tox/py", ".tox/py/log/1.log"), (".nox/tests", "anything")])
def test_a_session_whose_install_cannot_be_replaced_is_stale_once_it_runs(
    open_workspace, tmp_path, session, log
):
    files = {"pyproject.toml": '[project]\nname = "calc"', "code/ops.py": "1", ".gitignore": ".tox\n.nox"}
    write(repo := make_repo(tmp_path / "repo", files), installed(session, ["calc/ops.py"]))
    workspace = open_workspace(repo)
    assert "installed copy of calc" in stale_after(workspace, {"code/ops.py": "2"}, written=[log])
    assert bool(stale_after(workspace, {"code/ops.py": "2"})) == session.startswith(".nox")


def test_an_environment_of_tox_imports_the_copy_though_git_tracks_a_file_beside_it(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {**projects.PYTHON, ".tox/.pkg/file.lock": ""})
    write(repo, installed(".tox/py", ["calc/__init__.py"]))
    command = "grep -q /src .tox/py/lib/python3.12/site-packages/glovebox.pth"
    assert try_patch(open_workspace(repo), {"README": "words"}, command) == (True, ())


@pytest.mark.parametrize(
    ("path", "has_own", "counts"),
    [("other mine", False, True), ("mine other", False, False), ("other", True, False)],
)
def test_a_package_of_the_projects_name_counts_only_in_the_tests_interpreter(
    open_workspace, tmp_path, path, has_own, counts
):
    repo = make_repo(tmp_path / "repo", projects.PYTHON)
    write(tmp_path, {**installed("other", ["calc/__init__.py"]), "mine/pyvenv.cfg": ""})
    programs(tmp_path, *(f"{name}/bin/python{ending}" for name in ("mine", "other") for ending in ("", "3")))
    if has_own:
        write(repo, installed(".venv", ["__editable__.calc.pth"], repo))
    workspace = open_workspace(repo, {"PATH": ":".join(f"{tmp_path}/{name}/bin" for name in path.split())})
    assert any("installed as a copy" in note for note in workspace.notes) == counts


def test_an_extension_names_the_source_whose_edit_shows_that_it_is_not_rebuilt(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {**projects.EXTENSION, "a/helper.c": "", "tests/fast.c": ""})
    assert open_workspace(repo).extension_sources() == ()
    write(repo, {"src/calc/_fast.abi3.so": ""})
    workspace = open_workspace(repo)
    assert workspace.extension_sources() == ("src/calc/fast.c",)
    assert "did not rebuild src/calc/_fast.abi3.so" in stale_after(workspace, {"src/calc/fast.c": "\n"})


def test_compiled_catalogues_and_generated_files_come_along_and_the_rest_is_listed(open_workspace, repo):
    commit(repo, {".gitignore": "*.mo\n*_rc.py\n/locale\n*.db\n", "app/de/LC_MESSAGES/app.po": ""})
    comes = ["app/de/LC_MESSAGES/app.mo", "app/icons_rc.py", "locale/fr/LC_MESSAGES/app.mo"]
    write(repo, dict.fromkeys([*comes, "locale/notes", "app/users.db"], "x"))
    workspace = open_workspace(repo)
    checkout = workspace.copy()
    assert checkout.carried == comes
    assert workspace.left_out.ignored == ["app/users.db", "locale"]
    assert not checkout.take_patch()


def test_bundlers_gems_and_path_come_along_though_no_rule_ignores_them(open_workspace, repo):
    config = 'BUNDLE_PATH: "vendor/bundle"\n'
    write(repo, {".bundle/config": f'{config}BUNDLE_EXAMPLE__TEST: "me:pw"\n', "vendor/bundle/ruby/a.rb": ""})
    checkout = open_workspace(repo).copy()
    assert checkout.carried == [".bundle/config", "vendor/bundle"]
    assert (checkout.root / ".bundle/config").read_text() == config


def test_links_and_variables_lead_to_applications_with_their_files(
    open_workspace, repo, tmp_path, monkeypatch
):
    monkeypatch.setattr("sandbox.deps.finder.APPLICATIONS", tmp_path / "opt")
    monkeypatch.setattr("sandbox.deps.toolchain._SYSTEM_PATH", (f"{tmp_path}/usr/bin",))
    programs(tmp_path, "opt/shell/7/shell", "opt/browser/browser", "opt/unused/unused", "sdk/tools/manager")
    for name in ("shell/7/shell", "browser/browser"):
        (tmp_path / "opt" / name).write_text('#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/data"\n')
    write(tmp_path, {"opt/shell/7/data": "shell\n", "opt/browser/data": "browser\n", "usr/bin/other": ""})
    (tmp_path / "usr/bin/shell").symlink_to(tmp_path / "opt/shell/7/shell")
    programs(tmp_path, "opt/shell/7/deploy")
    write(tmp_path, {"opt/shell/7/deploy": "#!/bin/sh\nTOKEN=made-up-4f9a1c7e2b\n"})
    environ = {"CHROME_BIN": f"{tmp_path}/opt/browser/browser", "ANDROID_HOME": f"{tmp_path}/sdk"}
    script = f"{tmp_path}/usr/bin/shell; $CHROME_BIN; $ANDROID_HOME/tools/manager; ls {tmp_path}/opt"
    script += f"; cat {tmp_path}/opt/shell/7/deploy"
    assert run(open_workspace(repo, environ), script).split() == [
        "shell",
        "browser",
        "manager",
        "browser",
        "shell",
    ]


def test_build_settings_are_passed_and_their_secret_neighbours_are_not(repo):
    passed = {"CARGO_PROFILE_DEV_DEBUG": "0", "BUNDLE_WITHOUT": "docs", "CFLAGS": "-O1"}
    environ = {"PATH": "", "CARGO_REGISTRY_TOKEN": "x", "BUNDLE_EXAMPLE__TEST": "me:pw", **passed}
    chosen = variables(find_toolchain(environ, repo), environ, "/home/me", False, "none")
    assert {name: chosen[name] for name in environ.keys() & chosen.keys() - {"PATH"}} == passed


@pytest.mark.parametrize(
    ("module", "hook", "text", "source"),
    [
        ("src/calc/__init__.py", "_calc.pth", "MAIN/src\n", "/src"),
        ("calc/__init__.py", "calc.pth", "MAIN", ""),
        (
            "lib/calc/__init__.py",
            "__editable___calc_finder.py",
            "MAPPING = {'calc': 'MAIN/lib/calc'}",
            "/lib",
        ),
        ("calc.py", "__editable___calc_finder.py", "MAPPING = {'calc': 'MAIN/calc'}", ""),
    ],
)
def test_a_worktree_is_imported_in_place_of_the_main_clones_editable_install(
    open_workspace, tmp_path, module, hook, text, source
):
    main = make_repo(tmp_path / "main", {"pyproject.toml": '[project]\nname = "calc"', module: ""})
    git(main, "worktree", "add", "--quiet", tmp_path / "second")
    write(main, installed(".venv", [hook], main))
    write(main, {f".venv/lib/python3.12/site-packages/{hook}": text.replace("MAIN", str(main))})
    workspace = open_workspace(tmp_path / "second", {"VIRTUAL_ENV": str(main / ".venv")})
    printed = workspace.start(workspace.copy(), "test").finish("printenv PYTHONPATH", 30).output
    assert printed.strip() == f"{tmp_path}/second{source}"
    assert "from another checkout" in workspace.notes[0]


def test_the_model_is_told_which_python_the_tests_start(open_workspace, repo):
    workspace = open_workspace(repo, base_environ())
    command = f"{sys.executable} -m unittest"
    tested = run_fresh(workspace, workspace.copy(), command, purpose="tests", timeout=60)
    assert f"start Python as {sys.executable}." in describe_base([(command, tested)])


@pytest.mark.parametrize("place", ["second", "main/.claude/worktrees/second"])
def test_a_worktree_is_imported_in_place_of_the_main_clones_plain_install(open_workspace, tmp_path, place):
    main = make_repo(tmp_path / "main", {"setup.py": "", "src/calc/__init__.py": ""})
    git(main, "worktree", "add", "--quiet", tmp_path / place)
    write(main, installed(".venv", ["calc/__init__.py"], main))
    workspace = open_workspace(tmp_path / place, {"VIRTUAL_ENV": str(main / ".venv")})
    assert workspace.copy().installs.import_folders == ["src"]


def test_the_sandbox_is_no_dumb_terminal_to_a_library_that_formats_text(tmp_path):
    environ = base_environ() | {"TERM": "dumb"}
    chosen = variables(find_toolchain(environ, tmp_path), environ, "/home/me", False, "none")
    assert Console(force_terminal=True, _environ=chosen | {"COLUMNS": "100"}).width == 100
