"""Pull requests, reviews and review comments."""

from tests.doubles.github import shapes
from tests.doubles.github.gitdata import changed_files
from tests.doubles.github.issues import check_text
from tests.doubles.github.records import Pull
from tests.doubles.github.wire import REPO, Refusal, Reply, Route, invalid, not_found, page

NO_DRAFTS = "Draft pull requests are not supported in this repository."


def pull_numbered(github, number):
    if not isinstance(github.issues.get(number), Pull):
        raise not_found()
    return github.issues[number]


def list_pulls(github, request):
    query, owner = request.query, github.full_name.split("/")[0]
    # GitHub ignores a head filter that lacks the owner.
    head = query["head"] if ":" in query.get("head", "") else None
    found = [
        pull
        for pull in github.pulls
        if query.get("state", "open") in (pull.state, "all")
        and head in (None, f"{pull.fork or owner}:{pull.head}")
        and query.get("base", pull.base) == pull.base
    ]
    return page(github, request, found if query.get("direction") == "asc" else found[::-1], shapes.pull)


def create_pull(github, request):
    fields, owner, branches = request.body, github.full_name.split("/")[0], github.branches
    if request.token.kind == "actions" and not github.allow_pull_requests:
        raise Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.")
    check_text("PullRequest", {"title": ""} | fields)
    head, base = fields["head"].removeprefix(f"{owner}:"), fields["base"]
    for side, branch in (("head", head), ("base", base)):
        if branch not in branches:
            raise invalid("PullRequest", field=side, code="invalid")
    if any(
        (pull.state, pull.head, pull.base, pull.fork) == ("open", head, base, None) for pull in github.pulls
    ):
        raise invalid("PullRequest", f"A pull request already exists for {owner}:{head}.")
    if github.store.is_ancestor(branches[head], branches[base]):
        raise invalid("PullRequest", f"No commits between {base} and {head}")
    if fields.get("draft") and not github.allow_drafts:
        raise invalid("PullRequest", NO_DRAFTS)
    pull = github.add_pull(
        head,
        base=base,
        title=fields["title"],
        body=fields.get("body"),
        author=request.token.login,
        draft=fields.get("draft", False),
    )
    return Reply(201, shapes.full_pull(github, pull))


def pulls_of_commit(github, request, sha):
    found = [pull for pull in github.pulls if sha in (pull.merge_sha, pull.head_sha)]
    return page(github, request, found, shapes.pull)


def get_pull(github, request, number):
    return shapes.full_pull(github, pull_numbered(github, number))


def update_pull(github, request, number):
    """Like GitHub, this ignores `draft`: only GraphQL changes it."""
    pull, fields = pull_numbered(github, number), request.body
    check_text("PullRequest", fields)
    github.edit(pull, fields.get("body"), title=fields.get("title"), by=request.token.login)
    pull.state, pull.base = fields.get("state", pull.state), fields.get("base", pull.base)
    return shapes.full_pull(github, pull)


def list_reviews(github, request, number):
    return page(github, request, pull_numbered(github, number).reviews, shapes.review)


def list_review_comments(github, request, number):
    comments = [comment for thread in pull_numbered(github, number).threads for comment in thread.comments]
    return page(github, request, comments, shapes.review_comment)


def list_files(github, request, number):
    pull, branches = pull_numbered(github, number), github.sync_pulls()
    return page(
        github, request, changed_files(github, branches[pull.base], pull.head_sha), lambda _, file: file
    )


def request_reviewers(github, request, number):
    """One name that cannot be asked fails the whole request."""
    pull, owner = pull_numbered(github, number), github.full_name.split("/")[0]
    people, teams = (request.body.get(key, []) for key in ("reviewers", "team_reviewers"))
    if teams and request.token.kind == "actions":  # the job's token cannot see an organisation's teams
        raise invalid("PullRequest", "Could not resolve to a node with the global id of the team.")
    if pull.author in people:
        raise Refusal(422, "Review cannot be requested from pull request author.")
    if not (set(people) <= set(github.roles) and set(teams) <= github.teams):
        raise Refusal(422, "Reviews may only be requested from collaborators.")
    names = [*people, *(f"{owner}/{team}" for team in teams)]
    pull.reviewers += [name for name in names if name not in pull.reviewers]
    return Reply(201, shapes.pull(github, pull))


PULL = REPO + "/pulls/{pull_number}"
ROUTES = (
    Route("GET", REPO + "/pulls", "pull-requests: read", list_pulls),
    Route("POST", REPO + "/pulls", "pull-requests: write", create_pull),
    Route("GET", REPO + "/commits/{commit_sha}/pulls", "pull-requests: read", pulls_of_commit),
    Route("GET", PULL, "pull-requests: read", get_pull),
    Route("PATCH", PULL, "pull-requests: write", update_pull),
    Route("GET", PULL + "/reviews", "pull-requests: read", list_reviews),
    Route("GET", PULL + "/comments", "pull-requests: read", list_review_comments),
    Route("GET", PULL + "/files", "pull-requests: read", list_files),
    Route("POST", PULL + "/requested_reviewers", "pull-requests: write", request_reviewers),
)
