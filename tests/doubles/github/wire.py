"""Requests, replies, routes and pages."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlencode

from tests.doubles.github.records import Token

REPO = "/repos/{owner}/{repo}"
NUMBERS = ("number", "id")
WITH_SLASHES = ("ref", "branch", "basehead", "path")


@dataclass
class Request:
    method: str
    path: str  # decoded, without the Enterprise prefix
    query: dict
    body: object = field(repr=False)
    status: int | None = None  # None if the connection was dropped
    token: Token | None = field(default=None, repr=False)
    accept: str = ""

    def __str__(self):
        return f"{self.method} {self.path}"

    def __iter__(self):
        return iter((self.method, self.path, self.query, self.body, self.status))


@dataclass
class Reply:
    status: int
    body: object = None  # bytes are sent as they are, anything else as JSON
    headers: dict = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status, message, *, errors=(), headers=None):
        super().__init__(message)
        body = {
            "message": message,
            "documentation_url": "https://docs.github.com/rest",
            "status": str(status),
        }
        self.reply = Reply(status, body | ({"errors": list(errors)} if errors else {}), headers or {})


def not_found():
    return Refusal(404, "Not Found")


def invalid(resource, message=None, *, field=None, code="custom"):
    error = {"resource": resource, "code": code, "field": field, "message": message}
    return Refusal(422, "Validation Failed", errors=[{key: value for key, value in error.items() if value}])


def find(items, wanted):
    """The record with this id, or GitHub's 404."""
    for item in items:
        if item.id == wanted:
            return item
    raise not_found()


def require(token, scope):
    """`scope` reads like a line of a workflow's `permissions`: "issues: write"."""
    name, level = scope.split(": ")
    if token.scopes.get(name) not in (level, "write"):
        kind = "personal access token" if token.kind == "pat" else "integration"
        raise Refusal(403, f"Resource not accessible by {kind}")


class Route(NamedTuple):
    method: str
    template: str  # as in GitHub's OpenAPI description
    scope: str | None  # None: metadata is enough, or the handler decides
    handler: object

    def match(self, request):
        """The path's parameters by name, or None."""

        def group(found):
            name = found[1]
            shape = ".+" if name in WITH_SLASHES else "[^/]+"
            return f"(?P<{name}>{shape})"

        found = self.method == request.method and re.fullmatch(
            re.sub(r"\{(\w+)\}", group, self.template), request.path
        )
        if not found:
            return None
        return {
            name: int(value) if name.endswith(NUMBERS) and value.isdigit() else value
            for name, value in found.groupdict().items()
        }


def page(github, request, items, shape, key=None):
    """One page of `items`. Like GitHub's, the links name the repository by its id."""
    size, number = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
    last = max(1, -(-len(items) // size))
    path = request.path.replace(f"/repos/{github.full_name}", f"/repositories/{github.repository_id}", 1)
    targets = {"prev": number - 1, "first": 1} if number > 1 else {}
    targets |= {"next": number + 1, "last": last} if number < last else {}
    links = ", ".join(
        f'<{github.api_url}{path}?{urlencode(request.query | {"page": target})}>; rel="{relation}"'
        for relation, target in targets.items()
    )
    shown = [shape(github, item) for item in items[(number - 1) * size : number * size]]
    return Reply(
        200, {"total_count": len(items), key: shown} if key else shown, {"Link": links} if links else {}
    )
