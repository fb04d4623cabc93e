"""What the client says of each kind of refusal that GitHub is known to give."""

import pytest

from bot.forge.client.api import GitHubError
from tests.doubles.github.wire import Reply
from tests.forge.client.test_api import client


@pytest.mark.parametrize("installed", [True, False], ids=["pygithub", "urllib"])
@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (307, b'{"message": "Moved Permanently"}', "was renamed"),
        (400, b'{"error": "Bad Request"}', "Bad Request"),
        (403, b'{"message": "Resource not accessible by integration"}', "lacks a permission"),
        (403, b'{"message": "Repository was archived so is read-only."}', "names another cause"),
        (404, b'{"message": "Branch not found"}', "It was deleted"),
        (
            422,
            b'{"message": "Validation Failed", "errors": [{"field": "base", "code": "invalid"}]}',
            "base invalid",
        ),
    ],
)
def test_a_write_that_was_not_made_is_an_error_with_its_cause(github, installed, status, body, said):
    github.fail(lambda work: Reply(status, body, {"Content-Type": "application/json"}), on="POST /issues")
    with pytest.raises(GitHubError, match=said):
        client(github.api_url, github.token, installed).write("POST", "issues/1/comments", {"body": "Text"})
