"""What came along into a copy may have been made before the change or after it."""

import pytest

from sandbox.source import Source
from tests.sandbox.workspace.helpers import patch_of
from tests.sandbox.workspace.test_projects import stale_after
from tests.support.repos import commit, git, make_repo, write

IGNORED = {".gitignore": "*.so\n*.mo\n*_pb2.py\n*.o\ngenerated\ndist\nbuild\n"}


def workspace_with(open_workspace, tmp_path, tracked, *ignored):
    repo = make_repo(tmp_path / "repo", IGNORED | tracked)
    write(repo, dict.fromkeys(ignored, "made"))
    return open_workspace(repo)


def test_a_change_is_checked_though_it_is_committed(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {**IGNORED, "setup.py": "", "fast.c": "old"})
    base = git(repo, "rev-parse", "HEAD").strip()
    commit(repo, {"fast.c": "new"})
    write(repo, {"fast.abi3.so": "made"})
    assert "did not rebuild fast.abi3.so" in stale_after(
        open_workspace(Source(repo, base)), {"fast.c": "new"}
    )


@pytest.mark.parametrize(
    ("source", "output", "other"),
    [
        ("locale/de/app.po", "locale/de/app.mo", "locale/fr/app.po"),
        ("protos/order.proto", "shop/order_pb2.py", "shop/order.py"),
        ("limits.yaml", "shop/generated/limits.py", "shop/limits.md"),
    ],
)
def test_a_generated_file_must_be_made_again(open_workspace, tmp_path, source, output, other):
    workspace = workspace_with(open_workspace, tmp_path, {source: "old", other: "old"}, output)
    assert f"{source} changed, but the test command did not rebuild {output}" in stale_after(
        workspace, {source: "new"}
    )
    assert f"{source} is deleted, but the tests still had {output}" in stale_after(workspace, {source: None})
    assert not stale_after(workspace, {source: "new"}, written=[output])
    assert not stale_after(workspace, {other: "new"})
    assert not stale_after(workspace, {source: "#: app.py:2\n\nold"})


def test_each_output_is_judged_by_its_own_source(open_workspace, tmp_path):
    tracked = dict.fromkeys(["v1/a.proto", "v2/a.proto", "data/calc.json"], "old")
    workspace = workspace_with(
        open_workspace, tmp_path, tracked, "py/v1/a_pb2.py", "py/v2/a_pb2.py", "docs/generated/calc.rst"
    )
    assert "rebuild py/v2/a_pb2.py" in stale_after(
        workspace, {"v2/a.proto": "new"}, written=["py/v1/a_pb2.py"]
    )
    assert not stale_after(workspace, {"data/calc.json": "new"})


@pytest.mark.parametrize(
    ("project", "source", "is_built"),
    [("", "src/a.rs", True), ("", "benches/a.rs", False), ("examples/app/", "src/a.rs", True)],
)
def test_a_test_build_need_not_compile_a_benchmark(open_workspace, tmp_path, project, source, is_built):
    tracked = {f"{project}Cargo.toml": "", project + source: "old"}
    workspace = workspace_with(open_workspace, tmp_path, tracked, f"{project}build/.rustc_info.json")
    assert bool(stale_after(workspace, {project + source: "new"})) is is_built


@pytest.mark.parametrize(
    ("wanted", "is_imported"), [("../dist/a.js", True), ("..", True), ("../src/a", False)]
)
def test_built_javascript_must_follow_its_source(open_workspace, tmp_path, wanted, is_imported):
    files = {
        "package.json": '{"main": "./dist/a.js"}',
        "src/a.js": "old",
        "test/a.js": f"require('{wanted}')",
    }
    files["scripts/inspect-latest.js"] = "require('../dist/a.js')"
    workspace = workspace_with(open_workspace, tmp_path, files, "dist/a.js", "dist/sub/a.js")
    assert ("did not rebuild dist" in stale_after(workspace, {"src/a.js": "new"})) is is_imported
    assert ("did not rebuild dist" in stale_after(workspace, {"src/bundled.js": "new"})) is is_imported
    moved = {"src/a.js": None, "src/sub/a.js": "old"}
    assert ("still had dist/a.js" in stale_after(workspace, moved, written=["dist/sub/a.js"])) is is_imported
    assert not stale_after(workspace, {"src/a.js": None, "src/a.ts": "old"}, written=["dist/a.js"])
    assert not stale_after(workspace, {"rollup.config.js": "new"})
    assert not stale_after(workspace, {"test/a.js": f"require('{wanted}');"})


def test_an_output_that_the_command_deletes_is_not_left_behind(open_workspace, tmp_path):
    workspace = workspace_with(open_workspace, tmp_path, {"app.po": "old"}, "app.mo")
    checkout = workspace.copy(patch := patch_of(workspace, {"app.po": None}))
    write(checkout.root, {"app.mo": None})
    assert workspace.stale_code(patch, checkout, "make") == ()


@pytest.mark.parametrize(("objects", "is_named"), [("build/a.o", True), ("$(wildcard *.o) data.o", False)])
def test_an_object_whose_source_is_deleted_may_still_be_linked(open_workspace, tmp_path, objects, is_named):
    workspace = workspace_with(
        open_workspace, tmp_path, {"Makefile": f"prog: {objects}", "a.c": "1"}, "build/a.o"
    )
    assert ("still had build/a.o" in stale_after(workspace, {"a.c": None})) is is_named
    assert not stale_after(workspace, {"a.c": None, "Makefile": "prog:"})


@pytest.mark.parametrize("line", ['option(BIG "Use more (slow)" {})', 'set(BIG {} CACHE BOOL "Use more")'])
def test_cmake_keeps_the_first_value_of_an_option(open_workspace, tmp_path, line):
    old = line.format("OFF") + '\noption(OTHER "" ON)\nset(SURE 1 CACHE BOOL "" FORCE)'
    repo = make_repo(tmp_path / "repo", {**IGNORED, "CMakeLists.txt": old})
    write(repo, {"build/CMakeCache.txt": "# cache\nBIG:BOOL=OFF\nSURE:BOOL=1\n"})
    workspace, changed = open_workspace(repo), {"CMakeLists.txt": old.replace("OFF", "ON")}
    assert "changes BIG, but build/CMakeCache.txt keeps one value" in stale_after(workspace, changed)
    assert not stale_after(workspace, changed, written=["build/CMakeFiles/3.25.1/CMakeSystem.cmake"])
    harmless = old.replace("more", "less").replace('"" ON', '"" OFF').replace("SURE 1", "SURE 0")
    assert not stale_after(workspace, {"CMakeLists.txt": harmless})


@pytest.mark.parametrize(
    ("file", "old"),
    [
        (
            "meson_options.txt",
            "option('a', type: 'string')\noption('big', description: 'More', value: 'off')",
        ),
        ("meson.build", "project('More', 'c',\n  default_options: ['big=off'])"),
    ],
)
def test_meson_keeps_the_first_value_of_an_option(open_workspace, tmp_path, file, old):
    workspace = workspace_with(open_workspace, tmp_path, {file: old}, "build/meson-private/coredata.dat")
    changed = {file: old.replace("off", "on")}
    assert "build keeps one value" in stale_after(workspace, changed)
    assert not stale_after(workspace, changed, written=["build/.hgignore"])
    assert not stale_after(workspace, {file: old.replace("More", "Less")})


@pytest.mark.parametrize(
    ("source", "built"),
    [
        ("examples/demo.rs", ["build/.rustc_info.json", "build/debug/examples/demo"]),
        ("examples/demo/part.c", ["examples/demo/fast.so"]),
    ],
)
def test_an_example_that_has_been_built_must_be_built_again(open_workspace, tmp_path, source, built):
    workspace = workspace_with(open_workspace, tmp_path, {source: "old"}, *built)
    assert "did not rebuild" in stale_after(workspace, {source: "new"})


@pytest.mark.parametrize("link", ["@shop/sum", "@shop/total", "other"])
def test_a_link_in_node_modules_serves_one_side_of_a_rename(open_workspace, tmp_path, link):
    manifest = '{"name": "@shop/sum"}'
    repo = make_repo(tmp_path / "repo", {".gitignore": "node_modules", "sum/package.json": manifest})
    (repo / "node_modules/@shop").mkdir(parents=True)
    (repo / "node_modules" / link).symlink_to(repo / "sum")
    workspace = open_workspace(repo)
    renamed = {"sum/package.json": manifest.replace("sum", "total")}
    assert ("share its link" in stale_after(workspace, renamed)) is (link != "other")
    moved = {"sum/package.json": None, "core/package.json": manifest}
    assert ("share its link" in stale_after(workspace, moved)) is (link == "@shop/sum")
    assert not stale_after(workspace, {"sum/package.json": '{"name": "@shop/sum", "version": "2"}'})


def test_a_link_to_a_dependency_of_the_same_name_is_no_link_to_the_package(open_workspace, tmp_path):
    repo = make_repo(
        tmp_path / "repo", {".gitignore": "node_modules", "example/package.json": '{"name": "react"}'}
    )
    (repo / "node_modules/.pnpm/react").mkdir(parents=True)
    (repo / "node_modules/react").symlink_to(".pnpm/react")
    assert not stale_after(open_workspace(repo), {"example/package.json": None})


def test_a_new_module_in_an_ignored_lib_is_in_no_commit(open_workspace, tmp_path):
    old = "import lib.made\n"
    repo = make_repo(tmp_path / "repo", {".gitignore": "lib/", "app.py": old, "web/src/app.js": ""})
    write(repo, dict.fromkeys(["lib/made.py", "lib/helper.py", "lib/built.js", "web/src/lib/store.js"], ""))
    workspace, change = open_workspace(repo), {"app.py": old + "from lib import helper"}
    assert "app.py now needs lib/helper.py" in stale_after(workspace, change)
    assert "needs web/src/lib/store.js" in stale_after(workspace, {"web/src/app.js": "import './lib/store'"})
    assert not stale_after(workspace, change, written=["lib/helper.py"])
    assert not stale_after(
        workspace, {"app.py": f"{old}x = 1", "web/src/app.js": "require('../../lib/built')"}
    )


@pytest.mark.parametrize("line", ["from app.build import helper", "import app.build", "from . import build"])
def test_a_new_package_with_the_name_of_a_build_is_in_no_commit(open_workspace, tmp_path, line):
    old = "def build(): ...\n"
    made = ("app/build/__init__.py", "build/lib/app/__init__.py")
    workspace = workspace_with(open_workspace, tmp_path, {"app/a.py": old}, *made)
    assert stale_after(workspace, {"app/a.py": f"{line}\n{old}"}).count("now needs") == 1
    assert not stale_after(workspace, {"app/a.py": f"{old}build.app = 1"})


def test_a_module_that_leaves_git_and_stays_in_the_clone_is_in_no_commit(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {"version.py": "1", "Cargo.lock": "1"})
    git(repo, "rm", "--quiet", "--cached", "version.py", "Cargo.lock")
    base = git(repo, "rev-parse", "HEAD").strip()
    commit(repo, {".gitignore": "version.py\nCargo.lock"})
    workspace = open_workspace(Source(repo, base, base))
    assert "version.py is deleted from git" in stale_after(workspace, {"version.py": None})
    assert not stale_after(workspace, {"version.py": None}, written=["version.py"])
    assert not stale_after(workspace, {"Cargo.lock": None})


def test_a_script_that_names_a_generated_file_makes_it_from_the_data_that_it_names(open_workspace, tmp_path):
    tracked = {
        "gen.py": "make('table.csv', 'generated/rates.js', 'README.md', 'app.js')",
        "app.js": "import a from './generated/rates.js'\nopen('other.csv') // see rates.js",
        "setup.py": "read('app/__init__.py')",
        "Makefile": "OUT = generated/rates.js\n\n$(OUT): rules.json\n\nother: package.json",
        **dict.fromkeys(
            ["table.csv", "rules.json", "other.csv", "package.json", "README.md", "rates.html"], "old"
        ),
    }
    workspace = workspace_with(
        open_workspace, tmp_path, tracked, "generated/rates.js", "generated/__init__.py"
    )
    held = [path for path, old in tracked.items() if stale_after(workspace, {path: f"new\n{old}"})]
    assert held == ["gen.py", "Makefile", "table.csv", "rules.json"]
    assert not stale_after(workspace, {"table.csv": "new"}, written=["generated/rates.js"])


def test_a_module_that_setup_made_must_be_made_again(open_workspace, tmp_path):
    tracked = dict.fromkeys(["rates.in", "version.txt"], "old") | {".gitignore": "*.py"}
    workspace = open_workspace(make_repo(tmp_path / "repo", tracked))
    assert workspace.setup("touch rates.py version.py", 60).status == 0
    assert "did not rebuild rates.py" in stale_after(workspace, {"rates.in": "new"})
    assert not stale_after(workspace, {"version.txt": "new"})


@pytest.mark.parametrize(
    ("command", "test", "source", "is_old"),
    [
        ("cargo test", "", "a.rs", True),
        ("cargo test", "", "unused.rs", False),
        ("pytest", "{'target': 1}", "a.rs", False),
        ("target/debug/a --check", "", "a.rs", True),
        ("pytest", "run('target/debug/a')", "a.rs", True),
        ("pytest", "OUT = ROOT / 'target'", "a.rs", True),
    ],
)
def test_cargos_output_is_old_only_for_its_inputs_and_its_users(
    open_workspace, tmp_path, command, test, source, is_old
):
    tracked = {".gitignore": "target/", "README.md": "target/a", "test_a.py": test, f"src/{source}": "old"}
    inputs = "a: src/b.rs crates/registry/src/a.rs /cargo/registry/src/unused.rs"
    write(
        repo := make_repo(tmp_path / "repo", tracked), {"target/.rustc_info.json": "", "target/a.d": inputs}
    )
    workspace = open_workspace(repo)
    patch = patch_of(workspace, {f"src/{source}": "new"})
    assert bool(workspace.stale_code(patch, workspace.copy(patch), command)) is is_old


def test_a_tracked_link_may_lead_to_cargos_output(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {".gitignore": "target/", "a.rs": "old"})
    (repo / "program").symlink_to("target/debug/a")
    commit(repo, {"README.md": ""})
    write(repo, {"target/.rustc_info.json": ""})
    workspace = open_workspace(repo)
    patch = patch_of(workspace, {"a.rs": "new"})
    assert "did not rebuild" in workspace.stale_code(patch, workspace.copy(patch), "pytest")[0]
