"""`make smoke-live`, against the doubles. A comment that it posts starts the three jobs."""

import pytest

from bot.demo.script import replies
from smoke.__main__ import main
from smoke.scratch import MARK
from tests.doubles.github import events
from tests.doubles.github.double import SCOPES, GitHubDouble
from tests.doubles.model import call, say, together
from tests.support.action import ThreeJobs
from tests.support.repos import make_repo, write
from tests.support.runs import SANDBOX, base_environ

ANOTHER_TEST = """
    def test_three_parts(self):
        self.assertEqual(parse("2h5m3s"), 7503)
"""


@pytest.fixture
def github(tmp_path):
    with GitHubDouble(tmp_path, make_repo(tmp_path / "source", {MARK: ""})) as double:
        yield double


@pytest.fixture
def smoke(github, tmp_path, monkeypatch):
    def run(runner=lambda thread: None, minutes=5):
        """`runner` gets each thread whose last comment is a command, while the script waits."""

        def meanwhile(seconds):
            for thread in list(github.issues.values()):
                if thread.comments and thread.comments[-1].body.startswith("/agent"):
                    runner(thread)

        monkeypatch.setattr("smoke.flow.sleep", meanwhile)
        write(tmp_path, {"config/glovebox/config.toml": f'sandbox = "{SANDBOX}"'})
        environ = base_environ() | {
            "GITHUB_TOKEN": github.add_token("pat", SCOPES | {"workflows": "write"}),
            "GITHUB_SERVER_URL": github.url,
            "GITHUB_API_URL": github.api_url,
            "XDG_CONFIG_HOME": str(tmp_path / "config"),
        }
        return main([github.full_name, "octo/glovebox@v1", f"--minutes={minutes}"], environ)

    return run


def assert_cleaned_up(github):
    assert {thread.state for thread in github.issues.values()} == {"closed"}
    assert (list(github.branches), github.git("ls-tree", "--name-only", "main")) == (["main"], MARK)


def scripted(blocks):
    return together(
        *(say(each["text"]) if "text" in each else call(each["name"], **each["input"]) for each in blocks)
    )


@pytest.mark.slow
def test_the_whole_flow_differs_in_nothing_and_is_cleaned_up(smoke, github, model, tmp_path, capsys):
    more = call("run_bash", command=f"cat >> test_durations.py <<'END'{ANOTHER_TEST}END")
    model.play(*map(scripted, replies()), more, say("Added."))
    jobs = ThreeJobs(github, tmp_path, model.environ)
    status = smoke(lambda thread: jobs(events.comment(github, thread, thread.comments[-1])))
    printed = capsys.readouterr().out
    assert (status, printed.count("\nsame: ")) == (0, 18), printed
    assert_cleaned_up(github)


def test_a_difference_is_printed(smoke, github, capsys):
    report = '<!-- glovebox:1 {"kind": "report", "run": "1", "outcome": "error"} -->'
    assert smoke(lambda thread: github.add_comment(thread, report, "github-actions[bot]")) == 1
    assert "DIFFERS: The outcome: error; with the doubles: proven" in capsys.readouterr().out
    assert_cleaned_up(github)


def test_a_run_that_never_answers_is_cleaned_up_too(smoke, github, capsys):
    assert (smoke(minutes=0), "No report came" in capsys.readouterr().err) == (3, True)
    assert_cleaned_up(github)


def test_a_repository_that_is_not_marked_is_not_touched(smoke, github, capsys):
    head = github.push("main", {MARK: None, "work.py": ""})
    assert (smoke(), MARK in capsys.readouterr().err) == (2, True)
    assert (github.branches, github.issues) == ({"main": head}, {})
