"""After `pip install .`, no test may reach the installed copy of the project, however it starts Python."""

import json
import sys
import venv

import pytest

from bot.proof.copies import Finished
from bot.proof.observed import watch_request
from bot.proof.runners import run_fresh
from bot.proof.stale import imported_copies
from tests.sandbox.workspace.helpers import MANY, fingerprint, patch_of, run, under
from tests.sandbox.workspace.projects import path_with
from tests.sandbox.workspace.test_projects import stale_after
from tests.support.repos import commit, make_repo, write

SITE = f"lib/python3.{sys.version_info.minor}/site-packages"
MANIFEST = {"pyproject.toml": '[project]\nname = "calc"\n', ".gitignore": ".venv\nbuild\n__pycache__\n"}
OLD, NEW = "WHICH = 'old'\n", "WHICH = 'new'\n"


def install(prefix, files, origin=None, entry_points=""):
    venv.create(prefix, symlinks=True)
    info = {"RECORD": "".join(f"{name},,\n" for name in files), "entry_points.txt": entry_points}
    if origin:
        info["direct_url.json"] = json.dumps({"url": origin.as_uri(), "dir_info": {}})
    write(prefix / SITE, {**files, **under("calc-1.dist-info", info)})
    return path_with(prefix / "bin")


@pytest.mark.parametrize("place", ["repo/.venv", "venv"])
def test_the_install_leads_to_the_copy(open_workspace, tmp_path, place):
    modules = dict.fromkeys(
        ["calc/__init__.py", "calc/ops.py", "one.py", "gone.py", "space/inner/__init__.py"], OLD
    )
    modules |= {"calc/data.txt": "old", "was/__init__.py": "", "was/part.py": OLD}
    scripts = {"in-python": "#!python\nprint('old')\n", "in-shell": "#!/bin/sh -e\necho old $1 ${0%/*}\n"}
    repo = make_repo(tmp_path / "repo", {**MANIFEST, **under("src", modules), **under("bin", scripts)})
    prefix = tmp_path / place
    copied = {name: text.replace("#!python", f"#!{prefix}/bin/python") for name, text in scripts.items()}
    environ = install(prefix, {**modules, **under("../../../bin", copied)}, repo)
    write(prefix, MANY)
    before = fingerprint(prefix)
    workspace = open_workspace(repo, environ)
    sources = {**under("src", modules), **under("bin", scripts)}
    edits = {path: text.replace("old", "new") for path, text in sources.items()}
    edits |= {
        "src/gone.py": None,
        "src/was/__init__.py": None,
        "src/one.py": f"{NEW}print(WHICH, __name__)\n",
    }
    checkout = workspace.copy(patch := patch_of(workspace, edits))
    script = """
        python -I -c 'import calc.ops, space.inner as s; print(calc.WHICH, calc.ops.WHICH, s.WHICH)'
        python -I -c 'import importlib.resources as r; print((r.files("calc") / "data.txt").read_text())'
        python -I -m one
        python -c 'import gone' 2>&1 | tail -1
        in-python; in-shell word
        python -I -c 'import was.part; print(was.part.WHICH)'
    """
    assert run(workspace, script, checkout).splitlines() == [
        *("new new new", "new", "new __main__", "ModuleNotFoundError: No module named 'gone'"),
        *("new", f"new word {prefix}/bin", "new"),
    ]
    assert workspace.stale_code(patch, checkout, "pytest") == ()
    assert checkout.take_patch().tree == patch.tree
    assert fingerprint(prefix) == before


def test_only_what_a_build_made_comes_along_from_the_install(open_workspace, tmp_path):
    gone = {"calc/removed.py": OLD, "calc/_version.py": "v = get()", "calc/a_pb2.py": "made"}
    repo = make_repo(tmp_path / "repo", {**MANIFEST, "src/calc/__init__.py": "", **under("src", gone)})
    commit(repo, {**dict.fromkeys(under("src", gone)), "src/.gitignore": "*_pb2.py"})
    write(repo, {"src/calc/added.py": NEW})
    made = {
        "calc/_version.py": "v = 1",
        "calc/table.py": OLD,
        "calc/made/__init__.py": "",
        "calc/a_pb2.py": "made",
    }
    files = {"calc/__init__.py": "", **gone, **made, "calc/added.py": NEW}
    workspace = open_workspace(repo, install(tmp_path / "venv", files, repo))
    (package,) = workspace.copy().installs.packages
    assert set(package.built) == set(under("src", made))
    assert "The install has src/calc/removed.py as another commit" in " ".join(workspace.notes)


@pytest.mark.parametrize(
    ("manifest", "text", "is_ours"),
    [
        ("setup.py", "setup(\n    version='1',\n    name='calc',\n)", True),
        ("setup.cfg", "[metadata]\nversion = 1\n\nname = Calc\n", True),
        ("packages/py/calc/pyproject.toml", '[project]\nname = "calc"', True),
        ("setup.py", "setup(ext_modules=[Extension(name='calc')], name=NAME)", False),
        ("setup.cfg", "[metadata]\nversion = 1\n[tool]\nname = calc\n", False),
        ("tests/data/calc/pyproject.toml", '[project]\nname = "calc"', False),
        ("third_party/calc/setup.py", "setup(name='calc')", False),
    ],
)
def test_a_wheel_with_no_origin_is_known_by_its_name(open_workspace, tmp_path, manifest, text, is_ours):
    source = f"{manifest.rpartition('/')[0]}/src".lstrip("/")
    repo = make_repo(tmp_path / "repo", {manifest: text, f"{source}/calc/__init__.py": OLD})
    environ = install(tmp_path / "venv", {"calc/__init__.py": OLD})
    assert open_workspace(repo, environ).copy().installs.import_folders == [source] * is_ours


def test_data_of_an_install_that_is_laid_out_unlike_its_source_is_noticed(open_workspace, tmp_path):
    files = {"ops.py": OLD, "rates.json": "[1]"}
    repo = make_repo(tmp_path / "repo", {**MANIFEST, **under("lib", files)})
    workspace = open_workspace(repo, install(tmp_path / "venv", under("calc", files), repo))
    assert "lib/rates.json changed" in stale_after(workspace, {"lib/rates.json": "[2]"})
    assert not stale_after(workspace, {"README": "words"})


@pytest.mark.parametrize("installed", ["[1]", "[2]"])
def test_a_file_that_the_build_copies_into_the_package_is_noticed(open_workspace, tmp_path, installed):
    repo = make_repo(
        tmp_path / "repo", {**MANIFEST, "calc/ops.py": OLD, "a/rates.json": "[1]", "b/rates.json": "[]"}
    )
    environ = install(tmp_path / "venv", {"calc/ops.py": OLD, "calc/rates.json": installed}, repo)
    workspace = open_workspace(repo, environ)
    assert "a/rates.json changed" in stale_after(workspace, {"a/rates.json": "[2]"}, ["a.dist-info/RECORD"])
    assert not stale_after(workspace, {"b/rates.json": "[3]"})


def test_a_module_that_was_compiled_is_noticed(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {**MANIFEST, "calc/ops.py": OLD, "calc/plain.py": OLD})
    write(repo, {"calc/ops.cpython-312-x86_64-linux-gnu.so": "code"})
    workspace = open_workspace(repo)
    assert "did not rebuild calc/ops.cpython" in stale_after(workspace, {"calc/ops.py": NEW})
    assert not stale_after(workspace, {"calc/plain.py": NEW})


def test_an_extension_beside_the_source_hides_one_that_is_built_elsewhere(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {**MANIFEST, "calc/fast.c": "old", "calc/more.c": ""})
    write(repo, {"calc/fast.abi3.so": "code", "calc/more.abi3.so": "code"})
    workspace, change = open_workspace(repo), {"calc/fast.c": "new"}
    assert "did not rebuild" in stale_after(workspace, change, written=["site/calc/fast.abi3.so"])
    assert not stale_after(workspace, change, written=["calc/fast.cpython-312-x86_64-linux-gnu.so"])


@pytest.mark.parametrize("installed", ["calc.cli:main", "calc.cli:run"])
def test_a_changed_entry_point_is_noticed(open_workspace, tmp_path, installed):
    manifest = MANIFEST["pyproject.toml"] + '[project.scripts]\ncalc = "calc.cli:main"\n'
    repo = make_repo(tmp_path / "repo", {**MANIFEST, "pyproject.toml": manifest})
    points = f"[console_scripts]\ncalc = {installed}\nmore = calc:more\n"
    workspace = open_workspace(repo, install(tmp_path / "venv", {"calc.pth": ""}, repo, points))
    renamed = {"pyproject.toml": manifest.replace("main", "run")}
    assert "changes the entry point calc," in stale_after(workspace, renamed)
    assert not stale_after(workspace, renamed, written=["site/calc-1.dist-info/RECORD"])
    assert not stale_after(workspace, {"pyproject.toml": f'{manifest}more = "calc:more"\n'})


@pytest.mark.parametrize(
    ("copy", "start", "is_noticed"),
    [
        (OLD, "PYTHONPATH=build", True),
        (NEW, "PYTHONPATH=build", True),
        (OLD, "cp src/calc.py build && PYTHONPATH=build", False),
        (OLD, "PYTHONPATH=vendored", False),
    ],
)
def test_tests_that_import_an_ignored_copy_are_noticed(open_workspace, tmp_path, copy, start, is_noticed):
    test = """import calc, importlib.machinery, pathlib, unittest
class Test(unittest.TestCase):
    def test_a_loader_that_was_given_a_path(self):
        importlib.machinery.SourceFileLoader("other", pathlib.Path("other.py")).get_code("other")
"""
    repo = make_repo(
        tmp_path / "repo",
        {**MANIFEST, "src/calc.py": OLD, "vendored/calc.py": OLD, "other.py": "", "test_a.py": test},
    )
    write(repo, {"build/calc.py": copy})
    workspace = open_workspace(repo)
    patch = patch_of(workspace, {"src/calc.py": NEW})
    command, requests = f"{start} {sys.executable} -m unittest", watch_request((), {}, patch.changes)
    tested = run_fresh(
        workspace, workspace.copy(patch), command, purpose="tests", timeout=60, requests=requests
    )
    found = imported_copies({command: Finished(tested, (), ())}, workspace.path, workspace.base_files)
    assert tested.green
    assert ["the tests import `build/calc.py`" in each.text for each in found] == [True] * is_noticed


def test_an_editable_install_does_not_follow_a_package_into_src(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {**MANIFEST, "calc/__init__.py": OLD})
    workspace = open_workspace(repo, install(tmp_path / "venv", {"calc.pth": ""}, repo))
    assert "calc moves into" in stale_after(
        workspace, {"calc/__init__.py": None, "src/calc/__init__.py": OLD}
    )
    assert not stale_after(workspace, {"calc/__init__.py": NEW, "src/calc/__init__.py": OLD})


def test_an_editable_install_serves_one_layout(open_workspace, tmp_path):
    manifest = (
        MANIFEST["pyproject.toml"] + '[tool.setuptools]\npackage-dir = {"" = "src"}\npackages = ["calc"]\n'
    )
    repo = make_repo(tmp_path / "repo", {"calc/pyproject.toml": manifest, "calc/setup.cfg": "[flake8]"})
    workspace = open_workspace(repo, install(tmp_path / "venv", {"calc.pth": ""}, repo / "calc"))
    assert "folder of the sources" in stale_after(
        workspace, {"calc/pyproject.toml": manifest.replace("src", "lib")}
    )
    assert "calc moves" in stale_after(
        workspace, {"calc/pyproject.toml": None, "core/pyproject.toml": manifest}
    )
    assert not stale_after(
        workspace, {"calc/pyproject.toml": manifest.replace('["calc"]', '["calc", "calc.sub"]')}
    )
    assert not stale_after(workspace, {"calc/setup.cfg": None})


def test_a_launcher_and_a_module_that_only_a_release_has_are_left_alone(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {**MANIFEST, "calc.py": OLD, "tools/calc": "#!/bin/sh\n"})
    files = {"calc.py": OLD, "calc_extra.py": OLD, "../../../bin/calc": "#!python\n"}
    environ = install(tmp_path / "venv", files, entry_points="[console_scripts]\ncalc = calc:main\n")
    (package,) = open_workspace(repo, environ).copy().installs.packages
    assert (package.replaced, package.scripts) == (("calc.py",), {})
