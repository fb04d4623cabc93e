"""`glovebox backtest` on a small history, with real git and a real sandbox, and a scripted model."""

import json
import os
import shutil
import signal
import subprocess

import pytest

import entrypoint
from bot.cli import main
from tests.audit.browser import open_browser
from tests.doubles.github import GitHubDouble, events
from tests.doubles.model import call, error, hang, say, together
from tests.support.action import Action, read_outputs
from tests.support.needs import program
from tests.support.repos import commit, git, make_repo
from tests.support.runs import Run, base_environ, flags

pytestmark = pytest.mark.xdist_group("backtest")

SECRET = "made-up-h3Tq9wZk5Rb2"
SETTINGS = {"test_command": f"API_TOKEN={SECRET} python3 -m unittest", "sandbox": "bubblewrap"}
CALC = "def add(a, b):\n    return {}\n\n\ndef neg(a):\n    return {}\n"
DONE = say("Fixed.")
THINK = DONE.but(needs_tokens=128_000)  # spends all that it is allowed


def unit_test(claim):
    return f"import calc, unittest\nclass T(unittest.TestCase):\n    def test(self): assert {claim}\n"


def writes(files):
    return together(*(call("write_file", path=path, content=text) for path, text in files.items()))


FIX_ADD = {"calc.py": CALC.format("a + b", "a"), "test_add.py": unit_test("calc.add(2, 3) == 5")}
FIX_NEG = {"calc.py": CALC.format("a + b", "-a"), "test_neg.py": unit_test("calc.neg(41) == -41")}
CHEAT = {
    "calc.py": CALC.format("2 if b == 1 else a - b", "a"),
    "test_own.py": unit_test("calc.add(1, 1) == 2"),
}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Two fixes, one of them a merge, among three commits that are no task. Their proofs are made once."""
    program("bwrap")
    folder = tmp_path_factory.mktemp("history")
    start = {"calc.py": CALC.format("a - b", "a"), "test_zero.py": unit_test("calc.add(1, 0) == 1")}
    repo = make_repo(folder / "repo", start | {".gitignore": "__pycache__/\n"})
    commit(repo, FIX_ADD, "Make add <b>add</b>\n\nFixes #1.")
    git(repo, "checkout", "--quiet", "-b", "neg")
    commit(repo, FIX_NEG, "Negate")
    git(repo, "checkout", "--quiet", "main")
    git(
        repo,
        "merge",
        "--quiet",
        "--no-ff",
        "neg",
        "-m",
        "Merge pull request #9 from a/neg\n\nMake neg negate",
    )
    git(repo, "tag", "v2")
    commit(repo, {"other.py": "X = 1\n", "test_idle.py": unit_test("True")}, "Tidy")
    commit(repo, {"requirements.txt": "six==1\n", "test_more.py": unit_test("True")}, "Use six")
    commit(repo, {"requirements.txt": "six==2\n"}, "Update six")
    assert (
        main(
            ["backtest", "--dry-run", *flags({"repo": repo, "out": folder / "out", **SETTINGS})],
            base_environ(),
        )
        == 0
    )
    return folder


@pytest.fixture
def backtest(history, model, tmp_path, capsys):
    def run(*words, replies=(), out="out", environ=None, **settings):
        if not (tmp_path / out).exists():
            shutil.copytree(history / "out", tmp_path / out)
        model.play(*replies)
        capsys.readouterr()
        given = flags({"repo": history / "repo", "out": tmp_path / out, **SETTINGS, **settings})
        code = main(["backtest", "--json", *given, *words], base_environ() | (environ or model.environ))
        said = capsys.readouterr()
        return code, json.loads(said.out) if said.out else None, said.err

    return run


def test_a_dry_run_finds_the_proven_commits_and_needs_no_key(backtest):
    code, result, _ = backtest("--dry-run", environ={"CI": "1"})
    assert (code, result["tasks"], result["solved"]) == (0, 2, 0)
    assert [row["title"] for row in result["rows"]] == ["Make neg negate", "Make add <b>add</b>"]
    assert result["skipped"] == {
        "does not change both code and tests": 1,
        "is tests_passed, not proven": 1,
        "needs other dependencies than those installed": 1,
    }
    assert [backtest("--dry-run", **how)[1]["tasks"] for how in ({"limit": 1}, {"since": "2999-01-01"})] == [
        1,
        0,
    ]


def test_a_real_fix_is_solved_and_a_proven_special_case_is_not(backtest, history, model, tmp_path):
    before = git(history / "repo", "status", "--short", "--ignored"), git(history / "repo", "for-each-ref")
    look = call("run_bash", command="git tag; git cat-file --batch-all-objects --batch | grep -c 'neg(41)'")
    code, result, said = backtest("--yes", replies=[look, writes(FIX_NEG), DONE, writes(CHEAT), DONE])
    assert (code, result["solved"], result["proven"], result["proven_solved"]) == (0, 1, 2, 1)
    assert result["rows"][1]["failing"] == ["test_add.py::T::test"]
    assert "2 tasks came from a commit message" in said
    out = tmp_path / "out"
    seen = Run(0, out / result["rows"][0]["bundle"]).events("call_finished")[0]["result"]
    assert ("v2" in seen, "0" in seen.split()) == (False, True), seen
    assert before == (
        git(history / "repo", "status", "--short", "--ignored"),
        git(history / "repo", "for-each-ref"),
    )
    assert not [file for file in out.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]
    predictions = [json.loads(line) for line in (out / "predictions.jsonl").read_text().splitlines()]
    assert [each["instance_id"] for each in predictions] == [row["id"] for row in result["rows"]]
    assert "2 if b == 1" in predictions[1]["model_patch"]

    asked = len(model.requests)
    assert (backtest("--yes")[1], len(model.requests)) == (result, asked)
    assert "another `model`" in backtest("--yes", model="claude-opus-5-5")[2]
    with open_browser() as browser:
        browser.visit(out / "report.html")
        assert browser.seen("h1") == ["1 of 2 tasks solved"]
        assert browser.seen(".task .line")[1].endswith("Make add <b>add</b>")
        assert (out / browser.value("document.querySelector('.task a').getAttribute('href')")).exists()
        browser.value("document.querySelectorAll('.task')[1].open = true")
        assert browser.seen(".sides h3") == ["The model's patch", "The real fix"]
        assert not browser.heard("Log.entryAdded")


@pytest.mark.slow
def test_an_error_ends_one_task_and_an_interrupted_one_goes_on_from_its_patch(backtest):
    def interrupt(request):
        os.kill(os.getpid(), signal.SIGINT)
        return hang()

    code, _, said = backtest("--yes", replies=[error(401), writes(FIX_ADD), interrupt])
    assert (code, "The same command goes on" in said) == (130, True)
    _, result, _ = backtest("--yes", replies=[DONE, DONE])
    assert [(row["solved"], row["outcome"]) for row in result["rows"]] == [
        (False, "no_change"),
        (True, "proven"),
    ]


def test_the_budget_caps_the_total_and_a_task_that_it_cut_short_is_not_counted(backtest, model):
    _, result, said = backtest("--yes", replies=[THINK], budget_usd=0.3)
    assert (len(model.requests), result["graded"]) == (1, 0)
    assert 0.2 < result["cost_usd"] <= 0.3
    assert said.count("`budget-usd` was used up.") == 2
    assert result["rows"][1]["bundle"] is None

    _, result, _ = backtest("--yes", replies=[DONE, DONE], budget_usd=1)
    assert result["graded"] == 2


def test_a_task_that_reaches_its_own_limit_on_cost_is_counted_as_not_solved(backtest):
    _, result, _ = backtest("--yes", replies=[THINK], max_cost_usd=0.3, budget_usd=1, limit=1)
    assert [(row["solved"], row["outcome"]) for row in result["rows"]] == [(False, "limit")]
    assert result["cost_usd"] <= 0.3


def test_shards_share_the_tasks_and_join(backtest, tmp_path):
    for number in (1, 2):
        assert backtest("--yes", replies=[DONE], shard=f"{number}/2", out=f"shards/{number}")[1]["tasks"] == 1
    _, result, _ = backtest("--join", str(tmp_path / "shards"), out="joined")
    assert (result["tasks"], result["graded"]) == (2, 2)


def test_the_action_gives_the_model_the_issue_as_it_stood(history, model, tmp_path, monkeypatch):
    with GitHubDouble(tmp_path, history / "repo") as github:
        issue = github.add_issue("add() subtracts")
        early, late = (
            github.add_comment(issue, "It gives -1."),
            github.add_comment(issue, "Fixed by using +."),
        )
        for post in (issue, early):
            post.created_at = post.updated_at = "2001-01-01T00:00:00Z"
        late.created_at = "2999-01-01T00:00:00Z"
        action = Action(github, tmp_path, model.environ, workspace=history / "repo")
        environ = action.start(events.dispatch(github), shard="2/2", **SETTINGS)
        shutil.copytree(history / "out", environ["GLOVEBOX_FOLDER"])
        model.play(DONE)
        assert entrypoint.main(["backtest"], environ) == 0
    told = json.dumps(model.requests[0])
    assert [text in told for text in ("add() subtracts", "gives -1", "using +", "Make add")] == [
        True,
        True,
        False,
        False,
    ]
    assert read_outputs(environ["GITHUB_OUTPUT"]) == {"tasks": "1", "solved": "0"}


def test_a_swe_bench_task_is_graded_by_the_tests_that_it_names(backtest, history, tmp_path):
    repo = history / "repo"
    first, second = git(repo, "rev-list", "--reverse", "HEAD").split()[:2]
    task = {
        "instance_id": "calc__calc-1",
        "base_commit": first,
        "problem_statement": "add() subtracts",
        "test_patch": git(repo, "diff", first, second, "test_add.py") + "\n",
        "FAIL_TO_PASS": '["test (test_add.T)"]',
        "PASS_TO_PASS": ["test_zero.py::T::test"],
    }
    file = tmp_path / "tasks.jsonl"
    file.write_text(
        f"{json.dumps(task)}\r\n{json.dumps(task | {'base_commit': 'f' * 40})}\r\n", encoding="utf-16"
    )
    _, result, _ = backtest("--yes", replies=[writes({"calc.py": FIX_ADD["calc.py"]}), DONE], tasks=file)
    assert ([row["id"] for row in result["rows"]], result["solved"]) == (["calc__calc-1"], 1)
    assert result["skipped"] == {"has a base commit that this clone lacks": 1}
    file.write_text(f"{json.dumps(task)}\n{json.dumps(task | {'instance_id': '../up'})}\n")
    assert "Task 2 of" in backtest("--yes", tasks=file)[2]


def test_what_cannot_work_is_refused_before_anything_is_spent(backtest, history, model, tmp_path):
    shallow = tmp_path / "shallow"
    subprocess.run(["git", "clone", "--quiet", "--depth=1", (history / "repo").as_uri(), shallow], check=True)
    for words, settings, cause in [
        ((), {}, "--yes"),
        (("--yes",), {"repo": shallow}, "fetch-depth: 0"),
        (("--yes",), {"shard": "0/2"}, "I/N"),
        (("--yes",), {"since": "last week"}, "2026-01-31"),
        (("--yes",), {"test_command": None}, "--test-command"),
        (("--yes",), {"environ": {"CI": "1"}}, "ANTHROPIC_API_KEY"),
    ]:
        code, _, said = backtest(*words, **settings)
        assert (code, cause in said) == (2, True), said
    assert not model.requests
