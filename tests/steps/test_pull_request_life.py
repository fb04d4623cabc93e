"""Pull requests after their first commit, through the whole action with a real sandbox."""

import pytest

from bot.cli import main
from tests.doubles.model import call, say
from tests.support.repos import FIX, REGRESSION_TEST, git
from tests.support.runs import PYTEST, base_environ, replay

WORKFLOW = ".github/workflows/ci.yml"
THEIRS = "def add(a, b):\n    return a - b  # of two numbers\n"
BOTH = "def add(a, b):\n    return a + b  # of two numbers\n"


def parents(github, commit):
    return github.git("show", "-s", "--format=%P", commit).split()


def audit(github, tmp_path, *arguments):
    """The exit code of an audit command, in an auditor's clone."""
    clone = tmp_path / "auditor"
    if not clone.exists():
        git(tmp_path, "clone", "-q", str(github.bare), str(clone))
    if arguments[0] == "replay":
        return replay(arguments[1], clone)
    return main(["audit", *map(str, arguments), f"--repo={clone}"], base_environ())


@pytest.mark.slow
def test_an_issue_becomes_a_mergeable_pull_request(whole_action, model, github, issue, tmp_path):
    def ask(where, *replies):
        model.play(*replies)
        done = whole_action.ask(where, test_command=PYTEST, proof_minutes=0.001)
        (pull,) = github.pulls
        assert (done.outcome, pull.draft) == ("proven", False), done.summary
        assert (github.statuses[-1].sha, github.statuses[-1].state) == (github.branches[pull.head], "success")
        assert "Proven" in pull.body
        return done, pull

    _, pull = ask(issue, call("edit_file", **FIX), call("write_file", **REGRESSION_TEST), say("Fixed add."))
    assert "Fixed add." in pull.body

    github.add_review(pull, "Please add a changelog.")
    changelog = call("write_file", path="CHANGES.md", content="add() adds.\n")
    followed, _ = ask(pull, changelog, say("Fixed add, with a changelog."))
    assert "Please add a changelog." in str(followed.events("model_input"))
    assert [file["path"] for file in followed.events("patch_taken")[-1]["files"]] == ["CHANGES.md"]
    assert ("with a changelog" in pull.body, "Fixed add." in pull.body) == (True, False)

    head = github.branches[pull.head]
    base = github.push("main", {"calc.py": THEIRS, WORKFLOW: "on: push\n", "poetry.lock": "1\n"})
    assert not github.store.succeeds("merge-tree", "--write-tree", base, head)
    merged, _ = ask(
        pull,
        call("run_bash", command="git show HEAD^2:calc.py; git status --short"),
        say("I left the markers in."),
        call("write_file", path="calc.py", content=BOTH),
        say("Fixed add, with a changelog, and merged main."),
    )
    assert "of two numbers" in merged.events("call_finished")[0]["result"]
    held, resolved = merged.events("patch_taken")
    assert [finding["rule"] for finding in held["findings"]] == ["patch.conflict-markers"]
    assert ([file["path"] for file in resolved["files"]], resolved["findings"]) == (["calc.py"], [])
    assert "merged main" in pull.body
    assert parents(github, pull.head) == [head, base]
    assert github.git("show", f"{pull.head}:calc.py") == BOTH.strip()
    changed = github.git("diff", "--name-only", f"main...{pull.head}").split()
    assert changed == ["CHANGES.md", "calc.py", "test_sum.py"]

    assert audit(github, tmp_path, "verify", merged.out, f"--commit={github.merge(pull)}") == 0
    assert audit(github, tmp_path, "replay", merged.out) == 0
    assert audit(github, tmp_path, "replay", followed.out) == 0


@pytest.mark.slow
def test_a_weak_first_commit_is_not_taken_as_given(whole_action, model, github, issue):
    model.play(call("write_file", path="poetry.lock", content="1\n"), say("Locked."))
    whole_action.ask(issue)
    (pull,) = github.pulls
    github.push(pull.head, {"calc.py": "def add(a, b):\n    return 7\n", "poetry.lock": None})
    model.play(call("write_file", path="CHANGES.md", content="Words.\n"), *[say("Reworded.")] * 3)
    done = whole_action.ask(issue, test_command=PYTEST)
    assert (done.outcome, pull.draft) == ("tests_failed", True)


@pytest.fixture
def conflicting(github):
    pull = github.add_pull("topic", {"calc.py": "def add(a, b):\n    return a + b\n", "poetry.lock": None})
    github.push("main", {"calc.py": THEIRS})
    return pull


@pytest.mark.slow
def test_a_held_resolution_is_merged_again_with_what_was_pushed_since(
    whole_action, model, github, conflicting
):
    model.play(call("write_file", path="calc.py", content=BOTH), say("Merged."))
    held = whole_action.ask(conflicting, test_command="true", require_approval="true")
    head, base = github.push("topic", {"mine.txt": "1\n"}), github.push("main", {"theirs.txt": "1\n"})
    command = next(line for line in held.summary.splitlines() if line.startswith("/agent approve"))
    done = whole_action.ask(conflicting, command, test_command="true", require_approval="true")
    assert parents(github, "topic") == [head, base], done.summary
    assert github.git("diff", "--name-only", "main...topic").split() == ["calc.py", "mine.txt"]


def test_a_push_during_the_merge_is_kept_and_the_patch_applies_by_hand(
    whole_action, model, github, conflicting, tmp_path
):
    pushed = []

    def finish(request):
        pushed.append(github.push("topic", {"mine.txt": "1\n"}))
        return say("Merged.")

    model.play(call("write_file", path="calc.py", content=BOTH), finish)
    done = whole_action.ask(conflicting, test_command="true")
    assert parents(github, "topic") == [*pushed, github.branches["main"]], done.summary

    git(tmp_path, "clone", "-q", str(github.bare), "hand")
    hand = tmp_path / "hand"
    git(hand, "branch", "glovebox-base", "main")
    git(hand, "checkout", "-q", *pushed)
    with pytest.raises(AssertionError):
        git(hand, "merge", "glovebox-base")
    git(hand, "apply", str(done.out / "changes.patch"))
    git(hand, "add", "--all")
    assert git(hand, "write-tree") == done.result["tree"]


def test_a_conflict_without_markers_can_be_resolved_by_changing_nothing(whole_action, model, github):
    github.push("main", {"notes.txt": "old\n"})
    pull = github.add_pull("topic", {"notes.txt": "mine\n"})
    head, base = pull.head_sha, github.push("main", {"notes.txt": None})
    model.play(say("The file is still needed."))
    done = whole_action.ask(pull, test_command="true")
    assert (parents(github, "topic"), pull.draft) == ([head, base], True), done.summary
    assert "notes.txt" in done.report


def test_a_filtered_file_reaches_neither_the_patch_nor_the_thread(whole_action, model, github, issue):
    github.push("main", {".gitattributes": "*.key filter=git-crypt\n"})
    model.play(
        call("edit_file", **FIX), call("write_file", path="a.key", content="plain-words"), *[say("Done.")] * 2
    )
    done = whole_action.ask(issue)
    assert (done.outcome, github.pulls) == ("blocked", [])
    assert ("calc.py" in done.patch, "a.key" in done.report) == (True, True)
    assert "plain-words" not in done.patch + done.summary + str([each.body for each in issue.comments])


TINYLIB = {
    ".gitignore": "vendor/\n",
    "requirements.txt": "tinylib==1\n",
    "app.sh": '. vendor/tinylib; test "$old"\n',
}
INSTALL = (
    "mkdir vendor; if grep -q ==1 requirements.txt; then name=old; else name=new; fi\n"
    'echo "$name=1" > vendor/tinylib'
)


@pytest.mark.parametrize(
    ("setup_from", "code", "passes"),
    [("checkout", "new", False), ("checkout", "{old}", False), ("pull-request", "new", True)],
)
def test_a_bump_passes_only_against_the_new_version(whole_action, model, github, setup_from, code, passes):
    github.push("main", TINYLIB)
    pull = github.add_pull("bump", {"requirements.txt": "tinylib==2\n"}, author="dependabot[bot]")
    head = pull.head_sha
    model.play(call("edit_file", path="app.sh", old_string="old", new_string=code), say("Adapted."))
    done = whole_action.ask(pull, setup=INSTALL, setup_from=setup_from, test_command="bash app.sh")
    assert (github.branches["bump"] != head) == passes, done.summary
    if not passes:
        assert done.outcome == "inconclusive"
        assert "setup-from: pull-request" in done.summary


def test_a_follow_up_may_undo_the_whole_pull_request(whole_action, model, github, issue):
    model.play(call("write_file", path="requirements.txt", content="tinylib\n"), say("Added."))
    assert whole_action.ask(issue, test_command="true").outcome == "inconclusive"
    model.play(call("run_bash", command="rm requirements.txt"), say("Not needed after all."))
    done = whole_action.ask(github.pulls[0], test_command="true")
    assert done.outcome == "tests_passed", done.summary
    assert github.git("diff", f"main...{github.pulls[0].head}") == ""


def test_a_submodule_that_an_earlier_commit_moved_is_not_taken_as_tested(whole_action, model, github, issue):
    start = github.branches["main"]
    tree = github.store.tree(start, [("160000", "1" * 40, "library")])
    github.git("branch", "glovebox-issue-1", github.git("commit-tree", "-p", start, "-m", "Library", tree))
    model.play(call("edit_file", **FIX), say("Fixed."))
    done = whole_action.ask(issue, test_command="true")
    assert (done.outcome, "library" in done.result["reason"]) == ("inconclusive", True)
