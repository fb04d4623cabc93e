import time

import pytest
import requests
import responses

from bot.forge.client.api import GitHubError, connect
from bot.forge.client.comments import Comments
from bot.forge.client.context import Context
from bot.forge.client.markers import Marker, read
from tests.doubles.github import faults

URL = "https://api.github.test:443/repos/octo/calc/issues/1"


def client(api_url, token="ghs_token", installed=True, **environ):
    context = Context(
        {"GITHUB_API_URL": api_url, **environ}, {"github-token": token}, "push", {}, "octo/calc", "7"
    )
    return connect(context, installed=installed)


@pytest.fixture
def mocked(waits):
    with responses.RequestsMock() as mock:
        yield mock, client("https://api.github.test")


@pytest.fixture(params=[True, False], ids=["pygithub", "urllib"])
def api(request, github, waits):
    return client(github.api_url, github.token, request.param)


@pytest.mark.parametrize(
    ("fault", "wait"),
    [
        ({"status": 502, "body": "<html>"}, 0.5),
        ({"status": 200, "body": "<html>"}, 0.5),
        ({"body": requests.ConnectionError("reset")}, 0.5),
        ({"status": 429, "headers": {"Retry-After": "7"}}, 7),
        ({"status": 429}, 60),
        ({"status": 403, "json": {"message": "You have exceeded a secondary rate limit."}}, 60),
    ],
)
def test_a_temporary_fault_is_retried(mocked, waits, fault, wait):
    mock, api = mocked
    mock.get(URL, **fault)
    mock.get(URL, json={"number": 1})
    assert api.get("issues/1") == {"number": 1}
    assert waits == [wait]


def test_retries_are_bounded(mocked, waits):
    mock, api = mocked
    mock.get(URL, status=503)
    with pytest.raises(GitHubError, match="answered 503"):
        api.get("issues/1")
    assert (len(mock.calls), waits) == (5, [0.5, 1, 2, 4])


def test_an_hourly_limit_is_reported_and_not_slept_through(mocked, waits):
    mock, api = mocked
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 1790)}
    mock.get(URL, status=403, headers=headers, json={"message": "API rate limit exceeded"})
    with pytest.raises(GitHubError, match="Try again in 30 min"):
        api.get("issues/1")
    assert not waits


@pytest.mark.parametrize(("status", "fix"), [(401, "expired"), (403, "permissions"), (422, "cause")])
def test_a_refusal_is_final_and_names_its_fix(mocked, status, fix):
    mock, api = mocked
    mock.patch(URL, status=status, json={"message": "No", "errors": [{"message": "because"}]})
    with pytest.raises(GitHubError, match=f"No: because.\nFix: .*{fix}"):
        api.write("PATCH", "issues/1", {})
    assert len(mock.calls) == 1


@pytest.mark.parametrize("fault", [faults.error_after_effect, faults.dropped, faults.server_error])
def test_a_failed_post_is_looked_up_before_it_is_sent_again(api, github, issue, fault):
    github.fail(fault, on="POST /comments$")
    posted = Comments(api).put(issue.number, Marker("status", "7"), "Hello")
    assert [comment.id for comment in issue.comments] == [posted["id"]]


def test_a_marker_counts_only_in_the_bots_own_comment(api, github, issue):
    marker = Marker("status", "7")
    forged = [github.add_comment(issue, f"{marker}\nMine", author) for author in ("stranger", "other[bot]")]
    echoed = github.add_comment(issue, f"Someone wrote:\n{marker}", "github-actions[bot]")
    Comments(api).put(issue.number, marker, "Hello")
    Comments(api).put(issue.number, marker, "Again")
    assert not any(comment.history for comment in (*forged, echoed))
    assert [comment.body for comment in issue.comments[3:]] == [f"{marker}\nAgain"]


@pytest.mark.parametrize("kind", ["app", "pat"])
def test_another_token_knows_its_own_comment_too(github, issue, kind):
    api = client(github.api_url, github.add_token(kind), GLOVEBOX_IS_JOB_TOKEN="false")
    for author in ("stranger", "github-actions[bot]"):
        github.add_comment(issue, f"{Marker('status', '7')}\nMine", author)
    Comments(api).put(issue.number, Marker("status", "7"), "Hello")
    Comments(api).put(issue.number, Marker("status", "7"), "Again")
    assert [len(comment.history) for comment in issue.comments] == [0, 0, 1]


def test_version_1_markers_stay_readable_and_later_ones_are_not_guessed_at():
    line = (
        '<!-- glovebox:1 {"kind": "status", "run": "7", "artifact": "9", "held": "ab", "new": 1} -->\r\nText'
    )
    assert read(line) == Marker("status", "7", artifact="9", held="ab")
    assert read(line.replace(":1", ":2")) is None
    assert read("<!-- glovebox:1 {broken} -->") is None


def test_a_download_is_bounded_and_its_redirect_gets_no_token(api, github):
    check = github.add_check(github.branches["main"], "ci", log="0123456789")
    path = f"actions/jobs/{check.id}/logs"
    assert api.download(path, 10) == b"0123456789"
    assert api.download(path, 4, tail=True) == b"6789"
    with pytest.raises(GitHubError, match="over 4 bytes"):
        api.download(path, 4)


@pytest.mark.parametrize(
    ("data", "path", "usable"),
    [
        ({"repository": {"issues": {"nodes": [None, {}]}}}, ["repository", "issues", "nodes", 0], True),
        ({"repository": {"issue": None}}, ["repository", "issue"], False),
        ({"repository": None}, ["repository", "issues", "nodes", 0], False),
        (None, None, False),
    ],
)
def test_graphql_data_is_used_if_only_an_item_of_a_list_failed(mocked, data, path, usable):
    mock, api = mocked
    errors = [{"type": "FORBIDDEN", "message": "Not for you", "path": path}]
    mock.post("https://api.github.test:443/graphql", json={"data": data, "errors": errors})
    if usable:
        assert api.query("query { a }") == data
    else:
        with pytest.raises(GitHubError, match="Not for you"):
            api.query("query { a }")
