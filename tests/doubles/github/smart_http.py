"""git's smart HTTP protocol, through git's own `http-backend`."""

import base64

from tests.doubles.github.wire import Reply


def _token(github, headers):
    scheme, _, value = headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return None
    token = github.tokens.get(base64.b64decode(value).decode().partition(":")[2])
    return token if token and not token.expired else None


def serve(github, method, path, query, headers, body):
    pushing = "git-receive-pack" in path + query
    token = _token(github, headers)
    if token is None and (github.private or pushing or "Authorization" in headers):
        return Reply(401, b"Invalid username or token.", {"WWW-Authenticate": 'Basic realm="GitHub"'})
    level = token.scopes.get("contents") if token else "read"
    if level is None or (pushing and level != "write"):
        return Reply(403, b"Write access to repository not granted.", {"Content-Type": "text/plain"})
    github.sync_pulls()
    env = {
        "GIT_PROJECT_ROOT": str(github.bare),
        "GIT_HTTP_EXPORT_ALL": "1",
        "REMOTE_USER": token.login if token else "",
        "REQUEST_METHOD": method,
        "PATH_INFO": path,
        "QUERY_STRING": query,
        "CONTENT_TYPE": headers.get("Content-Type", ""),
        "CONTENT_LENGTH": str(len(body)),
        "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
        "HTTP_GIT_PROTOCOL": headers.get("Git-Protocol", ""),
    }
    settings = (
        "uploadpack.allowAnySHA1InWant=true",
        "uploadpack.allowFilter=true",
        "receive.hideRefs=refs/pull",
    )
    flags = [part for setting in settings for part in ("-c", setting)]
    head, _, data = github.store.run(*flags, "http-backend", stdin=body, env=env).partition(b"\r\n\r\n")
    fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return Reply(int(fields.pop("Status", "200")[:3]), data, fields)
