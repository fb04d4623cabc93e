from bot.forge.client.context import Context
from bot.forge.intake.triggers import read_request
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
