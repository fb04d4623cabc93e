"""With `hide_later`, a sandbox on an old commit holds nothing of the commits after it."""

import json

import pytest

from sandbox.source import Source
from tests.sandbox.workspace.helpers import MANY, programs, run, under
from tests.support.repos import commit, git, make_repo, write

LATER = "from-a-later-commit"
SITE = "lib/python3.12/site-packages"
IGNORED = ".venv .tox node_modules vendor target dist *.egg-info *.so *.o *.mo *.lock *_pb2.py"
PROJECT = {
    ".gitignore": "\n".join(IGNORED.split()),
    "pyproject.toml": '[project]\nname = "calc"\n',
    "src/calc/__init__.py": "from calc._version import VERSION\nAGE = 'old'\n",
    "package.json": '{"name": "@acme/calc"}',
    "Cargo.toml": '[package]\nname = "calc"\n',
    "go.mod": "module example.test/Acme/calc\n",
    "pom.xml": '<project xmlns="urn:pom"><groupId>test.acme</groupId><artifactId>calc</artifactId></project>',
    "calc.gemspec": "",
}
IN_CLONE = [
    *("target/debug/calc", "dist/calc.js", "src/calc/_fast.so", "src/calc/fast.o", "src/calc/de.mo"),
    *("src/calc/api_pb2.py", "src/calc.egg-info/SOURCES.txt", ".tox/.tmp/package/1/calc-2.tar.gz"),
    *(".tox/py/log/1.log", "node_modules/@acme/calc/index.js", "node_modules/.cache/babel/a"),
    *("node_modules/.pnpm/x/node_modules/@acme/calc/index.js", "vendor/bundle/ruby/3.3.0/gems/calc-2.0/a.rb"),
]
IN_HOME = [
    *(".cargo/registry/src/index/calc-2.0.0/lib.rs", ".cargo/registry/cache/index/calc-2.0.0.crate"),
    *(
        "go/pkg/mod/example.test/!acme/calc@v2.0.0/a.go",
        "go/pkg/mod/cache/download/example.test/!acme/calc/@v/z",
    ),
    *(".m2/repository/test/acme/calc/2/calc-2.jar", "gems/gems/calc-2.0/a.rb", "gems/cache/calc-2.0.gem"),
    f"tool/{SITE}/calc/.env",  # held back twice over
]
NEEDED = [
    *("node_modules/@acme/other/index.js", "vendor/bundle/ruby/3.3.0/gems/calc-tools-1.0/a.rb", "Cargo.lock"),
    *("~/.cargo/registry/src/index/calc-macros-1.0.0/lib.rs", "~/.m2/repository/test/acme/other/1/a.jar"),
]


def environment(repo):
    code = ["calc/__init__.py", "calc/added.py", "calc/_fast.so", "calc_cli.py", "space/calc/__init__.py"]
    site = {
        **dict.fromkeys([*code, "calc/__pycache__/added.pyc", "__pycache__/calc_cli.cpython-312.pyc"], LATER),
        "calc/_version.py": "VERSION = 2",
        "calc-2.dist-info/RECORD": "".join(f"{file},,\n" for file in (*code, "calc/_version.py")),
        "calc-2.dist-info/METADATA": f"Name: calc\nVersion: 2\n\n{LATER}",
        "calc-2.dist-info/direct_url.json": json.dumps({"url": repo.as_uri(), "dir_info": {}}),
        "space/pebble.py": "NAME = 'pebble'",
    }
    return {"pyvenv.cfg": "", **under(SITE, site)}


@pytest.mark.parametrize("filler", [{}, MANY], ids=["copied", "overlaid"])
def test_no_later_commit_build_or_install_is_there_and_the_dependencies_are(open_workspace, tmp_path, filler):
    repo, home = make_repo(tmp_path / "repo", PROJECT), tmp_path / "home"
    old = git(repo, "rev-parse", "HEAD")
    write(repo, {"tests/node_modules/fixture.js": LATER})
    git(repo, "add", "-f", "tests")
    commit(repo, {"src/calc/added.py": LATER})
    git(repo, "tag", LATER)
    write(
        repo,
        {
            **dict.fromkeys(IN_CLONE, LATER),
            "src/calc.egg-info/PKG-INFO": f"Name: calc\nVersion: 2\n\n{LATER}",
        },
    )
    write(repo, {**under(".venv", environment(repo) | filler), **under(".tox/py", environment(repo))})
    write(repo, under("node_modules", filler))
    write(home, {**dict.fromkeys(IN_HOME, LATER), **under("tool", environment(repo))})
    programs(home, "tool/bin/tool")
    for path in NEEDED:
        write(home if path.startswith("~") else repo, {path.removeprefix("~/"): "needed"})
    environ = {"HOME": str(home), "PATH": f"{home}/tool/bin:/usr/bin", "GEM_HOME": f"{home}/gems"}
    environ |= {"CARGO_HOME": ""}
    search = f"""
        grep -rl {LATER} {repo} {home} || true
        git cat-file --batch-all-objects --batch | grep -ao {LATER} || true; git tag
    """
    imports = f"""
        for site in .venv/{SITE} ~/tool/{SITE}; do PYTHONPATH=$PYTHONPATH:$site python3 -c '
import calc, importlib.metadata, space.pebble
print(calc.AGE, calc.VERSION, importlib.metadata.version("calc"), space.pebble.NAME)'
        done; tool; grep -L needed {" ".join(NEEDED)}
    """
    workspace = open_workspace(Source(repo, old, old, hide_later=True), environ)
    assert run(workspace, search + imports).splitlines() == ["old 2 2 pebble", "old 2 2 pebble", "tool"]
    if not filler:
        seen = run(open_workspace(Source(repo, old, old), environ), search).splitlines()
        planted = [*(repo / path for path in IN_CLONE), *(home / path for path in IN_HOME[:-1])]
        assert {LATER, *map(str, planted)} <= {*seen}
