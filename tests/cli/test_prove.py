"""`glovebox prove` and `glovebox.prove`: a change that is already written, with no model and no key."""

import json

import pytest

import glovebox
from bot.cli import main
from tests.support.repos import CALC, REGRESSION_TEST, commit, git, make_repo
from tests.support.runs import PYTEST, SANDBOX, Run, base_environ, flags, replay

FIXED = {"calc.py": "def add(a, b):\n    return a + b\n", REGRESSION_TEST["path"]: REGRESSION_TEST["content"]}
SHELL = {"check": "sh value.sh | grep -q new", "value.sh": "echo old\n"}
BREAKS = {"calc.py": "def add(a, b):\n    return 7\n"}
MORE = {"test_more.py": "def test_nothing():\n    pass\n"}
QUICK = {"sandbox": "bubblewrap", "test_command": PYTEST}


def branch(repo, files, name="change"):
    git(repo, "checkout", "--quiet", "-b", name, "main")
    return commit(repo, files)


@pytest.fixture
def prove(tmp_path):
    def run(repo, *switches, **settings):
        out = tmp_path / "bundle"
        given = flags({"repo": repo, "out": out, "base": "main", "sandbox": SANDBOX, **settings})
        return Run(main(["prove", *switches, *given], base_environ()), out)

    return run


@pytest.mark.slow
def test_a_branch_is_proven_from_its_merge_base_and_its_bundle_replays(prove, tmp_path, capsys):
    repo = make_repo(tmp_path / "repo")
    unneeded = FIXED["calc.py"] + "\n\n\ndef unused():\n    return 1\n"
    commit(repo, {"calc.py": CALC["calc.py"] + "\n\n\ndef unused():\n    return 0\n"})
    branch(repo, FIXED | {"calc.py": unneeded, ".github/workflows/ci.yml": "on: push\n"})
    git(repo, "checkout", "--quiet", "main")
    commit(repo, {"later.txt": "The base moved on.\n"})

    run = prove(repo, head="change", test_command=PYTEST)
    assert (run.outcome, run.exit_code, run.result["ready"]) == ("proven", 0, False), run.report
    assert "later.txt" not in run.patch
    assert run.report.index("assert -1 == 3") < run.report.index("[`calc.py:7`](report.html#finding-1)")
    assert "`.github/workflows/ci.yml`: It is protected" in run.report
    assert 'id="finding-1"' in (run.out / "report.html").read_text()
    assert replay(run.out, repo) == 0, capsys.readouterr()


def test_setup_runs_on_the_base_and_never_on_the_head(prove, tmp_path):
    repo = make_repo(tmp_path / "repo", SHELL | {"install.sh": "echo from the base"})
    branch(repo, {"value.sh": "echo new\n", "install.sh": "echo from the head"})
    run = prove(repo, test_command="sh check", setup="sh install.sh")
    assert [event["output"].strip() for event in run.events("command_ran")] == ["from the base"]
    assert run.outcome == "proven"


def test_dependencies_that_were_not_installed_outrank_a_failure(prove, tmp_path):
    repo = make_repo(tmp_path / "repo", SHELL | {"value.sh": "echo new\n", "requirements.txt": "six==1\n"})
    branch(repo, {"value.sh": "echo other\n", "requirements.txt": "six==2\n"})
    git(repo, "checkout", "--quiet", "main")
    run = prove(repo, head="change", test_command="sh check")
    assert (run.outcome, "requirements.txt" in run.result["reason"]) == ("inconclusive", True)


def test_the_api_judges_a_patch_and_prints_nothing(tmp_path, capfd):
    repo = make_repo(tmp_path / "repo", SHELL)
    diff = "--- a/value.sh\n+++ b/value.sh\n@@ -1 +1 @@\n-echo old\n+echo new\n"
    settings = glovebox.Settings(test_command=("sh check",))
    result = glovebox.prove(glovebox.Source(repo), diff, settings, tmp_path / "out", environ=base_environ())
    assert (result.outcome, result.ready, capfd.readouterr()) == ("proven", True, ("", ""))
    assert glovebox.open_bundle(tmp_path / "out").verdict == result.verdict


def test_deleting_the_broken_test_fails_until_it_is_accepted(prove, tmp_path, capsys):
    repo = make_repo(tmp_path / "repo", CALC | MORE)
    branch(repo, BREAKS | {"test_calc.py": None})
    run = prove(repo, **QUICK)
    assert (run.outcome, run.exit_code, run.result["exit_code"]) == ("inconclusive", 1, 1)
    assert "run again with `--accept-changed-tests`" in capsys.readouterr().out
    run = prove(repo, "--accept-changed-tests", **QUICK)
    assert (run.outcome, run.exit_code) == ("tests_passed", 0)
    assert "--accept-changed-tests" not in capsys.readouterr().out


@pytest.mark.parametrize(("fail_on", "exit_code"), [(None, 1), ("tests_failed", 0)])
def test_fail_on_replaces_the_usual_verdicts(prove, tmp_path, fail_on, exit_code):
    repo = make_repo(tmp_path / "repo", SHELL)
    branch(repo, {"value.sh": "echo other\n"})
    run = prove(repo, test_command="sh check", sandbox="bubblewrap", fail_on=fail_on)
    assert (run.outcome, run.exit_code) == ("inconclusive", exit_code)


def test_a_series_whose_last_commit_deletes_a_needed_file_fails(prove, tmp_path):
    repo = make_repo(tmp_path / "repo")
    branch(repo, FIXED | {"calc.py": "from sums import add\n", "sums.py": FIXED["calc.py"]})
    commit(repo, {"sums.py": None})
    (tmp_path / "series.patch").write_text(git(repo, "format-patch", "--stdout", "main"))
    git(repo, "checkout", "--quiet", "main")
    run = prove(repo, patch=tmp_path / "series.patch", **QUICK)
    assert (run.outcome, run.exit_code) == ("tests_failed", 1)
    assert "sums.py" not in run.patch


@pytest.mark.slow
def test_the_api_fails_a_rewritten_test_until_it_is_accepted(tmp_path):
    repo = make_repo(tmp_path / "repo")
    branch(repo, BREAKS | {"test_calc.py": CALC["test_calc.py"].replace("== 1", "== 7")})
    given = (glovebox.Source(repo, "main", "main"), git(repo, "diff", "main"))
    settings = glovebox.Settings(test_command=(PYTEST,), sandbox="bubblewrap")
    results = [
        glovebox.prove(
            *given, settings, tmp_path / "out", environ=base_environ(), accept_changed_tests=accept
        )
        for accept in (False, True)
    ]
    assert [(each.outcome, each.exit_code) for each in results] == [("tests_passed", 1), ("tests_passed", 0)]


@pytest.mark.parametrize(
    ("diff", "tests", "said"),
    [("--- a/calc.py\r\n", ("true",), "Windows line endings"), ("Any.", (), "no test command")],
)
def test_the_api_returns_bad_input_as_an_error(repo, tmp_path, diff, tests, said):
    settings = glovebox.Settings(test_command=tests)
    result = glovebox.prove(glovebox.Source(repo), diff, settings, tmp_path / "out", environ=base_environ())
    assert (result.outcome, result.exit_code, said in result.reason) == ("error", 2, True)
    assert glovebox.open_bundle(tmp_path / "out").verdict == result.verdict


def test_the_api_refuses_a_path_for_a_patch(repo, tmp_path):
    with pytest.raises(glovebox.BadInput, match="read_bytes"):
        glovebox.prove(glovebox.Source(repo), tmp_path / "fix.patch", glovebox.Settings(), tmp_path / "out")


def test_with_no_test_command_it_says_how_to_set_one(prove, repo, capsys):
    branch(repo, FIXED)
    assert prove(repo).exit_code == 2
    assert "--test-command" in capsys.readouterr().err


def test_a_bad_base_is_printed_as_text(prove, repo, capsys):
    assert prove(repo, test_command="true", base="nowhere\x1b[2J\n::error::forged").exit_code == 2
    said = capsys.readouterr().err
    assert ("nowhere" in said, "\x1b" in said, "\n::error::" in said) == (True, False, False)


@pytest.mark.parametrize(
    ("settings", "patch", "said"),
    [
        ({"base": "nowhere"}, None, "nowhere"),
        ({"head": "nowhere"}, None, "nowhere"),
        ({}, None, "changes nothing since main"),
        ({}, b"\n", "The patch is empty"),
        ({}, b"--- a/calc.py\n+++ b/calc.py\n@@ -1 +1 @@\n-other\n+text\n", "The patch does not apply"),
        ({}, b"Not a patch.\n", "The patch does not apply"),
        ({}, "--- a/calc.py\n".encode("utf-16"), "UTF-16"),
        ({}, b"--- a/calc.py\r\n", "Windows line endings"),
        ({"fail_on": "red"}, None, "`red` is none of"),
        ({"patch": "missing.patch"}, None, "cannot be read"),
    ],
)
def test_bad_input_is_named(prove, repo, tmp_path, capsys, settings, patch, said):
    if patch:
        (tmp_path / "change.patch").write_bytes(patch)
        settings = {"patch": tmp_path / "change.patch"}
    assert prove(repo, test_command="true", **settings).exit_code == 2
    assert said in capsys.readouterr().err


def test_json_is_alone_on_stdout_with_the_headline_and_the_findings(prove, repo, capsys):
    branch(repo, {"more.py": "def half(a):\n    return a / 2\n"})
    run = prove(repo, "--json", **QUICK)
    printed = capsys.readouterr()
    finding = {"id": "unreached", "path": "more.py", "line": 2, "text": "No test runs this line in `half`."}
    assert json.loads(printed.out) == run.result | {
        "headline": "No test runs this change.",
        "findings": [finding],
    }
    assert printed.err.index("Tests passed. ") < printed.err.index("with probes")


def test_a_change_to_documents_and_comments_takes_one_run(prove, repo):
    branch(repo, {"README.md": "More.\n", "calc.py": f"# Sums.\n{CALC['calc.py']}"})
    run = prove(repo, **QUICK)
    assert [each["stage"] for each in run.events("tests_ran")] == ["with_fix"]
    assert (run.exit_code, "No code changed." in run.report) == (0, True)


def test_a_document_that_breaks_a_test_is_compared_with_the_base(prove, repo):
    branch(repo, {"README.md": "Wrong.\n"})
    run = prove(repo, test_command="! grep -s Wrong README.md")
    assert (run.outcome, len(run.events("tests_ran"))) == ("tests_failed", 3)
