import pytest

from bot.forge.client.context import Context
from bot.forge.intake.triggers import read_request
from bot.forge.publishing.recurring import is_same_change
from sandbox.patch import Change
from tests.doubles.github import events
from tests.support.action import FIXED

BRANCH = "glovebox-task-tidy"
TASK = {"task": "Tidy up\nAnd more words.", "task_name": "tidy"}


def writes(github):
    return [request for request in github.requests if request.method != "GET" and ".git/" not in request.path]


def test_with_nothing_to_do_a_task_is_silent(action, verdicts, github):
    verdicts.will({})
    done = action(events.schedule(github), **TASK)
    assert (done.outputs["outcome"], done.exit_code, writes(github)) == ("no_change", 0, [])
    assert verdicts.jobs[0].task == TASK["task"]


def test_a_task_keeps_one_pull_request_up_to_date_without_force(action, verdicts, github):
    action(events.dispatch(github), **TASK)
    first, sent = github.branches[BRANCH], len(writes(github))
    action(events.schedule(github), **TASK)
    assert len(writes(github)) == sent  # the same patch again

    main = github.push("main", {"calc.py": "def add(x, y):\n    return x - y\n"})
    verdicts.will({"calc.py": "def add(x, y):\n    return x + y\n"}, summary="The second time.")
    done = action(events.schedule(github), **TASK)
    (pull,) = github.pulls
    assert github.git("show", "-s", "--format=%T %P", BRANCH).split() == [done.result["tree"], main, first]
    assert (pull.title, len(pull.comments)) == ("Tidy up", 2)
    assert "The second time." in pull.body
    assert "Fixed it." not in pull.body


def test_a_re_run_of_an_old_job_does_not_undo_what_was_merged_since(action, verdicts, github):
    old = action.start(events.schedule(github), **TASK)
    github.push("main", {"merged.py": "x = 1\n"})
    action(events.schedule(github), **TASK)
    verdicts.will(FIXED | {"more.py": "y = 2\n"})
    action.carry_out(old)
    assert github.git("diff", "--name-only", f"main...{BRANCH}").split() == ["calc.py", "more.py"]


def test_once_a_person_has_pushed_the_task_builds_on_their_work(action, verdicts, github):
    action(events.schedule(github), **TASK)
    theirs = github.push(BRANCH, {"notes.txt": "mine\n"})
    verdicts.will({"more.py": "x = 1\n"})
    action(events.schedule(github), **TASK)
    assert github.git("show", "-s", "--format=%P", BRANCH) == theirs
    assert github.git("show", f"{BRANCH}:notes.txt") == "mine"


def test_an_amended_commit_is_a_persons_too(action, verdicts, github):
    action(events.schedule(github), **TASK)
    bot, person = ({"name": name, "email": f"{name}@example.com"} for name in ("bot", "person"))
    tree, message = github.git("show", "-s", "--format=%T%x00%B", BRANCH).split("\0")
    amended = github.store.commit(tree, [github.branches["main"]], message, bot, person)
    github.git("update-ref", f"refs/heads/{BRANCH}", amended)
    verdicts.will({})
    action(events.schedule(github), **TASK)
    assert verdicts.jobs[1].source.commit == amended


def test_a_dispatch_on_another_branch_has_its_own_pull_request(action, verdicts, github):
    github.git("branch", "release/1")
    verdicts.will(FIXED)
    action(events.dispatch(github), run=github.add_run("workflow_dispatch", branch="release/1"), **TASK)
    (pull,) = github.pulls
    assert (pull.base, pull.head != BRANCH) == ("release/1", True)


def test_each_task_has_a_branch_of_its_own_whatever_its_words():
    def subject(task):
        return read_request(Context({}, {"task": task}, "schedule", {}, "octo/calc", "7")).subject

    names = [subject(task) for task in ("Format", "Обнови", "Исправь", "x" * 99, "x" * 98, "a/b ..c.lock")]
    assert len(set(names)) == 6
    assert all(len(name) < 60 and name.replace("-", "").isalnum() and name.isascii() for name in names)
    assert subject("Bump  it\n") == subject("bump it")


def week(action, verdicts, github, files):
    verdicts.will(files, "tests_passed")
    return action(events.schedule(github), **TASK)


def test_a_declined_bump_is_not_proposed_again_but_a_newer_one_is(action, verdicts, github):
    github.push("main", {"requirements.txt": "tinylib==1\nother==1\n"})
    week(action, verdicts, github, {"requirements.txt": "tinylib==2\nother==1\n"})
    github.pulls[0].state = "closed"
    github.git("branch", "-D", BRANCH)
    github.push("main", {"requirements.txt": "tinylib==1\nother==5\n"})
    sent = len(writes(github))
    done = week(action, verdicts, github, FIXED | {"requirements.txt": "tinylib==2\nother==5\n"})
    assert (len(writes(github)), done.exit_code) == (sent, 0)
    assert "#1 had this change and was closed" in done.summary
    week(action, verdicts, github, {"requirements.txt": "tinylib==3\nother==5\n"})
    assert [pull.state for pull in github.pulls] == ["closed", "open"]


def test_a_bump_is_closed_only_once_its_base_has_overtaken_it_and_may_come_again(action, verdicts, github):
    bump = {"requirements.txt": "tinylib==2\n"}
    week(action, verdicts, github, bump)
    (pull,) = github.pulls
    github.push("main", {"notes.txt": "Unrelated.\n"})
    week(action, verdicts, github, {})
    assert pull.state == "open"
    github.push("main", {"requirements.txt": "tinylib==3\n"})
    week(action, verdicts, github, {})
    assert pull.state == "closed"
    assert "closed this pull request" in pull.comments[-1].body
    github.push("main", {"requirements.txt": "tinylib==1\n"})
    week(action, verdicts, github, bump)
    assert github.pulls[1].state == "open"


@pytest.mark.parametrize(
    ("before", "after", "theirs", "same"),
    [
        (b"a\n", b"b\n", {"sha": "blob"}, True),
        (b"a\n", b"b\n", {}, False),
        (b"x\na\n", b"x\nb\n", {"patch": "@@ -1 +1 @@\n-z\n+b"}, True),
        (b"a\n", b"b\nc\n", {"patch": "@@ -1 +1 @@\n-a\n+b"}, False),
        (b"a\nb\n", b"b\n", {"patch": "@@ -1 +0,0 @@\n-a"}, True),
        (b"a\nb\n", b"a\n", {"patch": "@@ -1 +0,0 @@\n-a"}, False),
        (b"a\n", b"b\n", {"sha": "blob", "status": "removed"}, False),
    ],
)
def test_two_changes_are_the_same_if_they_bring_the_same_lines(before, after, theirs, same):
    change = Change("a.py", "modified", "100644", "100644", "blob", before, after)
    file = {"status": "modified", "sha": "other"} | theirs
    assert is_same_change([change], {"a.py": file}) is same
    assert not is_same_change([change], {"a.py": file, "b.py": file})
