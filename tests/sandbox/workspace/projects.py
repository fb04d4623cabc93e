"""Small projects, each installed the way its workflow would. All share one bug: `add` drops the sign."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from tests.sandbox.workspace.helpers import under
from tests.support.needs import program
from tests.support.repos import make_repo, write

UV = Path(sys.executable).with_name("uv")
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


@dataclass(frozen=True)
class Project:
    repo: Path
    command: str
    source: str  # the file with the bug
    bug: str  # in place of `b`
    test: dict  # a new file, which fails until the bug is fixed
    environ: dict = field(default_factory=dict)

    def with_bug(self, replacement):
        return {self.source: (self.repo / self.source).read_text().replace(self.bug, replacement)}


def sh(folder, *command, **environ):
    # A hard link into uv's cache would change its ctime whenever another test installs the same file.
    env = {**os.environ, "UV_LINK_MODE": "copy", "PYTHONDONTWRITEBYTECODE": "", **environ}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def path_with(*folders):
    return {"PATH": os.pathsep.join([*map(str, folders), SYSTEM_PATH])}


def python_test(name, b):
    text = f"from calc import add\n\ndef test_{name}():\n    assert add(5, {b}) == {5 + b}\n"
    return {f"tests/test_{name}.py": text}


PYTHON = {
    ".gitignore": ".venv\nbuild\n*.egg-info\n*.so\n",
    "pyproject.toml": """
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "calc"
version = "1.0"
[dependency-groups]
dev = ["pytest"]
""",
    "src/calc/__init__.py": "def add(a, b):\n    return a + abs(b)\n",
    **python_test("positive", 2),
}
PYTHON_BUG = ("src/calc/__init__.py", "abs(b)", python_test("negative", -2))
EXTENSION = {
    **PYTHON,
    "setup.py": "from setuptools import *\n"
    'setup(ext_modules=[Extension("calc._fast", ["src/calc/fast.c"])])\n',
    "src/calc/__init__.py": "from calc._fast import add\n",
    "src/calc/fast.c": """
#include <Python.h>
static PyObject *add(PyObject *self, PyObject *args) {
    long a, b;
    return PyArg_ParseTuple(args, "ll", &a, &b) ? PyLong_FromLong(a + labs(b)) : NULL;
}
static PyMethodDef methods[] = {{"add", add, METH_VARARGS}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_fast", NULL, -1, methods};
PyMODINIT_FUNC PyInit__fast(void) { return PyModule_Create(&module); }
""",
}


def compile_pytest(venv):
    """A sandbox writes no bytecode, so each of a project's five test runs would compile pytest again."""
    sh(venv, venv / "bin/python", "-m", "pytest", "--help")


def uv_sync(project, *how):
    sh(project, UV, "sync", *how, "--python", sys.executable, VIRTUAL_ENV="")
    compile_pytest(project / ".venv")


def pip_install(project, venv, *how):
    sh(project, UV, "venv", "--python", sys.executable, venv)
    sh(project, UV, "pip", "install", "--python", venv, "pytest", "setuptools")
    pip = (sys.executable, "-m", "pip", "--python", venv / "bin/python")
    sh(project, *pip, "install", "--no-build-isolation", "--no-index", *how)
    compile_pytest(venv)
    return path_with(venv / "bin")


def pip_plain(folder):
    repo = make_repo(folder / "my repo", PYTHON)
    return Project(repo, "pytest", *PYTHON_BUG, pip_install(repo, folder / "venv", "."))


def pip_editable(folder):
    repo = make_repo(folder / "repo", PYTHON)
    return Project(repo, "pytest", *PYTHON_BUG, pip_install(repo, repo / ".venv", "--editable", "."))


def uv(folder):
    repo = make_repo(folder / "repo", {**PYTHON, ".gitignore": "*.egg-info\nuv.lock\n"})
    uv_sync(repo)
    (folder / "bin").mkdir()
    (folder / "bin/uv").symlink_to(UV)
    return Project(repo, "uv run pytest", *PYTHON_BUG, path_with(folder / "bin"))


def extension(folder):
    repo = make_repo(folder / "repo", EXTENSION)
    command = "python setup.py -q build_ext --inplace && pytest"
    environ = pip_install(repo, repo / ".venv", ".")
    return Project(repo, command, "src/calc/fast.c", "labs(b)", python_test("negative", -2), environ)


def node_test(name, b):
    check = f"require('assert').equal(require('..').add(5, {b}), {5 + b})"
    return {f"test/{name}.test.js": f"require('node:test')('{name}', () => {check});\n"}


NODE = {
    ".gitignore": "node_modules\n",
    "package.json": json.dumps({"name": "calc", "scripts": {"test": "node --test"}}),
    "index.js": "const sum = require('sum');\nexports.add = (a, b) => sum(a, Math.abs(b));\n",
    **node_test("positive", 2),
}
SUM = {"package.json": '{"name": "sum", "version": "1.0.0"}', "index.js": "module.exports = (a, b) => a + b;"}


def npm_install(project, folder):
    write(folder / "sum", SUM)
    sh(project, program("npm"), "install", "--offline", "--no-save", "--install-links", folder / "sum")
    return Path(program("npm")).parent


def node(folder):
    repo = make_repo(folder / "repo", NODE)
    environ = path_with(npm_install(repo, folder))
    return Project(repo, "npm test", "index.js", "Math.abs(b)", node_test("negative", -2), environ)


def rust(folder):
    def test(name, b):
        return {f"tests/{name}.rs": f'#[test]\nfn {name}() {{ assert_eq!(calc::add(5, {b}), "{5 + b}"); }}\n'}

    files = {
        ".gitignore": "/target\nCargo.lock\n",
        "Cargo.toml": '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n'
        '[lib]\ntest = false\ndoctest = false\n[dependencies]\nitoa = "1"\n',
        "src/lib.rs": "pub fn add(a: i64, b: i64) -> String "
        "{ itoa::Buffer::new().format(a + b.abs()).into() }\n",
        **test("positive", 2),
    }
    repo, home = make_repo(folder / "repo", files), {"CARGO_HOME": str(folder / "cargo")}
    sh(repo, program("cargo"), "test", "--no-run", **home)
    environ = {**home, **path_with(Path(program("cargo")).parent)}
    return Project(repo, "cargo test", "src/lib.rs", "b.abs()", test("negative", -2), environ)


def c(folder):
    def test(name, b):
        return {
            f"tests/{name}.c": f"int add(int, int);\nint main(void) {{ return add(5, {b}) != {5 + b}; }}\n"
        }

    files = {
        ".gitignore": "/build\n",
        "CMakeLists.txt": """
cmake_minimum_required(VERSION 3.20)
project(calc C)
enable_testing()
file(GLOB tests tests/*.c)
foreach(test ${tests})
  get_filename_component(name ${test} NAME_WE)
  add_executable(${name} ${test} calc.c)
  add_test(${name} ${name})
endforeach()
""",
        "calc.c": "#include <stdlib.h>\nint add(int a, int b) { return a + abs(b); }\n",
        **test("positive", 2),
    }
    repo = make_repo(folder / "repo", files)
    sh(repo, program("cmake"), "-B", "build")
    sh(repo, program("cmake"), "--build", "build")
    command = "cmake --build build && ctest --test-dir build"
    environ = path_with(Path(program("cmake")).parent)
    return Project(repo, command, "calc.c", "abs(b)", test("negative", -2), environ)


def monorepo(folder):
    repo = make_repo(folder / "repo", {**under("api", PYTHON), **under("web", NODE)})
    uv_sync(repo / "api", "--no-editable")
    environ = path_with(npm_install(repo / "web", folder))
    command = "cd api && .venv/bin/pytest\ncd web && npm test"
    source, bug, test = PYTHON_BUG
    return Project(repo, command, f"api/{source}", bug, under("api", test), environ)


KINDS = (pip_plain, pip_editable, uv, extension, node, rust, c, monorepo)
