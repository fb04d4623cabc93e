"""A copy compiles only what changed, and never takes a changed file for built."""

import os
import subprocess
import sys
import time

import pytest

from bot.proof.runners import run_fresh
from tests.sandbox.workspace.helpers import patch_of, run
from tests.support.needs import program
from tests.support.repos import make_repo, write
from tests.support.runs import base_environ

# As many hand-written ones, this Makefile declares no header.
MAKEFILE = """\
prog: $(patsubst %.c,%.o,$(wildcard *.c))
\t@cc -o $@ $^
%.o: %.c
\t@echo $<; cc -c $<
"""
C = {
    ".gitignore": "*.o\nprog\nbuild\n",
    "Makefile": MAKEFILE + "# gen.py\n",
    "main.c": '#include <stdio.h>\nint a(void), b(void);\nint main(void) { printf("%d", a() + b()); }\n',
    "a.c": '#include "inc/outer.h"\nint a(void) { return A; }\n',
    "b.c": "int b(void) { return 10; }\n",
    "inc/outer.h": '#include "inner.h"\n',
    "inc/inner.h": "#define A 1\n",
    "forced.h": "",
    "README.md": "",
    "gen.py": "",
}
EVERY_C = {"main.c", "a.c", "b.c"}
NEW_B = {"b.c": "int b(void) { return 20; }\n"}
MAKE = "make -s && ./prog"


def built_repo(place, files, command):
    repo = make_repo(place / "repo", files)
    subprocess.run(command, shell=True, cwd=repo, env=base_environ(), check=True, capture_output=True)
    return repo


def renewed(workspace, files):
    """Return the tracked files that a build tool takes for changed in a copy with these edits."""
    checkout = workspace.copy(patch_of(workspace, files))
    built = max(path.stat().st_mtime for path in checkout.root.glob("*.o"))
    present = (path for path in {**C, **files} if (checkout.root / path).exists())
    return {path for path in present if int((checkout.root / path).stat().st_mtime) > int(built)}


def test_one_changed_c_file_compiles_one_file(open_workspace, tmp_path):
    workspace = open_workspace(built_repo(tmp_path, C, "make"))
    assert run(workspace, f"git diff-index --quiet HEAD; {MAKE}") == "11"
    assert run(workspace, MAKE, workspace.copy(patch_of(workspace, NEW_B))).split() == ["b.c", "21"]


def test_a_change_renews_all_that_it_may_affect(open_workspace, tmp_path):
    finders = {"CMakeLists.txt": "", "build.rs": ""}
    workspace = open_workspace(built_repo(tmp_path, C, "make"))
    assert renewed(workspace, {"inc/inner.h": "#define A 2\n"}) == {"inc/inner.h", "inc/outer.h", "a.c"}
    assert renewed(workspace, {"README.md": "Words", "test_new.py": ""}) == {"README.md", "test_new.py"}
    for doubtful in ("Makefile", "forced.h", "gen.py", "table.csv"):
        assert renewed(workspace, {doubtful: "\n"}) >= EVERY_C, doubtful
    assert renewed(workspace, {"b.c": None}) >= {"main.c", "a.c"}
    workspace = open_workspace(built_repo(tmp_path / "finders", C | finders, "make"))
    assert renewed(workspace, {"c.c": "", **finders}) == {"c.c", *finders}


def test_a_build_of_uncommitted_edits_is_not_taken_for_the_commit_s(open_workspace, tmp_path):
    repo = built_repo(tmp_path, C, "sed -i s/10/30/ b.c && make")
    assert run(open_workspace(repo), MAKE).split() == ["b.c", "11"]


@pytest.mark.parametrize("is_built_again", [True, False])
def test_an_edit_that_the_working_tree_has_too_is_compiled(open_workspace, tmp_path, is_built_again):
    header = {"inc/inner.h": "#define A 2\n"}
    repo = built_repo(
        tmp_path, C, "make; echo '#define A 2' > inc/inner.h" + "; rm *.o; make" * is_built_again
    )
    workspace = open_workspace(repo)
    assert renewed(workspace, header) == {"inc/inner.h", "inc/outer.h", "a.c"}
    write(repo, {"b.c": None})
    assert renewed(open_workspace(repo), {"b.c": None}) >= {"main.c", "a.c"}


def test_a_build_from_a_clock_that_runs_ahead_does_not_hide_a_change(open_workspace, tmp_path):
    repo = built_repo(tmp_path, C, "make")
    os.utime(repo / "b.o", (time.time() + 3600,) * 2)
    workspace = open_workspace(repo)
    assert run(workspace, MAKE, workspace.copy(patch_of(workspace, NEW_B))).endswith("21")


def test_what_setup_built_stays_built(open_workspace, tmp_path):
    workspace = open_workspace(make_repo(tmp_path / "repo", C))
    assert workspace.setup("make", 60).status == 0
    assert run(workspace, MAKE, workspace.copy(patch_of(workspace, NEW_B))).split() == ["b.c", "21"]


@pytest.mark.parametrize(("also", "compiled"), [("true", {"b.c"}), ("touch generated.h", EVERY_C)])
def test_a_copy_starts_from_another_s_build_unless_more_was_written(open_workspace, tmp_path, also, compiled):
    workspace = open_workspace(make_repo(tmp_path / "repo", C))
    run(workspace, f"{MAKE}; {also}", base := workspace.copy())
    for number in (20, 30):  # no copy changes what the next one gets
        patch = patch_of(workspace, {"b.c": f"int b(void) {{ return {number}; }}\n"})
        *files, result = run(workspace, MAKE, workspace.copy(patch, built=base)).split()
        assert (set(files), int(result)) == (compiled, number + 1)


def test_cargo_compiles_only_the_crate_that_changed(open_workspace, tmp_path):
    program("cargo")
    crate = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'.format
    files = {
        ".gitignore": "target\nCargo.lock\n",
        "Cargo.toml": crate("top") + '[dependencies]\nlow = { path = "low" }\n',
        "src/main.rs": 'fn main() { print!("{}", low::N + 1) }',
        "low/Cargo.toml": crate("low"),
        "low/build.rs": 'fn main() { println!("cargo:rerun-if-changed=src") }',
        "low/src/lib.rs": "pub const N: u8 = 10;",
    }
    workspace = open_workspace(built_repo(tmp_path, files, "cargo check"))
    base = workspace.copy()
    assert "Checking" not in run(workspace, "cargo check; cargo build", base)
    patch = patch_of(workspace, {"src/main.rs": files["src/main.rs"].replace("+ 1", "+ 2")})
    said = run(workspace, "cargo run", workspace.copy(patch, built=base))
    assert (said.count("Compiling"), "Compiling top" in said, said[-2:]) == (1, True, "12")


def test_a_test_run_keeps_its_bytecode_and_the_model_s_sandbox_does_not(open_workspace, repo):
    workspace, command = open_workspace(repo), "python -c 'import calc' && ls __pycache__"
    assert run_fresh(workspace, workspace.copy(), command, purpose="tests", timeout=60).status == 0
    assert workspace.start(workspace.copy(), "agent").finish(command, 60).status == 2


def test_a_test_run_compiles_an_uncompiled_library_without_changing_it(open_workspace, tmp_path):
    venv, repo = tmp_path / "venv", make_repo(tmp_path / "repo", {"README": ""})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (site,) = venv.glob("lib/python3*/site-packages")
    write(site, {"used/__init__.py": "", "used/.netrc": "password hunter2"})
    write(tmp_path / "private", {"notes/__init__.py": "not to be seen"})
    (venv / "lib/python3.0").symlink_to(tmp_path / "private")
    if os.geteuid() == 0:  # a sandbox's user is never root
        subprocess.run(["chown", "-Rh", "1001:1001", venv, repo, tmp_path / "private"], check=True)
    workspace = open_workspace(repo, {"PATH": f"{venv}/bin:/usr/bin:/bin"})
    command = f"python -c 'import used' && cat {site}/used/.netrc && ls {site}/used/__pycache__"
    command += f" && test ! -e {venv}/lib/python3.0/notes"
    tested = run_fresh(workspace, workspace.copy(), command, purpose="tests", timeout=60)
    assert (tested.status, tested.output.partition(".")[0]) == (0, "__init__")
    assert not (site / "used/__pycache__").exists()
    assert "Read-only" in run(workspace, f"touch {site}/used/new 2>&1 || true")


@pytest.mark.parametrize(
    ("make", "seen"), [("mkdir go-build; touch go-build/object", True), ("ln -s /etc go-build", False)]
)
def test_gos_cache_comes_from_the_base_run_unless_it_is_a_link(open_workspace, repo, make, seen):
    workspace = open_workspace(repo)
    base = workspace.copy()
    run(workspace, f"mkdir -p ~/.cache; cd ~/.cache; {make}", base)
    found = run(workspace, "ls ~/.cache/go-build 2>/dev/null || true", workspace.copy(built=base))
    assert found.split() == ["object"] * seen
