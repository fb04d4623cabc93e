"""The GitHub double refuses what GitHub refuses, and lets the rest through."""

import base64
import contextlib
import io
import subprocess
import zipfile

import pytest
import requests
from github import Auth, Github, InputGitTreeElement

from tests.doubles.github import GitHubDouble, events, faults
from tests.support.needs import shared_data
from tests.support.repos import GIT_ENV, git, make_repo

THREADS = """query { repository(owner: "octo", name: "calc") { pullRequest(number: 1) { lastEditedAt
  reviewThreads(first: %d) { nodes { isResolved comments(first: 1) { nodes { body author { login } } } } }
} } }"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return make_repo(tmp_path_factory.mktemp("source"))


@pytest.fixture
def github(tmp_path, source, request):
    with GitHubDouble(tmp_path, source, **getattr(request, "param", {})) as double:
        yield double


def send(github, method, path, body=None, token=None):
    url = github.graphql_url if path == "graphql" else github.repo_url + path
    return requests.request(
        method, url, json=body, headers={"Authorization": f"token {token or github.token}"}
    )


def client(github):
    pauses = {"seconds_between_requests": 0, "seconds_between_writes": 0}
    return Github(auth=Auth.Token(github.token), base_url=github.api_url, retry=None, **pauses)


def tree(github, **entry):
    body = {
        "base_tree": github.git("rev-parse", "main^{tree}"),
        "tree": [{"mode": "100644", "type": "blob"} | entry],
    }
    return send(github, "POST", "/git/trees", body).status_code


@pytest.mark.parametrize("github", [{}, {"enterprise": True}], indirect=True)
def test_the_real_client_commits_and_opens_a_pull_request(github):
    repo = client(github).get_repo("octo/calc")
    parent = repo.get_git_commit(repo.get_git_ref("heads/main").object.sha)
    blob = repo.create_git_blob(base64.b64encode(b"\xff\0").decode(), "base64")
    entries = [InputGitTreeElement("a/b", "100755", "blob", sha=blob.sha)]
    entries.append(InputGitTreeElement("calc.py", "100644", "blob", sha=None))
    commit = repo.create_git_commit("Fix", repo.create_git_tree(entries, parent.tree), [parent])
    repo.create_git_ref("refs/heads/fix", commit.sha)
    pull = repo.create_pull("main", "fix", title="Fix", draft=True)
    pull.mark_ready_for_review()
    pull.edit(body="Closes #9")

    assert github.git("ls-tree", "-r", "--format=%(objectmode) %(path)", "refs/pull/1/head").split("\n") == [
        "100755 a/b",
        "100644 test_calc.py",
    ]
    assert commit.sha in github.signed
    assert [(pull.body, pull.draft) for pull in repo.get_pulls(head="octo:fix")] == [("Closes #9", False)]
    assert repo.compare("main", "fix").status == "ahead"


def test_a_commit_with_an_author_is_not_signed(github):
    body = {
        "message": "x",
        "tree": github.git("rev-parse", "main^{tree}"),
        "author": {"name": "a", "email": "a@b"},
    }
    assert not send(github, "POST", "/git/commits", body).json()["verification"]["verified"]


def test_comments_come_in_pages(github):
    issue = github.add_issue(labels=["bug"])
    for number in range(65):
        github.add_comment(issue, str(number), author=None if number == 64 else "someone")
    seen = client(github).get_repo("octo/calc").get_issues(labels=["bug"])[0]
    assert [comment.body for comment in seen.get_comments()] == [str(number) for number in range(65)]
    assert [(event.event, event.actor.login) for event in seen.get_events()] == [("labeled", "maintainer")]
    assert sum(request.path.endswith("/comments") for request in github.requests) == 3


def test_a_comment_needs_a_live_token_with_the_scope_an_unlocked_issue_and_a_body_that_fits(github):
    def status(number=1, body="x", token=None):
        return send(github, "POST", f"/issues/{number}/comments", {"body": body}, token).status_code

    issue, pull = github.add_issue(), github.add_pull("topic", {"a": "b"})
    issues_only = github.add_token(scopes={"issues": "write"})
    assert (status(token="wrong"), status(token=github.add_token(expired=True))) == (401, 401)
    assert (status(token=issues_only), status(pull.number, token=issues_only)) == (201, 403)
    assert (status(body="x" * 65_536), status(body="x" * 65_537), status(body=" ")) == (201, 422, 422)
    issue.locked = True
    assert status() == 403
    assert len(issue.comments) == 2


def test_only_a_personal_token_has_a_user(github):
    def status(token):
        return requests.get(f"{github.api_url}/user", headers={"Authorization": f"token {token}"}).status_code

    assert (status(github.token), status(github.add_token("pat"))) == (403, 200)


def test_roles_fold_into_permissions(github):
    github.roles |= {"keeper": "maintain", "sorter": "triage"}
    repo = client(github).get_repo("octo/calc")
    assert [repo.get_collaborator_permission(name) for name in ("keeper", "sorter", "x")] == [
        "write",
        "read",
        "none",
    ]


def test_a_tree_may_not_touch_workflows_or_delete_what_is_absent(github):
    assert tree(github, path=".github/workflows/ci.yml", content="x") == 403
    assert tree(github, path="absent", sha=None) == 422
    assert tree(github, path="../up", content="x") == 422
    assert tree(github, path=".github/notes.md", content="x") == 201


def test_a_ref_must_be_new_well_named_unprotected_and_move_forward(github):
    start, ahead = github.branches["main"], github.push("agent", {"a": "b"})
    github.protected.add("release/*")

    def create(name):
        return send(github, "POST", "/git/refs", {"ref": f"refs/heads/{name}", "sha": start}).status_code

    assert [create(name) for name in ("agent", "agent/x", "a..b", "release/1", "ok")] == [
        422,
        422,
        422,
        422,
        201,
    ]
    assert send(github, "PATCH", "/git/refs/heads/agent", {"sha": start}).status_code == 422
    assert send(github, "PATCH", "/git/refs/heads/ok", {"sha": ahead}).status_code == 200
    assert github.branches == {"main": start, "agent": ahead, "ok": ahead}


def test_a_pull_request_needs_commits_and_the_repository_s_consent_and_opens_once(github):
    def status(head="fix", **more):
        return send(github, "POST", "/pulls", {"title": "t", "head": head, "base": "main"} | more).status_code

    github.push("fix", {"a": "b"})
    github.allow_pull_requests = github.allow_drafts = False
    assert status() == 403
    github.allow_pull_requests = True
    assert [status(draft=True), status("main"), status("absent"), status(), status()] == [
        422,
        422,
        422,
        201,
        422,
    ]


def test_git_fetches_a_fork_s_head_with_a_token_and_not_without(github, tmp_path):
    pull = github.add_pull("main", {"new": "x"}, fork="stranger")
    clone = github.checkout(tmp_path / "clone")
    fetch = ["fetch", "--quiet", "origin", "refs/pull/1/head"]
    env = GIT_ENV | {"GIT_TERMINAL_PROMPT": "0"}
    assert subprocess.run(["git", *fetch], cwd=clone, env=env, capture_output=True).returncode
    basic = base64.b64encode(f"x-access-token:{github.token}".encode()).decode()
    git(clone, "-c", f"http.extraheader=Authorization: basic {basic}", *fetch)
    assert git(clone, "rev-parse", "FETCH_HEAD") == pull.head_sha not in github.branches.values()
    assert send(github, "GET", "/pulls/1").json()["head"]["repo"]["full_name"] == "stranger/calc"


def test_review_threads_are_served_by_graphql_within_its_limits(github):
    pull = github.add_pull("topic", {"a": "b"})
    github.add_thread(pull, "a", 1, "Why?", author="linter[bot]")
    github.add_review(pull, None)
    found = send(github, "POST", "graphql", {"query": THREADS % 100}).json()["data"]["repository"][
        "pullRequest"
    ]
    assert found["reviewThreads"]["nodes"][0]["comments"]["nodes"] == [
        {"body": "Why?", "author": {"login": "linter"}}
    ]
    assert send(github, "POST", "graphql", {"query": THREADS % 101}).json()["errors"]
    assert [review["body"] for review in send(github, "GET", "/pulls/1/reviews").json()] == [""]


def test_logs_and_artifacts_redirect_to_a_host_that_takes_no_token(github, source):
    head = github.branches["main"]
    check = github.add_check(head, "test", log="FAILED")
    artifact = github.add_artifact(check.run, source, "bundle")
    assert (
        send(github, "POST", f"/statuses/{head}", {"state": "failure", "context": "lint"}).status_code == 201
    )
    assert send(github, "GET", "/commits/main/status").json()["state"] == "failure"
    for path in (
        f"/commits/{head}/check-runs",
        f"/actions/runs/{check.run.id}/jobs",
        "/actions/artifacts",
    ):
        assert send(github, "GET", path).json()["total_count"] == 1
    log = send(github, "GET", f"/actions/jobs/{check.id}/logs")
    assert (log.history[0].status_code, log.text) == (302, "FAILED")
    assert requests.get(log.url, headers={"Authorization": f"token {github.token}"}).status_code == 401
    download = f"/actions/artifacts/{artifact.id}/zip"
    assert "calc.py" in zipfile.ZipFile(io.BytesIO(send(github, "GET", download).content)).namelist()
    artifact.expired = True
    assert send(github, "GET", download).status_code == 410


@pytest.mark.parametrize(
    ("fault", "status", "comments"),
    [
        (faults.server_error, 502, 2),
        (faults.rate_limit, 403, 2),
        (faults.secondary_limit, 429, 2),
        (faults.error_after_effect, 502, 3),
        (faults.dropped, None, 3),
    ],
)
def test_a_fault_strikes_the_chosen_request_only(github, fault, status, comments):
    issue = github.add_issue()
    github.fail(fault, on="POST /comments$", nth=2)
    for _ in range(3):
        with contextlib.suppress(requests.ConnectionError):
            send(github, "POST", "/issues/1/comments", {"body": "x"})
    assert [request.status for request in github.requests] == [201, status, 201]
    assert len(issue.comments) == comments


def test_the_hourly_limit_runs_out(github):
    github.rate_remaining = 1
    assert [send(github, "GET", "").status_code for _ in range(2)] == [200, 403]


def test_an_unchanged_reply_is_free(github):
    headers = {"Authorization": f"token {github.token}"}
    headers["If-None-Match"] = send(github, "GET", "/issues").headers["ETag"]
    assert requests.get(f"{github.repo_url}/issues", headers=headers).status_code == 304
    assert github.rate_remaining == 999
    github.add_issue()
    assert requests.get(f"{github.repo_url}/issues", headers=headers).status_code == 200


def test_a_request_that_the_description_does_not_allow_is_a_violation(github):
    shared_data("github/rest-subset.json")
    github.add_issue()
    assert send(github, "POST", "/issues/1/comments", {"body": 7, "text": "x"}).status_code == 422
    assert len(github.violations) == 2
    github.violations.clear()


def test_a_real_payload_leads_to_the_double(github):
    event = events.adopt(github, shared_data("github/events/issue_comment.created.1.json"), "/agent fix")
    reply = requests.get(event.payload["comment"]["url"], headers={"Authorization": f"token {github.token}"})
    assert (event.name, reply.json()["body"]) == ("issue_comment", "/agent fix")
