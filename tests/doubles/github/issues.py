"""The repository, permissions, issues, comments, labels and reactions."""

from tests.doubles.github import shapes
from tests.doubles.github.records import Pull
from tests.doubles.github.wire import REPO, Refusal, Reply, Route, find, invalid, not_found, page, require

MAX_BODY = 65_536
MAX_TITLE = 256
MAX_LABEL = 50
PERMISSIONS = {"admin": "admin", "maintain": "write", "write": "write", "triage": "read", "read": "read"}
REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")


def check_text(resource, fields):
    if len(fields.get("body") or "") > MAX_BODY:
        raise invalid(resource, f"Body is too long (maximum is {MAX_BODY} characters)", field="body")
    if len(fields.get("title") or "") > MAX_TITLE:
        raise invalid(resource, f"title is too long (maximum is {MAX_TITLE} characters)", field="title")
    if "title" in fields and not fields["title"].strip():
        raise invalid(resource, field="title", code="missing_field")


def check_comment(fields):
    check_text("IssueComment", fields)
    if not (fields.get("body") or "").strip():
        raise invalid("IssueComment", "Body cannot be blank", field="body")


def reach(github, request, number):
    """The issue, if the token may do this to it. A pull request's conversation needs the other scope."""
    if number not in github.issues:
        raise not_found()
    issue = github.issues[number]
    scope = "pull-requests" if isinstance(issue, Pull) else "issues"
    require(request.token, f"{scope}: {'read' if request.method == 'GET' else 'write'}")
    return issue


def reach_comment(github, request, comment_id):
    comment = find([comment for issue in github.issues.values() for comment in issue.comments], comment_id)
    reach(github, request, comment.issue.number)
    return comment


def get_user(github, request):
    if request.token.kind != "pat":
        raise Refusal(403, "Resource not accessible by integration")
    return shapes.user(github, request.token.login)


def get_permission(github, request, username):
    if username.endswith("[bot]") and username not in github.roles:
        raise Refusal(404, f"{username} is not a user")
    role = github.roles.get(username, "none" if github.private else "read")
    return {
        "permission": PERMISSIONS.get(role, "none"),
        "role_name": role,
        "user": shapes.user(github, username),
    }


def list_issues(github, request):
    query = request.query
    labels = {name.casefold() for name in query.get("labels", "").split(",") if name}
    found = [
        issue
        for issue in github.issues.values()
        if query.get("state", "open") in (issue.state, "all")
        and labels <= set(map(str.casefold, issue.labels))
    ]
    order = "updated_at" if query.get("sort") == "updated" else "created_at"
    found.sort(key=lambda issue: getattr(issue, order), reverse=query.get("direction") != "asc")
    return page(github, request, found, shapes.issue)


def create_issue(github, request):
    check_text("Issue", request.body)
    issue = github.add_issue(request.body["title"], request.body.get("body"), request.token.login)
    return Reply(201, shapes.issue(github, issue))


def update_issue(github, request, number):
    issue = reach(github, request, number)
    issue.state = request.body["state"]
    return shapes.issue(github, issue)


def list_comments(github, request, number):
    comments = reach(github, request, number).comments
    since = request.query.get("since", "")[:19]
    return page(github, request, [one for one in comments if one.updated_at >= since], shapes.comment)


def create_comment(github, request, number):
    issue = reach(github, request, number)
    if issue.locked:
        raise Refusal(403, "Unable to create comment because issue is locked.")
    check_comment(request.body)
    return Reply(
        201, shapes.comment(github, github.add_comment(issue, request.body["body"], request.token.login))
    )


def update_comment(github, request, comment_id):
    comment = reach_comment(github, request, comment_id)
    check_comment(request.body)
    github.edit(comment, request.body["body"], by=request.token.login)
    return shapes.comment(github, comment)


def delete_comment(github, request, comment_id):
    comment = reach_comment(github, request, comment_id)
    comment.issue.comments.remove(comment)
    return Reply(204)


def add_labels(github, request, number):
    """Like GitHub, this makes a label that does not exist."""
    issue = reach(github, request, number)
    if any(len(name) > MAX_LABEL for name in request.body["labels"]):
        raise invalid("Label", field="name", code="invalid")
    for name in request.body["labels"]:
        github.add_label(issue, name, by=request.token.login)
    return [shapes.label(github, name) for name in issue.labels]


def remove_label(github, request, number, name):
    issue = reach(github, request, number)
    if name not in issue.labels:
        raise Refusal(404, "Label does not exist")
    github.remove_label(issue, name, by=request.token.login)
    return [shapes.label(github, name) for name in issue.labels]


def react(github, request, post):
    if getattr(post, "issue", post).locked:
        raise Refusal(403, "Unable to create reaction because issue is locked.")
    if request.body.get("content") not in REACTIONS:
        raise invalid("Reaction", field="content", code="invalid")
    reaction = (request.token.login, request.body["content"])
    new = reaction not in post.reactions
    if new:
        post.reactions.append(reaction)
    return Reply(201 if new else 200, _reaction(github, reaction))


def _reaction(github, reaction):
    login, content = reaction
    return {"id": REACTIONS.index(content) + 1, "user": shapes.user(github, login), "content": content}


def get_rate_limit(github, request):
    rate = github.rate()
    return {"resources": {"core": rate, "search": rate, "graphql": rate}, "rate": rate}


def get_issue(github, request, number):
    return shapes.issue(github, reach(github, request, number))


def get_comment(github, request, comment_id):
    return shapes.comment(github, reach_comment(github, request, comment_id))


def list_events(github, request, number):
    return page(github, request, reach(github, request, number).events, shapes.issue_event)


def react_to_issue(github, request, number):
    return react(github, request, reach(github, request, number))


def react_to_comment(github, request, comment_id):
    return react(github, request, reach_comment(github, request, comment_id))


ISSUE = REPO + "/issues/{issue_number}"
COMMENT = REPO + "/issues/comments/{comment_id}"
ROUTES = (
    Route("GET", "/user", None, get_user),
    Route("GET", "/rate_limit", None, get_rate_limit),
    Route("GET", REPO, None, lambda github, request: shapes.full_repository(github)),
    Route("GET", REPO + "/collaborators/{username}/permission", None, get_permission),
    Route("GET", REPO + "/issues", "issues: read", list_issues),
    Route("POST", REPO + "/issues", "issues: write", create_issue),
    Route("PATCH", ISSUE, None, update_issue),
    Route("GET", COMMENT, None, get_comment),
    Route("PATCH", COMMENT, None, update_comment),
    Route("DELETE", COMMENT, None, delete_comment),
    Route("POST", COMMENT + "/reactions", None, react_to_comment),
    Route("GET", ISSUE, None, get_issue),
    Route("GET", ISSUE + "/comments", None, list_comments),
    Route("POST", ISSUE + "/comments", None, create_comment),
    Route("GET", ISSUE + "/events", None, list_events),
    Route("POST", ISSUE + "/labels", None, add_labels),
    Route("DELETE", ISSUE + "/labels/{name}", None, remove_label),
    Route("POST", ISSUE + "/reactions", None, react_to_issue),
)
