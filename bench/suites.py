"""A project's test suite in the sandbox, beside the same command outside it."""

import os
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

from bench.rig import Rig, must, timed
from bench.table import Row, duration
from bot.proof.prover import Prover
from bot.settings import Settings
from sandbox.source import Source
from sandbox.workspace.workspace import Workspace
from tests.support.repos import git, make_repo
from tests.support.runs import PYTEST, base_environ

_ROUNDS = 5
_MODULES, _FUNCTIONS = 40, 60
_MOST = 1.2


@dataclass(frozen=True)
class Project:
    language: str
    files: Mapping[str, str]
    build: str  # an earlier step of the workflow
    test: str


def suites(rig: Rig) -> Iterator[Row]:
    for project in (_python(), _rust(), _c()):
        # The machine's speed drifts, so a time is compared only with its neighbour.
        rounds = sorted(_rounds(rig, project), key=lambda times: times[0] / times[1])
        inside, outside = rounds[_ROUNDS // 2]
        name, ratio = f"A {project.language} suite, first run", inside / outside
        beside = f"outside: {duration(outside)}"
        yield Row(name, duration(inside), beside, f"{ratio:.2f}×", f"{_MOST}×", ratio <= _MOST)


def _rounds(rig: Rig, project: Project) -> Iterator[tuple[float, float]]:
    """Yield the seconds in the sandbox, and those of the bare command."""
    repo, environ = make_repo(rig.folder(), project.files), base_environ()
    must("bash", "-c", project.build, cwd=repo, env=environ)
    os.sync()
    for _ in range(_ROUNDS):
        # A new process remembers nothing of the toolchain, as in a workflow.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            inside = process.submit(_in_sandbox, repo, project).result()
        yield inside, timed(lambda: must("bash", "-c", project.test, cwd=repo, env=environ))
        git(repo, "clean", "-qdxf", "--", "*__pycache__*", ".pytest_cache")


def _in_sandbox(repo: Path, project: Project) -> float:
    """Return the seconds from opening the repository to the results by test."""
    settings = Settings.model_validate({"test_command": project.test})
    began = time.perf_counter()
    with Workspace(Source(repo), settings.config, base_environ()) as workspace:
        workspace.open()
        (run,) = Prover(workspace, settings, lambda event: None).base_runs().values()
        seconds = time.perf_counter() - began
    if not run.green or len(run.tests) != _MODULES:
        raise SystemExit(f"The {project.language} suite went wrong: {run.tally()}\n{run.output[-2000:]}")
    return seconds


def _python() -> Project:
    """Each test computes, writes files, and starts the project's command, which imports every module."""
    body = "".join(
        f"def step_{n}(x):\n    values = [x * {n} + k for k in range(9)]\n    return sum(values) % 1009\n"
        for n in range(_FUNCTIONS)
    )
    test = """\
import subprocess, sys
from app import module_NUMBER

def test_it(tmp_path):
    assert sum(map(module_NUMBER.step_7, range(200_000))) > 0
    for number in range(200):
        (tmp_path / str(number)).write_text("text")
    subprocess.run([sys.executable, "-m", "app"], check=True)
"""
    files = {".gitignore": "__pycache__\n", "app/__init__.py": ""}
    files["app/__main__.py"] = "".join(f"import app.module_{n}\n" for n in range(_MODULES))
    for n in range(_MODULES):
        files |= {f"app/module_{n}.py": body, f"tests/test_{n}.py": test.replace("NUMBER", str(n))}
    return Project("Python", files, "true", PYTEST)


def _rust() -> Project:
    body = "".join(
        f"pub fn step_{n}(x: u64) -> u64 {{ (0..9).map(|k| x * {n} + k).sum::<u64>() % 1009 }}\n"
        for n in range(_FUNCTIONS)
    )
    body += """
#[test]
fn it_works() {
    assert!((0..4_000_000).map(step_7).sum::<u64>() > 0);
    let path = std::env::temp_dir().join(module_path!());
    for _ in 0..200 { std::fs::write(&path, "text").unwrap(); std::fs::remove_file(&path).unwrap(); }
}
"""
    files = {
        ".gitignore": "target\nCargo.lock\n",
        "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "".join(f"pub mod module_{n};\n" for n in range(_MODULES)),
        **{f"src/module_{n}.rs": body for n in range(_MODULES)},
    }
    return Project("Rust", files, "cargo build && cargo test --no-run", "cargo test")


def _c() -> Project:
    body = "#include <stdio.h>\n" + "".join(
        f"long step_{n}(long x) {{ long s = 0; for (int k = 0; k < 9; k++) s += x * {n} + k; return s; }}\n"
        for n in range(_FUNCTIONS)
    )
    body += """
int main(void) {
    long sum = 0;
    for (long x = 0; x < 25000000; x++) sum += step_7(x) % 1009;
    for (int n = 0; n < 200; n++) { FILE *file = tmpfile(); fputs("text", file); fclose(file); }
    return sum <= 0;
}
"""
    targets = (f"add_executable(t{n} t{n}.c)\nadd_test(NAME t{n} COMMAND t{n})\n" for n in range(_MODULES))
    head = "cmake_minimum_required(VERSION 3.16)\nproject(app C)\nenable_testing()\n"
    files = {".gitignore": "build\n", "CMakeLists.txt": head + "".join(targets)}
    files |= {f"t{n}.c": body for n in range(_MODULES)}
    build = "cmake --build build"
    return Project("C", files, f"cmake -B build && {build}", f"{build} && ctest --test-dir build")
