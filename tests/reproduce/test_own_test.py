"""`glovebox reproduce` with a person's test, on real histories in a real sandbox."""

import subprocess
from dataclasses import replace
from datetime import UTC, datetime

import pytest

import glovebox
from bot.job import Inquiry
from bot.reproduce.versions import versions_of
from bot.settings import Settings
from sandbox.source import Remote, Source
from sandbox.workspace.workspace import Workspace
from tests.audit.bundles import forge
from tests.reproduce.histories import RIGHT, SUM, WRONG, ZERO, history, patch_file
from tests.support.needs import program
from tests.support.repos import GIT_ENV, commit, git, make_repo
from tests.support.runs import PYTEST, SANDBOX, base_environ, first_only, replay

LATER = "\n\ndef later():\n    pass\n"
FIXTURE = "import pytest\n\n@pytest.fixture\ndef two():\n    return int(open('tests/two').read())\n"
USES_LATER = SUM.replace("import add", "import add, later") + "\n\ndef test_later():\n    later()\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "repo"


def test_a_regression_is_traced_to_its_merge_and_the_bundle_replays(reproduce, path, tmp_path):
    history(path, RIGHT, None)
    git(path, "switch", "-c", "side")
    commit(path, {"calc.py": WRONG})
    git(path, "switch", "main")
    git(path, "merge", "--no-ff", "side", "-m", "Merge pull request #7 from ada/side\n\nTidy @all")
    git(path, "tag", "v2")
    merge = git(path, "rev-parse", "HEAD")
    commit(path, {"calc.py": WRONG + LATER})
    run = reproduce(path, patch=patch_file(path, {"test_sum.py": USES_LATER}))

    assert (run.exit_code, run.outcome, run.said["commit"]) == (0, "reproduced", merge), run.said
    assert f"**First bad commit:** {merge[:12]} (#7), `Tidy" in run.report
    assert all(text in run.report for text in ("`v2`", "def test_sum():", "assert -1 == 3"))
    assert not any(text in run.report for text in ("ada/", "test_later"))
    assert "the test passes" in run.err
    assert (git(path, "status", "--porcelain"), replay(run.out, path)) == ("", 0)

    def blames_another(event):
        if event.type != "verdict_reached":
            return event
        found = event.reproduction.commit.model_copy(update={"id": "a" * 40})
        return event.model_copy(
            update={"reproduction": event.reproduction.model_copy(update={"commit": found})}
        )

    assert replay(forge(run.out, tmp_path / "forged", blames_another), path) == 1


@pytest.mark.slow
def test_a_fix_is_found_from_a_shallow_clone_with_the_tests_data_and_fixture(reproduce, path, tmp_path):
    tests = {
        "tests/test_sum.py": "from calc import add\n\n\ndef test_sum(two):\n    assert add(1, two) == 3\n",
        "tests/conftest.py": FIXTURE,
        "tests/two": "2",
    }
    ids = history(path, WRONG, None, RIGHT, None, tests, None)
    for tag, index in (("v1", 1), ("v2", 3), ("v3", 5)):
        git(path, "tag", tag, ids[index])
    git(tmp_path, "clone", "--depth=1", path.as_uri(), "shallow")
    run = reproduce(tmp_path / "shallow", test="test_sum", at="v1")
    assert (run.exit_code, run.outcome, run.said["commit"]) == (0, "already_fixed", ids[2]), run.said
    assert "The first tag that has it is `v2`" in run.report
    assert git(tmp_path / "shallow", "rev-list", "--count", "--all") == "1"


def test_a_shallow_clone_with_no_origin_says_where_its_history_ends(reproduce, path, tmp_path):
    history(path, RIGHT, WRONG, {"test_sum.py": SUM})
    git(tmp_path, "clone", "--depth=2", path.as_uri(), "shallow")
    git(tmp_path / "shallow", "remote", "remove", "origin")
    said = reproduce(tmp_path / "shallow", test="test_sum.py").said
    assert (said["outcome"], said["commit"], "--unshallow" in said["reason"]) == ("reproduced", None, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "between",
    ["def add(a, b:\n", "def add(a, b):\n    raise KeyError\n"],
    ids=["cannot run", "fails otherwise"],
)
def test_skipped_commits_give_a_range_and_no_name(reproduce, path, between):
    ids = history(path, RIGHT, between, WRONG, {"test_sum.py": SUM})
    said = reproduce(path, test="test_sum.py::test_sum").said
    assert (said["commit"], said["range"]) == (None, {"older": ids[0], "newer": ids[2], "commits": 2})


@pytest.mark.parametrize(
    ("before", "ending"),
    [("", ", where `add` first appears"), ("def add(a, b:\n", ". Before that it cannot run")],
)
@pytest.mark.slow
def test_a_bug_as_old_as_the_test_can_run_blames_no_commit(reproduce, path, before, ending):
    ids = history(path, {"calc.py": before, "test_calc.py": ""}, WRONG, {"test_sum.py": SUM})
    said = reproduce(path, test="test_sum").said
    assert (said["outcome"], said["commit"]) == ("reproduced", None)
    assert ids[1][:12] + ending in said["reason"]


@pytest.mark.slow
def test_a_result_that_does_not_repeat_names_nothing(reproduce, path, monkeypatch):
    from bot.reproduce.trials import Trials

    ids = history(path, RIGHT, WRONG, WRONG + LATER, {"test_sum.py": SUM})
    real, lucky = Trials.at, [ids[1]]

    def at(self, exam, commit, *more):  # one pass by luck, at a commit that has the bug
        if commit not in lucky:
            return real(self, exam, commit, *more)
        return replace(real(self, exam, ids[0], *more), commit=lucky.pop())

    monkeypatch.setattr(Trials, "at", at)
    said = reproduce(path, test="test_sum").said
    assert (said["commit"], said["range"], "did not repeat" in said["reason"]) == (None, None, True)


@pytest.mark.slow
def test_the_time_limit_leaves_the_range_so_far(reproduce, path, monkeypatch):
    from bot.context.switch import KillSwitch

    ids = history(path, RIGHT, None, None, WRONG, None, {"test_sum.py": SUM})
    log = path.parent / "reproduced-1/audit.jsonl"
    monkeypatch.setattr(
        KillSwitch, "seconds_left", property(lambda _: 9 if b"commit_tried" in log.read_bytes() else 900)
    )
    run = reproduce(path, test="test_sum", at=ids[0])
    assert (run.exit_code, run.said["range"]) == (0, {"older": ids[0], "newer": ids[3], "commits": 3})


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        (ZERO.replace("zero", "same"), "At `v1` it passes"),
        (
            "import calc\n\n\ndef test_new():\n    assert calc.subtract(1, 1) == 0\n",
            "only for a missing name",
        ),
        (
            "import test_calc\n\n\ndef test_order():\n    assert not hasattr(test_calc, 'ran')\n",
            "same result each time",
        ),
    ],
)
def test_what_shows_no_bug_is_not_reproduced(reproduce, path, test, reason):
    marks = f"{ZERO}    globals()['ran'] = True\n"
    git(path, "tag", "v1", history(path, RIGHT, {"test_calc.py": marks})[0])
    run = reproduce(path, patch=patch_file(path, {"test_new.py": test}), at="v1")
    assert (run.exit_code, run.outcome, reason in run.said["reason"]) == (0, "not_reproduced", True), run.said


@pytest.mark.slow
def test_any_row_may_show_a_fix_and_old_settings_that_the_runner_refuses_are_dropped(reproduce, path):
    rows = "import pytest\n@pytest.mark.parametrize('b', [0, 2])\n"
    rows += "def test_rows(b):\n    assert add(1, b) == 1 + b\n"
    start = {"calc.py": WRONG, "setup.cfg": "[pytest]\n"}
    ids = history(path, start, RIGHT, {"setup.cfg": None, "test_calc.py": ZERO + rows})
    said = reproduce(path, test="test_rows").said
    assert (said["test"], said["commit"]) == ("test_calc.py::test_rows[2]", ids[1])


@pytest.mark.slow
@pytest.mark.parametrize(("start", "outcome"), [(WRONG, "already_fixed"), (RIGHT, "not_reproduced")])
def test_a_helper_that_fails_on_old_code_is_not_taken_for_the_bug(reproduce, path, start, outcome):
    helper = "import calc\n\n\ndef total(a, b):\n    %sreturn calc.add(a, b)\n"
    test = "from helpers import total\n\n\ndef test_sum():\n    assert total(1, 2) == 3\n"
    today = {
        "calc.py": RIGHT + LATER,
        "tests/helpers.py": helper % "calc.later(); ",
        "tests/test_sum.py": test,
    }
    ids = history(path, {"calc.py": start, "tests/helpers.py": helper % ""}, RIGHT, today)
    said = reproduce(path, test="test_sum").said
    assert (said["outcome"], said["commit"]) == (outcome, ids[1] if start == WRONG else None)


@pytest.mark.slow
def test_a_bug_of_another_branch_is_not_credited_to_an_older_fix(reproduce, path):
    history(path, WRONG, RIGHT, None)
    git(path, "switch", "-c", "release")
    commit(path, {"calc.py": WRONG})
    git(path, "switch", "main")
    commit(path, {"test_sum.py": SUM})
    said = reproduce(path, test="test_sum", at="release").said
    assert (said["outcome"], said["commit"], said["range"]) == ("already_fixed", None, None)


@pytest.mark.slow
def test_a_hang_is_traced_with_the_test_carried_back(reproduce, path):
    hangs = "import time\n\n\ndef add(a, b):\n    time.sleep(100 * b)\n    return a + b\n"
    ids = history(path, RIGHT, hangs, {"test_sum.py": SUM})
    assert reproduce(path, test="test_sum.py::test_sum", test_timeout=8).said["commit"] == ids[1]


@pytest.mark.slow
def test_an_id_may_leave_out_its_class(reproduce, path):
    tests = "import unittest, calc\nclass Sums(unittest.TestCase):\n"
    tests += "    def test_sum(self):\n        assert calc.add(1, 2) == 3\n"
    history(path, {"calc.py": WRONG, "test_sum.py": tests})
    said = reproduce(path, test="test_sum.py::test_sum", test_command="python -m unittest").said
    assert (said["outcome"], said["test"]) == ("reproduced", "test_sum.py::Sums::test_sum")


@pytest.mark.slow
def test_a_script_with_no_results_by_test_counts_as_one_test(reproduce, path):
    check = "import calc\nassert calc.add(1, 0) == 1\n"
    ids = history(path, {"calc.py": RIGHT, "check.py": check}, WRONG, None)
    patch = patch_file(path, {"check.py": check + "assert calc.add(1, 2) == 3\n"})
    assert reproduce(path, patch=patch, test_command="python3 check.py").said["commit"] == ids[1]


def test_bad_input_is_named(reproduce, path):
    git(path, "tag", "v1.0", history(path, WRONG)[0])
    for given, message in [
        ({}, "nothing to reproduce"),
        ({"test": "test_zero", "task": "It fails."}, "Both a test and a report"),
        ({"test": "test_zero", "at": "1.0"}, "Its tags include v1.0"),
        ({"test": "test_zero", "test_command": None}, "no test command"),
        ({"test": "test_calc.py::test_none"}, "No test command runs"),
        (
            {"patch": patch_file(path, {"calc.py": RIGHT, "test_sum.py": SUM})},
            "changes the code in `calc.py`",
        ),
    ]:
        run = reproduce(path, **given)
        assert (run.exit_code, message in run.err) == (2, True), run.err


def test_the_versions_of_a_report_follow_from_when_it_was_opened(path, tmp_path, monkeypatch):
    ids = []
    for year in (2020, 2021, 2022):
        monkeypatch.setitem(GIT_ENV, "GIT_COMMITTER_DATE", f"{year}-01-01T00:00:00Z")
        ids += [commit(path, {})] if ids else history(path, RIGHT)
        if year != 2021:
            git(path, "tag", "--annotate", "--message=Release", f"v{year}")
    git(tmp_path, "clone", "--depth=1", "--no-tags", path.as_uri(), "shallow")
    git(tmp_path / "shallow", "remote", "remove", "origin")
    source = Source(tmp_path / "shallow", remote=Remote(path.as_uri(), ()))
    with Workspace(source, Settings(sandbox=SANDBOX).config, base_environ()) as workspace:
        workspace.open()
        found = versions_of(Inquiry(opened=datetime(2021, 6, 1, tzinfo=UTC)), workspace)
    assert [(each.name, each.commit) for each in found] == [("", ids[1]), ("v2020", ids[0])]


@pytest.mark.slow
def test_the_api_searches_a_history_longer_than_a_run_usually_loads(path, tmp_path):
    ids = history(path, WRONG, RIGHT)
    idle = "commit refs/heads/main\ncommitter T <t@example.com> 1 +0000\ndata 0\n"
    subprocess.run(
        ["git", "-C", path, "fast-import", "--quiet"],
        input=f"{idle}from {ids[1]}\n{idle * 520}".encode(),
        check=True,
    )
    settings, diff = (
        glovebox.Settings(test_command=(PYTEST,), sandbox=SANDBOX),
        patch_file(path, {"test_sum.py": SUM}).read_text(),
    )
    result = glovebox.reproduce(
        glovebox.Source(path), settings, tmp_path / "out", diff=diff, at=ids[0], environ=base_environ()
    )
    assert (result.outcome, result.reproduction.commit.id) == ("already_fixed", ids[1])


GO_TEST = 'package calc\nimport "testing"\nfunc Test%s(t *testing.T) { if %s { t.Fatal("wrong") } }\n'
RUST_TESTS = """
#[cfg(test)]
mod tests {
    use super::{add, later};

    #[test]
    fn sum() { assert_eq!(add(1, 2), 3); }

    #[test]
    fn other() { later() }
}
"""


@pytest.mark.slow
def test_go_builds_the_test_without_its_neighbours(reproduce, path):
    program("go")
    code = "package calc\n\nfunc Add(a, b int) int { return a %s b }\n"
    start = {
        "go.mod": "module calc\n\ngo 1.18\n",
        "calc.go": code % "-",
        "old_test.go": GO_TEST % ("Sum", "false"),
    }
    today = {
        "calc.go": code % "+" + "\nconst Later = false\n",
        "old_test.go": GO_TEST % ("Later", "Later"),
        "sum_test.go": GO_TEST % ("Sum", "Add(1, 2) != 3"),
    }
    ids = history(path, start, {"calc.go": code % "+"}, today)
    assert reproduce(path, test="TestSum", test_command="go test ./...").said["commit"] == ids[1]


@pytest.mark.slow
def test_rust_carries_a_test_into_the_old_source_file(reproduce, path):
    program("cargo")
    code = "pub fn add(a: i32, b: i32) -> i32 { a %s b }\n"
    start = {
        "Cargo.toml": '[package]\nname = "calc"\nedition = "2021"\n',
        ".gitignore": "target\nCargo.lock\n",
    }
    today = "pub fn later() {}\n\n" + code % "-" + RUST_TESTS
    ids = history(path, start | {"src/lib.rs": code % "+"}, {"src/lib.rs": code % "-"}, {"src/lib.rs": today})
    assert reproduce(path, test="tests::sum", test_command="cargo test --offline").said["commit"] == ids[1]


def test_a_whole_command_takes_todays_tests_to_each_commit(reproduce, tmp_path):
    files = {"value.sh": "good\n", "run.sh": 'for each in tests/*.sh; do sh "$each" || exit 1; done\n'}
    repo = make_repo(tmp_path / "repo", files | {"tests/test_old.sh": "true\n"})
    broke = commit(repo, {"value.sh": "bad\n"})
    commit(repo, {"README.md": "Words.\n"})
    commit(repo, {"tests/test_value.sh": "grep -q good value.sh\n"})
    assert reproduce(repo, test_command="sh run.sh", test="sh run.sh").said["commit"] == broke


@pytest.mark.parametrize("more", first_only([" && sh -c true", ""]))
def test_a_linter_that_objects_to_the_test_reproduces_nothing(reproduce, tmp_path, more):
    repo = make_repo(tmp_path / "repo")
    patch = "--- a/test_calc.py\n+++ b/test_calc.py\n@@ -0,0 +1 @@\n+import os\n"
    (tmp_path / "test.patch").write_text(patch)
    linter = f"ruff check --no-cache --select F401{more}"
    run = reproduce(repo, test_command=f"{PYTEST}\n{linter}", patch=tmp_path / "test.patch")
    assert [each["status"] for each in run.events("tests_ran") if each["command"] == linter] in (
        [0, 1],
        [1, 0],
    )
    assert run.outcome == "not_reproduced"


@pytest.mark.parametrize(("claim", "outcome"), [("true", "not_reproduced"), ("false", "reproduced")])
def test_a_check_that_only_reads_the_new_test_reproduces_nothing(reproduce, tmp_path, claim, outcome):
    each = "for file in tests/*.sh; do {} $file || {{ echo $file is wrong; exit 1; }}; done\n".format
    files = {"headers.sh": each("grep -q MIT"), "run.sh": each("sh"), "tests/test_a.sh": "# MIT\n"}
    repo = make_repo(tmp_path / "repo", files)
    (tmp_path / "test.patch").write_text(f"--- /dev/null\n+++ b/tests/test_b.sh\n@@ -0,0 +1 @@\n+{claim}\n")
    run = reproduce(repo, test_command="sh headers.sh\nsh run.sh", patch=tmp_path / "test.patch")
    assert run.outcome == outcome
    assert run.said["test"] == "sh run.sh"


@pytest.mark.parametrize(("words", "outcome"), [('["--all"]', "not_reproduced"), ("[]", "reproduced")])
def test_a_refused_option_is_a_missing_name_only_if_the_test_passes_it(reproduce, tmp_path, words, outcome):
    code = "import argparse\ndef run(words):\n    argparse.ArgumentParser().parse_args(words or ['--own'])\n"
    repo = make_repo(tmp_path / "repo", {"cli.py": code, "test_a.py": "def test_a(): pass\n"})
    test = f"+import cli\n+def test_it(): cli.run({words})\n"
    (tmp_path / "test.patch").write_text(f"--- /dev/null\n+++ b/test_cli.py\n@@ -0,0 +1,2 @@\n{test}")
    run = reproduce(repo, test_command=f"{PYTEST} --tb=long", patch=tmp_path / "test.patch")
    assert run.outcome == outcome
