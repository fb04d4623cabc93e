"""`glovebox prove` with no flags: the working tree, suites by path, and the base's kept results."""

import io
import json
import os
import sys

import pytest

from bot.cli import main
from sandbox.workspace.notes import about_local_settings
from tests.support.repos import CALC, REGRESSION_TEST, commit, git, make_repo, write
from tests.support.runs import PYTEST, SANDBOX, Run, base_environ, replay

FIXED = {"calc.py": "def add(a, b):\n    return a + b\n", REGRESSION_TEST["path"]: REGRESSION_TEST["content"]}
BREAKS = {"calc.py": "def add(a, b):\n    return 7\n"}
SETTINGS = {"glovebox.toml": f"test-command = {json.dumps(PYTEST)}\nproof-minutes = 1\n"}
SHELL = {
    "check": "sh value.sh | grep -q new",
    "value.sh": "echo old\n",
    "glovebox.toml": 'test-command = "sh check"',
}


@pytest.fixture
def prove(tmp_path, monkeypatch):
    def run(folder, *switches, **variables):
        monkeypatch.chdir(folder)
        out = tmp_path / "bundle"
        environ = base_environ() | {"XDG_CACHE_HOME": str(tmp_path / "cache")} | variables
        return Run(main(["prove", f"--out={out}", f"--sandbox={SANDBOX}", *switches], environ), out)

    return run


def stages(run):
    return [event["stage"] for event in run.events("tests_ran")]


def test_uncommitted_edits_that_break_a_proven_commit_fail(prove, tmp_path, capsys):
    repo = make_repo(tmp_path / "repo", CALC | SETTINGS | {"docs/index.md": ""})
    git(repo, "checkout", "--quiet", "-b", "work")
    commit(repo, FIXED)
    write(repo, BREAKS | {".env": "API_TOKEN=a8Fk2Lq9Zx7Vb3Nm5Rt1\n", "__pycache__/calc.pyc": ""})
    run = prove(repo / "docs")
    first, *_rest = capsys.readouterr().out.splitlines()
    assert first.startswith("Comparing the working tree (1 commit and uncommitted work) with main, at ")
    assert (run.outcome, run.exit_code) == ("tests_failed", 1)
    assert ".env" not in run.patch
    assert ".pyc" not in run.patch
    assert "look like credentials are left out: .env" in run.report
    assert "Uncommitted" not in run.report
    assert prove(repo, "--head=HEAD").outcome == "proven"


def test_a_patch_on_stdin_is_judged_on_head(prove, tmp_path, monkeypatch, capsys):
    repo = make_repo(tmp_path / "repo", SHELL)
    write(repo, {"value.sh": "echo new\n"})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(git(repo, "diff").encode())))
    run = prove(repo, "--patch", "-", "--json")
    printed = capsys.readouterr()
    assert json.loads(printed.out)["outcome"] == "proven"
    assert "Uncommitted" not in run.report
    assert printed.err.startswith("Comparing the patch on stdin with HEAD")


def test_nothing_to_judge_is_said_and_the_help_has_no_flag_of_the_model(prove, repo, capsys):
    assert prove(repo).exit_code == 2
    assert "The working tree changes nothing since HEAD" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        main(["prove", "--help"])
    text = capsys.readouterr().out
    assert "--test-command" in text
    assert "--model" not in text
    assert "--max-cost-usd" not in text


def test_only_the_touched_suite_runs_and_the_report_names_the_other(prove, tmp_path, capsys):
    suites = "".join(
        f'[[suite]]\npaths = ["{part}/**"]\ntest-command = "cd {part} && sh check"\n' for part in ("a", "b")
    )
    parts = {f"{part}/{name}": SHELL[name] for part in ("a", "b") for name in ("check", "value.sh")}
    repo = make_repo(tmp_path / "repo", parts | {"glovebox.toml": suites})
    write(repo, {"a/value.sh": "echo new\n"})
    run = prove(repo)
    assert run.outcome == "proven"
    assert {event["command"] for event in run.events("tests_ran")} == {"cd a && sh check"}
    assert "touches none of the suite's paths: `cd b && sh check`" in run.report
    assert replay(run.out, repo) == 0, capsys.readouterr()


def test_a_suite_runs_for_a_file_that_it_has_by_a_link(prove, tmp_path):
    suites = "".join(
        f'[[suite]]\npaths = ["{part}"]\ntest-command = "grep . {part}/value.sh"\n' for part in "ab"
    )
    repo = make_repo(tmp_path / "repo", {"a/value.sh": "echo old\n", "b/other": "", "glovebox.toml": suites})
    (repo / "b/value.sh").symlink_to("../a/value.sh")
    commit(repo, {"README.md": ""})
    write(repo, {"a/value.sh": "echo new\n"})
    assert "grep . b/value.sh" in {event["command"] for event in prove(repo).events("tests_ran")}


def test_a_second_run_reuses_the_bases_passes_and_runs_its_failures_afresh(prove, tmp_path, capsys):
    red = {"test_red.py": "def test_red():\n    assert 'a private detail' == ''\n"}
    repo = make_repo(tmp_path / "repo", CALC | SETTINGS | red)
    write(repo, BREAKS)
    assert "before" in stages(prove(repo))
    (kept,) = (tmp_path / "cache/glovebox/base-results").iterdir()
    assert "private detail" not in kept.read_text()
    assert kept.stat().st_mode & 0o077 == 0

    run = prove(repo)
    (again,) = [event for event in run.events("tests_ran") if event["stage"] == "before_again"]
    assert (run.outcome, len(again["selected"]), "before" in stages(run)) == ("tests_failed", 2, False)

    write(repo, FIXED)
    run = prove(repo)
    assert (run.outcome, "before" in stages(run)) == ("proven", False)
    assert "1 other test fails as before" in run.result["reason"]
    assert "from an earlier run" in run.report
    capsys.readouterr()
    environ = base_environ() | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert main(["audit", "replay", str(run.out), f"--repo={repo}", f"--sandbox={SANDBOX}"], environ) == 0
    assert "Tested before the patch: " in capsys.readouterr().err


def test_a_kept_pass_that_no_longer_holds_is_not_blamed_on_the_patch(prove, tmp_path):
    repo = make_repo(tmp_path / "repo", CALC | SETTINGS | {"test_red.py": "def test_red():\n    assert 0\n"})
    write(repo, {"calc.py": CALC["calc.py"] + "ONE = 1\n"})
    fresh = prove(repo).outcome
    (kept,) = (tmp_path / "cache/glovebox/base-results").iterdir()
    kept.write_text(kept.read_text().replace('"failed"', '"passed"').replace('"status":1', '"status":0'))
    run = prove(repo)
    assert (run.outcome, "before" in stages(run)) == (fresh, True)


def test_kept_results_end_with_what_they_were_made_from(prove, tmp_path):
    files = SHELL | {"value.sh": "echo new\n", ".gitignore": "node_modules\n"}
    repo = make_repo(tmp_path / "repo", files)
    write(repo, {"value.sh": "echo newer\n", "node_modules/a/index.js": "1"})

    def reuses(*switches, **variables):
        return "before" not in stages(prove(repo, *switches, **variables))

    assert not reuses(GITHUB_ACTIONS="true")
    assert not (tmp_path / "cache").exists()
    assert not reuses(XDG_CACHE_HOME=str(repo / "cache"))
    assert not (repo / "cache").exists()
    assert [reuses(), reuses(), reuses("--fresh"), reuses("--env=A=1")] == [False, True, False, False]
    assert not reuses(CFLAGS="-O0")
    write(repo, {"node_modules/a/index.js": "2"})
    assert not reuses()
    for file in (tmp_path / "cache/glovebox/base-results").iterdir():
        os.utime(file, (1, 1))
    assert not reuses()
    assert len(os.listdir(tmp_path / "cache/glovebox/base-results")) == 1


@pytest.mark.slow
def test_a_command_that_is_meant_for_a_folder_gets_the_line_to_write(prove, tmp_path, capsys):
    files = {"pkg/calc.py": CALC["calc.py"], "pkg/tests/test_calc.py": CALC["test_calc.py"]}
    repo = make_repo(tmp_path / "repo", files)
    write(repo, {"pkg/calc.py": FIXED["calc.py"]})
    assert prove(repo / "pkg", f"--test-command={PYTEST}").exit_code == 2
    note, *_, fix = capsys.readouterr().err.splitlines()
    assert f"`cd pkg && {PYTEST}`" in note
    assert f"`cd pkg && {PYTEST}`" in fix
    assert prove(repo / "pkg", f"--test-command=cd pkg && {PYTEST}").outcome == "tests_passed"
    assert "`cd pkg" not in capsys.readouterr().err


def test_the_files_that_init_wrote_cost_one_run(prove, repo):
    commit(repo, {"test_top.py": "import os\n\ndef test_top():\n    assert os.listdir('.')\n"})
    write(repo, SETTINGS | {".github/workflows/agent.yml": "on: issue_comment\n"})
    run = prove(repo)
    assert (run.outcome, run.exit_code, stages(run)) == ("tests_passed", 0, ["with_fix"])


def test_changed_dependencies_count_as_installed_only_once_a_person_says_so(prove, tmp_path):
    repo = make_repo(tmp_path / "repo", SHELL | {"requirements.txt": "six==1\n"})
    git(repo, "checkout", "--quiet", "-b", "bump")
    commit(repo, {"value.sh": "echo new\n", "requirements.txt": "six==2\n"})
    run = prove(repo)
    assert (run.result["rule"], "`--installed`" in run.report) == ("proof.not-installed", True)
    write(repo, {"requirements.txt": "six==3\n", "glovebox.toml": 'test-command = "false"'})
    run = prove(repo, "--installed")
    assert (run.outcome, "ran by the glovebox.toml of main" in run.report) == ("proven", True)


def test_a_test_that_new_dependencies_may_have_broken_is_no_old_failure(prove, tmp_path):
    tests = "import pytest\n\n@pytest.mark.parametrize('n', range(12))\ndef test_it(n):\n    assert n != 5\n"
    files = {
        "test_a.py": tests,
        "requirements.txt": "six==1\n",
        "Cargo.toml": "",
        "glovebox.toml": f"test-command = {PYTEST!r}",
    }
    repo = make_repo(tmp_path / "repo", files)
    write(repo, {"requirements.txt": "six==2\n", "Cargo.toml": 'dependencies.log = "1"'})
    run = prove(repo, "--installed")
    assert (run.outcome, run.result["rule"]) == ("inconclusive", "proof.new-dependencies")
    # Cargo builds each side by its own manifest, so that one is not to blame.
    assert "the base ran with the new dependencies of `requirements.txt`" in run.report


def test_an_ignored_copy_of_a_module_is_named_and_a_moved_module_is_no_copy(prove, tmp_path):
    command = f"PYTHONPATH=build:old:new {PYTEST}"
    files = {".gitignore": "build", "src/one.py": "A = 1\n", "old/two.py": "B = 1\n"}
    files |= {
        "test_a.py": "import one, two\n\ndef test_it():\n    pass\n",
        "glovebox.toml": f"test-command = {command!r}",
    }
    repo = make_repo(tmp_path / "repo", files)
    write(
        repo,
        {"build/one.py": "A = 1\n", "src/one.py": "A = 2\n", "old/two.py": None, "new/two.py": "B = 1\n"},
    )
    run = prove(repo)
    assert (run.result["rule"], "import `build/one.py`" in run.report) == ("proof.stale-code", True)
    assert "import `new/two.py`" not in run.report


def test_what_an_install_left_is_no_part_of_the_change_until_it_is_added(prove, tmp_path):
    repo = make_repo(tmp_path / "repo", SHELL | {"pyproject.toml": "", "tests/a/pyproject.toml": ""})
    own = ("build/notes.md", "tests/a/.venv", "pkg/build/lib/notes.md")
    left = ("uv.lock", "dist/calc-1.0-py3-none-any.whl", "build/lib/calc.py", ".venv")
    write(repo, dict.fromkeys((*left, *own), "x\n") | {"value.sh": "echo new\n"})
    run = prove(repo)
    assert run.outcome == "proven"
    assert {path for path in (*left, *own) if f" b/{path}\n" in run.patch} == set(own)
    assert "look like an install's output are left out: .venv, build/lib/calc.py" in run.report
    git(repo, "add", "uv.lock")
    assert prove(repo).result["rule"] == "proof.not-installed"


def test_a_refactor_passes_beside_a_test_and_a_linter_that_were_failing(prove, tmp_path):
    tests = "import pytest\nfrom calc import add\n\n@pytest.mark.parametrize('n', range(12))\n"
    tests += "def test_add(n):\n    assert add(n, 1) == n + 1 and n != 5\n"
    commands = [PYTEST, f"{sys.executable} -m ruff check --no-cache --select=F401 ."]
    files = {
        "calc.py": FIXED["calc.py"],
        "test_calc.py": tests,
        "old.py": "import os\n",
        "glovebox.toml": f"test-command = {json.dumps(commands)}\nproof-minutes = 0.01\n",
    }
    repo = make_repo(tmp_path / "repo", files)
    write(repo, {"calc.py": "def add(a, b):\n    return b + a\n", ".github/workflows/new.yml": "on: push\n"})
    run = prove(repo)
    assert (run.outcome, run.exit_code, run.result["rule"]) == ("tests_passed", 0, "proof.old-failures")
    assert "Nothing newly fails" in run.report
    assert "Not ready" not in run.report


@pytest.mark.slow
def test_a_run_that_is_cut_short_names_the_command_that_had_not_finished(prove, tmp_path):
    repo = make_repo(tmp_path / "repo", SHELL | {"check": "sleep 600"})
    write(repo, {"value.sh": "echo new\n"})
    run = prove(repo, "--max-minutes=0.1")
    assert run.outcome == "limit"
    assert "`sh check` had not finished after" in run.report


def test_what_prepare_makes_is_no_part_of_a_given_change(prove, tmp_path):
    repo = make_repo(tmp_path / "repo", SHELL | {"check": "cat made", ".gitignore": "made"})
    commit(repo, {"README.md": "Later.\n"})
    git(repo, "checkout", "--quiet", "-b", "work", "HEAD~1")
    write(repo, {"value.sh": "echo new\n"})
    run = prove(repo, "--setup=true", "--prepare=touch made")
    assert run.outcome == "tests_passed"
    assert "has moved on since" in run.report


@pytest.mark.parametrize(("made", "outcome"), [("echo new\n", "tests_passed"), ("by hand\n", "tests_failed")])
def test_a_check_by_git_diff_sees_only_what_the_command_changes(prove, tmp_path, made, outcome):
    check = 'cp value.sh made.sh && git diff --exit-code && test -z "$(git status --porcelain)"'
    repo = make_repo(tmp_path / "repo", SHELL | {"check": check, "made.sh": "echo old\n"})
    write(repo, {"value.sh": "echo new\n", "made.sh": made, "added.sh": "1\n"})
    assert prove(repo).outcome == outcome


def test_a_check_of_uncommitted_work_gets_the_patch_as_that(prove, tmp_path):
    write(repo := make_repo(tmp_path / "repo", SHELL), {"value.sh": "echo new \n"})
    assert prove(repo, "--test-command=git diff --check").outcome == "tests_failed"


@pytest.mark.parametrize(("check", "is_named"), [("cat .env", True), ("true", False)])
def test_ignored_settings_are_named_if_the_tests_fail_on_both_sides(prove, tmp_path, check, is_named):
    repo = make_repo(tmp_path / "repo", SHELL | {"check": check, ".gitignore": ".env\n*.log"})
    write(repo, {"value.sh": "echo new\n", ".env": "A=1", "a.log": ""})
    assert ("The tests did not get .env, which" in prove(repo).report) is is_named


def test_ignored_settings_that_the_command_makes_are_not_named():
    assert not [*about_local_settings([".env"], ["cp .env.example .env && pytest"])]
