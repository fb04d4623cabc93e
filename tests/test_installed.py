"""The wheel, installed outside the checkout, as a user has it."""

import json
from pathlib import Path

import pytest

from tests.support.needs import ROOT
from tests.support.published import fix_published_project, install_wheel, sh
from tests.support.repos import commit, make_repo
from tests.support.runs import Run, base_environ

pytestmark = pytest.mark.xdist_group("wheel")

UNITTEST = "python -m unittest"
CI = f"on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: {UNITTEST}\n"
TESTS = """import unittest

from calc import add


class Sums(unittest.TestCase):
    def test_zero(self):
        self.assertEqual(add(1, 0), 1)
"""
NEW_TEST = "\n    def test_sum(self):\n        self.assertEqual(add(1, 2), 3)\n"


@pytest.fixture(scope="module")
def glovebox(tmp_path_factory):
    return install_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture
def in_project(glovebox, tmp_path):
    """Run the wheel's command in a project whose last commit is a fix with its test."""
    files = {"calc.py": "def add(a, b):\n    return a - b\n", "test_calc.py": TESTS}
    repo = make_repo(tmp_path / "calc", {**files, ".github/workflows/ci.yml": CI})
    commit(repo, {"calc.py": "def add(a, b):\n    return a + b\n", "test_calc.py": TESTS + NEW_TEST})
    return lambda *words: sh(glovebox, *words, env=base_environ(), cwd=repo)


@pytest.mark.slow
def test_a_published_project_is_fixed_verified_and_replayed(glovebox, tmp_path):
    published = fix_published_project(glovebox, tmp_path)
    run = published.run
    assert run.outcome == "proven"
    assert [file["path"] for file in run.events("patch_taken")[-1]["files"]] == [
        "inflection/__init__.py",
        "test_inflection.py",
    ]
    (patched,) = (each for each in run.events("tests_ran") if each["stage"] == "with_fix")
    assert len(patched["tests"]) > 400

    audit = [glovebox, "audit"]
    sh(*audit, "verify", run.out, "--head", run.result["audit_head"], env=published.environ)
    replayed = sh(*audit, "replay", run.out, "--repo", published.repo, env=published.environ)
    assert run.events("verdict_reached")[-1]["tree"][:12] in replayed


def test_the_demo_says_that_it_is_scripted_and_proves_its_fix(glovebox, tmp_path):
    printed = sh(glovebox, "demo", env=base_environ(), cwd=tmp_path)
    (log,) = tmp_path.glob("glovebox-out/*/audit.jsonl")
    assert Run(0, log.parent).outcome == "proven"
    assert all(part in printed for part in ("scripted", "test_parts_add_up", str(log.parent)))


def test_the_wheel_holds_the_typed_api(glovebox, tmp_path):
    script = "import glovebox; glovebox.fix; print(*glovebox.__path__)"
    package = Path(sh(glovebox.with_name("python"), "-c", script, cwd=tmp_path).strip())
    assert package.is_relative_to(glovebox.parents[1])
    assert (package / "py.typed").exists()


def test_the_wheel_holds_every_template_hook_and_workflow(glovebox):
    (installed,) = glovebox.parents[1].glob("lib/python*/site-packages")
    sources = [path for folder in ("glovebox", "bot", "sandbox") for path in (ROOT / folder).rglob("*")]
    wanted = [
        path.relative_to(ROOT) for path in sources if "__pycache__" not in path.parts and path.is_file()
    ]
    wanted += [Path("bot/workflows", path.name) for path in ROOT.glob("workflows/*")]
    assert [path for path in (*wanted, "sandbox/Dockerfile") if not (installed / path).exists()] == []


def test_init_writes_both_workflows_and_doctor_is_ready(in_project, tmp_path):
    in_project("init")
    in_project("init", "--prove")
    for name in ("agent.yml", "prove.yml"):
        assert "glovebox-dev/glovebox" in (tmp_path / "calc/.github/workflows" / name).read_text()
    assert UNITTEST in (tmp_path / "calc/glovebox.toml").read_text()
    checked = json.loads(in_project("doctor", "--json"))
    assert (checked["ready"], checked["tests"]["passed"]) == (True, 2)


@pytest.mark.slow
def test_prove_and_backtest_find_the_fix_with_no_key(in_project, tmp_path):
    in_project("prove", "--base", "HEAD~", "--test-command", UNITTEST, "--out", tmp_path / "proof")
    assert Run(0, tmp_path / "proof").outcome == "proven"
    found = in_project(
        "backtest", "--test-command", UNITTEST, "--dry-run", "--json", "--out", tmp_path / "test"
    )
    assert json.loads(found)["tasks"] == 1
