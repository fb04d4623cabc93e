import ast
import json
import subprocess
import sys

import pytest
import yaml

import entrypoint
from bot.forge.intake.commands import USAGE
from tests.doubles.github import events, faults
from tests.support.action import read_outputs
from tests.support.needs import ROOT, shared_data
from tests.support.runs import base_environ


@pytest.fixture
def gate(github, tmp_path, waits):
    """Run a step with only the permissions that the shipped workflow gives the gate's job."""
    jobs = yaml.safe_load((ROOT / "workflows" / "agent.yml").read_text())["jobs"]
    token = github.add_token(scopes=jobs["gate"]["permissions"])

    def step(event, *, run=None, exit_code=0, name="gate", **inputs):
        environ = github.environ(event, tmp_path / "job", run)
        environ["GLOVEBOX_INPUTS"] = json.dumps({"github-token": token, **inputs})
        assert entrypoint.main([name], environ) == exit_code
        return read_outputs(environ["GITHUB_OUTPUT"]).get("run") == "true"

    return step


def writes(github):
    return [request for request in github.requests if request.method != "GET"]


@pytest.mark.parametrize(
    ("login", "role", "association", "admitted"),
    [
        ("private-member", "write", "CONTRIBUTOR", True),
        ("keeper", "maintain", "NONE", True),
        ("reader", "read", "MEMBER", False),
        ("sorter", "triage", "COLLABORATOR", False),
        ("stranger", None, "OWNER", False),
        ("other-app[bot]", None, "NONE", False),
        ("trusted-app[bot]", "write", "NONE", True),
    ],
)
def test_only_the_permission_api_decides(gate, github, issue, login, role, association, admitted):
    github.roles |= {login: role} if role else {}
    github.associations[login] = association
    assert gate(events.command(github, issue, "/agent fix", login)) is admitted
    assert len(writes(github)) == admitted
    assert issue.comments[0].reactions == [("github-actions[bot]", "eyes")] * admitted


def test_the_run_step_asks_again_and_starts_nothing_for_a_stranger(gate, github, issue, tmp_path):
    gate(events.command(github, issue, "/agent fix", "stranger"), name="run")
    assert not writes(github)
    assert not list(tmp_path.rglob("audit.jsonl"))


def test_a_permission_that_cannot_be_learnt_admits_nobody(gate, github, issue, capsys):
    github.fail(faults.server_error, times=99)
    assert not gate(events.command(github, issue), exit_code=3)
    assert "::error title=Glovebox::GitHub answered 502" in capsys.readouterr().out


def test_an_event_without_a_command_sends_no_request(gate, github, issue):
    old = github.add_comment(issue, "/agent fix")
    own = '<!-- glovebox:1 {"kind": "status", "run": "1"} -->\n/agent fix'
    for event in (
        events.command(github, issue, "> /agent fix"),
        events.comment(github, issue, old, action="edited"),
        events.comment(github, issue, old, action="deleted"),
        events.command(github, issue, own),  # as posted with a person's token
        events.issue(github, issue, "labeled", label="bug"),
        events.issue(github, github.add_issue(body=None, author="maintainer")),
    ):
        assert not gate(event)
    assert not github.requests


def test_a_deleted_author_is_nobody(gate, github, issue):
    event = events.command(github, issue)
    event.payload["comment"]["user"] = None
    assert not gate(event)


@pytest.mark.parametrize("body", ["/agent fxi", "/agent help", "/agent"])
def test_a_maintainer_gets_one_reply_with_the_commands_even_in_a_re_run(gate, github, issue, body):
    event, run = events.command(github, issue, body), github.add_run()
    assert not gate(event, run=run)
    assert not gate(event, run=run)
    _, reply = issue.comments
    assert all(f"`/agent {name}" in reply.body for name in USAGE)


def test_a_stranger_gets_no_reply(gate, github, issue):
    assert not gate(events.command(github, issue, "/agent help", "stranger"))
    assert not writes(github)


def test_stop_is_acknowledged_and_takes_no_place_in_the_queue(gate, github, issue):
    assert not gate(events.command(github, issue, "/agent stop"))
    assert issue.comments[0].reactions == [("github-actions[bot]", "+1")]


def test_a_label_counts_with_the_labellers_permission(gate, github):
    strangers, own = github.add_issue(author="stranger"), github.add_issue(author="maintainer")
    assert gate(events.issue(github, strangers, "labeled", label="Agent", sender="maintainer"))
    assert not gate(events.issue(github, own, "labeled", label="agent", sender="stranger"))


def test_a_new_issues_body_counts_with_its_authors_permission(gate, github):
    body = "add() subtracts.\n\n/agent fix"
    assert not gate(events.issue(github, github.add_issue(body=body, author="stranger")))
    event = events.issue(github, github.add_issue(body=body, author="maintainer"))
    assert gate(event)
    event.payload["changes"] = {"old_issue": {}}  # transferred from where a stranger could edit it
    assert not gate(event)


def test_a_templates_label_is_its_authors_and_does_not_repeat_their_command(gate, github):
    def runs(author, body):
        issue = github.add_issue(body=body, author=author)
        github.add_label(issue, "agent", by=author)
        labelled = events.issue(github, issue, "labeled", label="agent", sender=author)
        return [gate(events.issue(github, issue)), gate(labelled)]

    assert runs("stranger", "/agent fix") == [False, False]
    assert runs("maintainer", "It subtracts.") == [False, True]
    assert runs("maintainer", "/agent fix") == [True, False]
    old = github.add_issue(body="/agent fix", author="maintainer")
    old.created_at = "2020-01-01T00:00:00Z"
    assert gate(events.issue(github, old, "labeled", label="agent"))


def test_the_prefix_and_the_label_are_settings(gate, github, issue):
    assert gate(events.command(github, issue, "@box fix"), prefix="@box\n")
    assert not gate(events.command(github, issue, "/agent fix"), prefix="@box")
    assert gate(events.issue(github, issue, "labeled", label="good for bots"), label="good for bots")


@pytest.mark.parametrize("inputs", [{}, {"issue": "seven"}])
def test_a_schedule_with_nothing_to_do_is_told_what_to_add(gate, github, capsys, inputs):
    assert not gate(events.schedule(github), exit_code=2, **inputs)
    assert "%0AFix: " in capsys.readouterr().out


@pytest.mark.parametrize("token", ["", "ghs_first\nsecond"])
def test_a_token_that_cannot_be_sent_is_named_and_not_quoted(gate, github, issue, capsys, token):
    assert not gate(events.command(github, issue), exit_code=2, **{"github-token": token})
    printed = capsys.readouterr().out
    assert "`github-token`" in printed
    assert "ghs_first" not in printed


def test_outside_a_workflow_there_is_a_message(capsys):
    assert entrypoint.main(["gate"], {}) == 2
    assert "glovebox fix" in capsys.readouterr().out


def test_every_published_payload_gives_a_job_or_a_quiet_exit(gate, github):
    jobs = set()
    for path in sorted(shared_data("github/events").glob("*.json")):
        event = events.adopt(github, path)
        if gate(event, task="Tidy up."):
            jobs.add((event.name, "as it is"))
        if gate(event, task="Tidy up.", label="bug"):
            jobs.add((event.name, event.payload.get("action")))
        for post in filter(None, map(event.payload.get, ("issue", "comment", "review"))):
            post["body"] = "/agent fix"
        if gate(event, task="Tidy up."):
            jobs.add((event.name, event.payload.get("action")))
    assert jobs == {
        ("workflow_dispatch", "as it is"),
        ("workflow_dispatch", None),
        ("issue_comment", "created"),
        ("issues", "opened"),
        ("issues", "labeled"),
    }
    assert all(request.path.endswith("/reactions") for request in writes(github))


def test_an_older_system_python_hands_over_to_a_newer_one(github, issue, tmp_path):
    environ = github.environ(events.command(github, issue), tmp_path) | base_environ()
    environ["GLOVEBOX_INPUTS"] = json.dumps({"github-token": github.token})
    # As on Python 3.9, none of Glovebox's own modules can be imported.
    old = "import runpy, sys; sys.version_info = (3, 9); sys.modules['bot'] = None; sys.argv.pop(0); "
    old += "runpy.run_path(sys.argv[0], run_name='__main__')"
    subprocess.run([sys.executable, "-I", "-c", old, ROOT / "entrypoint.py", "gate"], env=environ, check=True)
    assert read_outputs(environ["GITHUB_OUTPUT"])["run"] == "true"


def test_the_gate_and_the_report_need_only_the_standard_library_of_python_3_10(github, issue, tmp_path):
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot/__init__.py").write_text("raise SystemExit('the workspace was imported')")
    environ = github.environ(events.command(github, issue), tmp_path / "job")
    environ |= {
        "GLOVEBOX_INPUTS": json.dumps({"github-token": github.token}),
        "GLOVEBOX_FOLDER": str(tmp_path),
    }
    imported = set()
    for step in ("gate", "report"):
        command = [sys.executable, "-I", "-S", "-X", "importtime", ROOT / "entrypoint.py", step]
        done = subprocess.run(command, env=environ, cwd=tmp_path, capture_output=True, text=True, check=True)
        imported |= {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "ended before it could report" in issue.comments[-1].body
    own = [
        ROOT / f"{name.replace('.', '/')}.py" for name in imported if name.startswith(("bot.", "sandbox."))
    ]
    for path in filter(lambda path: path.exists(), own):
        tree = ast.parse(path.read_text(), feature_version=(3, 10))
        names = {
            alias.name for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) for alias in node.names
        }
        assert names.isdisjoint({"Self", "StrEnum", "UTC", "Never", "assert_never"}), path
