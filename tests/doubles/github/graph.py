"""GraphQL: real queries, run against schema.graphql. As on GitHub, errors come with status 200."""

import re
from functools import cache
from pathlib import Path

from graphql import GraphQLError, build_schema, graphql_sync

from tests.doubles.github import shapes
from tests.doubles.github.pulls import NO_DRAFTS
from tests.doubles.github.records import Issue, Pull
from tests.doubles.github.wire import Refusal, Route, require

EVENT_TYPES = {"labeled": "LabeledEvent", "unlabeled": "UnlabeledEvent", "renamed": "RenamedTitleEvent"}
ITEM_TYPES = {"labeled": "LABELED_EVENT", "unlabeled": "UNLABELED_EVENT", "renamed": "RENAMED_TITLE_EVENT"}
CLOSING = r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#{}\b"


@cache
def schema():
    return build_schema(Path(__file__).with_name("schema.graphql").read_text())


def failure(kind, message):
    return GraphQLError(message, extensions={"type": kind})


def connection(items, shape, first=None, last=None, after=None):
    if first is None and last is None:
        raise failure("MISSING_PAGINATION_BOUNDARIES", "You must provide a `first` or `last` value.")
    if (first or last) > 100:
        raise failure("EXCESSIVE_PAGINATION", "Requesting more than 100 records exceeds the limit.")
    start = int(after or 0) if first else max(0, len(items) - last)
    end = start + (first or last)
    info = {"hasNextPage": end < len(items), "hasPreviousPage": start > 0, "endCursor": str(end)}
    return {
        "nodes": [_node(shape, item) for item in items[start:end]],
        "totalCount": len(items),
        "pageInfo": info,
    }


def _node(shape, item):
    """As on GitHub, an item that fails is null in its list, and the rest of the reply stands."""
    try:
        return shape(item)
    except GraphQLError as error:
        if error.extensions["type"] != "SERVICE_UNAVAILABLE":
            raise
        return error


def paged(items, shape):
    return lambda info, **window: connection(items, shape, **window)


def actor(login):
    """GraphQL, unlike REST, gives a bot's login without its suffix."""
    return login and {
        "__typename": "Bot" if login.endswith("[bot]") else "User",
        "login": login.removesuffix("[bot]"),
    }


def state(issue):
    return "MERGED" if getattr(issue, "merge_sha", None) else issue.state.upper()


def timeline_item(event):
    before, after = event.rename or (None, None)
    shape = {
        "__typename": EVENT_TYPES[event.event],
        "actor": actor(event.actor),
        "createdAt": event.created_at,
    }
    return shape | {"label": {"name": event.label}, "previousTitle": before, "currentTitle": after}


class Graph:
    """The root object for one request."""

    def __init__(self, github, token):
        self.github, self.token = github, token

    def require(self, scope):
        try:
            require(self.token, scope)
        except Refusal as refusal:
            raise failure("FORBIDDEN", str(refusal)) from None

    def post(self, typename, record, url):
        if record in self.github.unreadable:
            raise failure("SERVICE_UNAVAILABLE", "Something went wrong while executing your query.")
        return {
            "__typename": typename,
            "id": shapes.node_id(record),
            "databaseId": record.id,
            "url": url,
            "author": actor(record.author),
            "editor": actor(record.editor),
            "authorAssociation": shapes.association(self.github, record.author),
            "body": record.body or "",
            "createdAt": record.created_at,
            "publishedAt": record.published_at or record.created_at,
            "updatedAt": record.updated_at,
            "lastEditedAt": record.edited_at,
            "isMinimized": bool(record.minimized),
        }

    def comment(self, record):
        return self.post("IssueComment", record, shapes.comment(self.github, record)["html_url"])

    def review(self, record):
        shape = self.post("PullRequestReview", record, shapes.review(self.github, record)["html_url"])
        return shape | {"state": record.state}

    def thread(self, record):
        place = {"path": record.path, "line": None if record.outdated else record.line}

        def comment(one):
            url = f"{shapes.html_url(self.github, one.issue)}#discussion_r{one.id}"
            return (
                self.post("PullRequestReviewComment", one, url)
                | place
                | {"diffHunk": f"@@ -{record.line or 1} +{record.line or 1} @@"}
            )

        return place | {
            "__typename": "PullRequestReviewThread",
            "id": shapes.node_id(record),
            "isResolved": record.resolved,
            "isOutdated": record.outdated,
            "originalLine": record.line,
            "comments": paged(record.comments, comment),
        }

    def issue(self, record):
        is_pull = isinstance(record, Pull)
        self.require("pull-requests: read" if is_pull else "issues: read")
        shape = self.post(
            "PullRequest" if is_pull else "Issue", record, shapes.html_url(self.github, record)
        ) | {
            "number": record.number,
            "title": record.title,
            "locked": record.locked,
            "state": state(record),
            "labels": paged(record.labels, lambda name: {"name": name}),
            "comments": paged(record.comments, self.comment),
        }
        return shape | (self.pull_fields(record) if is_pull else self.issue_fields(record))

    def pull_fields(self, record):
        self.github.sync_pulls()
        return {
            "isDraft": record.draft,
            "isCrossRepository": bool(record.fork),
            "headRefName": record.head,
            "headRefOid": record.head_sha,
            "baseRefName": record.base,
            "reviews": paged(record.reviews, self.review),
            "reviewThreads": paged(record.threads, self.thread),
        }

    def issue_fields(self, record):
        def timeline(info, itemTypes=None, **window):
            events = [one for one in record.events if not itemTypes or ITEM_TYPES[one.event] in itemTypes]
            return connection(events, timeline_item, **window)

        def closers(info, includeClosedPrs, **window):
            pulls = [
                pull
                for pull in self.github.pulls
                if re.search(CLOSING.format(record.number), pull.body or "")
                and pull.base == self.github.default_branch
                and (includeClosedPrs or state(pull) != "CLOSED")
            ]
            return connection(pulls, self.issue, **window)

        return {"timelineItems": timeline, "closedByPullRequestsReferences": closers}

    def numbered(self, *kinds):
        def resolve(info, number):
            if type(record := self.github.issues.get(number)) not in kinds:
                raise failure(
                    "NOT_FOUND", f"Could not resolve to an issue or pull request with the number of {number}."
                )
            return self.issue(record)

        return resolve

    def issues(self, info, labels=None, states=None, orderBy=None, **window):
        found = [
            issue
            for issue in self.github.issues.values()
            if type(issue) is Issue
            and (not states or state(issue) in states)
            and (not labels or set(map(str.casefold, labels)) & set(map(str.casefold, issue.labels)))
        ]
        if orderBy:
            found.sort(
                key=lambda issue: getattr(issue, orderBy["field"].lower()),
                reverse=orderBy["direction"] == "DESC",
            )
        return connection(found, self.issue, **window)

    def repository(self, info, owner, name):
        if f"{owner}/{name}".casefold() != self.github.full_name.casefold():
            raise failure("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")
        return {
            "issue": self.numbered(Issue),
            "pullRequest": self.numbered(Pull),
            "issueOrPullRequest": self.numbered(Issue, Pull),
            "issues": self.issues,
        }

    def set_draft(self, node_id, draft):
        self.require("pull-requests: write")
        self.require("contents: write")
        for pull in self.github.pulls:
            if shapes.node_id(pull) == node_id:
                pull.draft = draft
                return {"pullRequest": self.issue(pull)}
        raise failure("NOT_FOUND", f"Could not resolve to a node with the global id of '{node_id}'")

    def markPullRequestReadyForReview(self, info, input):
        return self.set_draft(input["pullRequestId"], draft=False)

    def convertPullRequestToDraft(self, info, input):
        if not self.github.allow_drafts:
            raise failure("UNPROCESSABLE", NO_DRAFTS)
        return self.set_draft(input["pullRequestId"], draft=True)


def execute(github, request):
    query, variables = request.body["query"], request.body.get("variables")
    result = graphql_sync(schema(), query, Graph(github, request.token), variable_values=variables)
    errors = [
        {"message": error.message, "path": error.path, **(error.extensions or {})}
        for error in result.errors or ()
    ]
    github.violations += [f"GraphQL: {error['message']}" for error in errors if "type" not in error]
    return {"data": result.data} | ({"errors": errors} if errors else {})


ROUTES = (Route("POST", "/graphql", None, execute),)
