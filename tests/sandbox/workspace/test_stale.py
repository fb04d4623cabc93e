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
        ("locale/de/app.po", "locale/de/app.mo", "locale/de/docs.po"),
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


@pytest.mark.parametrize(
    ("wanted", "is_imported"), [("../dist/a.js", True), ("..", True), ("../src/a", False)]
)
def test_built_javascript_must_follow_its_source(open_workspace, tmp_path, wanted, is_imported):
    files = {
        "package.json": '{"main": "./dist/a.js"}',
        "src/a.js": "old",
        "test/a.js": f"require('{wanted}')",
    }
    workspace = workspace_with(open_workspace, tmp_path, files, "dist/a.js")
    assert ("did not rebuild dist" in stale_after(workspace, {"src/a.js": "new"})) is is_imported
    renamed = {"src/a.js": None, "src/b.js": "old"}
    assert ("still had dist/a.js" in stale_after(workspace, renamed, written=["dist/b.js"])) is is_imported
    assert not stale_after(workspace, {"src/a.js": None, "src/a.ts": "old"}, written=["dist/b.js"])
    assert not stale_after(workspace, {"test/a.js": f"require('{wanted}');"})


def test_an_output_that_the_command_deletes_is_not_left_behind(open_workspace, tmp_path):
    workspace = workspace_with(open_workspace, tmp_path, {"app.po": "old"}, "app.mo")
    checkout = workspace.copy(patch := patch_of(workspace, {"app.po": None}))
    write(checkout.root, {"app.mo": None})
    assert workspace.stale_code(patch, checkout) == ()


@pytest.mark.parametrize(("objects", "is_named"), [("build/a.o", True), ("$(wildcard *.o) data.o", False)])
def test_an_object_whose_source_is_deleted_may_still_be_linked(open_workspace, tmp_path, objects, is_named):
    workspace = workspace_with(
        open_workspace, tmp_path, {"Makefile": f"prog: {objects}", "a.c": "1"}, "build/a.o"
    )
    assert ("still had build/a.o" in stale_after(workspace, {"a.c": None})) is is_named
    assert not stale_after(workspace, {"a.c": None, "Makefile": "prog:"})


@pytest.mark.parametrize("line", ['option(BIG "Use more" {})', 'set(BIG {} CACHE BOOL "Use more")'])
def test_cmake_keeps_the_first_value_of_an_option(open_workspace, tmp_path, line):
    old = line.format("OFF")
    workspace = workspace_with(open_workspace, tmp_path, {"CMakeLists.txt": old}, "build/CMakeCache.txt")
    changed = {"CMakeLists.txt": line.format("ON")}
    assert "build/CMakeCache.txt keeps one value" in stale_after(workspace, changed)
    assert not stale_after(workspace, changed, written=["build/CMakeFiles/3.25.1/CMakeSystem.cmake"])
    assert not stale_after(workspace, {"CMakeLists.txt": f"{old}\noption(NEW more ON)\nset(PLAIN 1)"})
