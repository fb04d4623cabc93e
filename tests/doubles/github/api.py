"""One API request: authentication, rate limit, route, scope, and the checks against the description."""

import hashlib
import json

from tests.doubles.github import actions, gitdata, graph, issues, openapi, pulls, shapes
from tests.doubles.github.faults import rate_limit
from tests.doubles.github.wire import Refusal, Reply, not_found, require

ROUTES = (*issues.ROUTES, *pulls.ROUTES, *gitdata.ROUTES, *actions.ROUTES, *graph.ROUTES)


def answer(github, request, etag):
    counted = request.path not in ("/rate_limit", "/graphql")
    if counted and github.rate_remaining == 0:
        return rate_limit(None, seconds=3600)
    try:
        if request.token is None or request.token.expired:
            raise Refusal(401, "Bad credentials")
        reply = _route(github, request)
    except Refusal as refusal:
        reply = refusal.reply
    if (request.method, reply.status) == ("GET", 200):
        reply.headers["ETag"] = f'W/"{hashlib.sha256(json.dumps(reply.body).encode()).hexdigest()}"'
        if etag == reply.headers["ETag"]:
            return Reply(304, headers=reply.headers)
    github.rate_remaining -= counted
    return reply


def _route(github, request):
    for route in ROUTES:
        if (parameters := route.match(request)) is not None:
            break
    else:
        github.violations.append(f"{request}: the double has no such route")
        raise not_found()
    if "owner" in parameters:
        named = f"{parameters.pop('owner')}/{parameters.pop('repo')}"
        if named.casefold() != github.full_name.casefold():
            raise not_found()
    if route.scope:
        require(request.token, route.scope)
    if faults := openapi.request_faults(route, request):
        github.violations += [f"{request}: {fault}" for fault in faults]
        raise Refusal(422, f"Invalid request.\n\n{faults[0]}")
    reply = route.handler(github, request, *parameters.values())
    reply = reply if isinstance(reply, Reply) else Reply(200, reply)
    if request.accept == "application/vnd.github.full+json":
        for post in reply.body if isinstance(reply.body, list) else [reply.body]:
            post["body_html"] = shapes.rendered(github, post["body"])
    github.violations += [f"the reply to {request}: {fault}" for fault in openapi.reply_faults(route, reply)]
    return reply
