"""The two listeners: GitHub itself, and the storage host that logs and artifacts redirect to."""

import base64
import json
import re
import selectors
import socket
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.doubles.github import api, smart_http
from tests.doubles.github.faults import Dropped
from tests.doubles.github.wire import Reply, Request, find, not_found


class Listener(ThreadingHTTPServer):
    def __init__(self, github, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.github, self.url = github, f"http://127.0.0.1:{self.server_port}"
        if github.tls:
            self.socket = github.tls.wrap_socket(self.socket, server_side=True)
            self.url = self.url.replace("http:", "https:")
        self._wake, self._woken = socket.socketpair()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self):
        # serve_forever polls, which would add its interval to every test.
        with selectors.DefaultSelector() as selector, self._woken:
            selector.register(self, selectors.EVENT_READ)
            selector.register(self._woken, selectors.EVENT_READ)
            while all(key.fileobj is self for key, _ in selector.select()):
                self.handle_request()

    def close(self):
        self._wake.close()
        self._thread.join()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client may hang up at any time. The double's own faults are caught in the handler."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def handle_any(self):
        github, body = self.server.github, self.read_body()
        try:
            with github.lock:
                reply = self.answer(github, urlsplit(self.path), body)
        except Dropped:
            self.close_connection = True
            return
        except Exception:
            github.violations.append(f"{self.command} {self.path}: {traceback.format_exc()}")
            reply = Reply(500, {"message": "The double failed."})
        data = reply.body or b""
        if not isinstance(reply.body, bytes | None):
            data = json.dumps(reply.body).encode()
            reply.headers.setdefault("Content-Type", "application/json; charset=utf-8")
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_any


class GitHubHandler(Handler):
    def answer(self, github, url, body):
        if found := re.fullmatch(
            rf"/{re.escape(github.full_name)}(?:\.git)?(/info/refs|/git-[\w-]+)", url.path
        ):
            request = Request(self.command, url.path, dict(parse_qsl(url.query)), None)
            return github.receive(
                request,
                lambda: smart_http.serve(github, self.command, found[1], url.query, self.headers, body),
            )
        if url.path in github.attachments:
            return self.attachment(github, url.path)
        address = github.url + url.path
        if address != github.graphql_url and not address.startswith(f"{github.api_url}/"):
            return not_found().reply
        path = "/graphql" if address == github.graphql_url else unquote(address.removeprefix(github.api_url))
        path = path.replace(f"/repositories/{github.repository_id}/", f"/repos/{github.full_name}/", 1)
        token = github.tokens.get(self.headers.get("Authorization", "").partition(" ")[2])
        request = Request(
            self.command, path, dict(parse_qsl(url.query)), json.loads(body or "null"), token=token
        )
        request.accept = self.headers.get("Accept", "")
        reply = github.receive(
            request, lambda: api.answer(github, request, self.headers.get("If-None-Match"))
        )
        if not github.enterprise:
            reply.headers = {
                f"x-ratelimit-{key}": value for key, value in github.rate().items()
            } | reply.headers
        return reply

    def attachment(self, github, path):
        """A private repository's attachments open to a signed-in browser, and not to the workflow's token."""
        reply = Reply(404) if github.private else Reply(302, headers={"Location": github.attachments[path]})
        return github.receive(Request("GET", path, {}, None), lambda: reply)


class StorageHandler(Handler):
    def answer(self, github, url, body):
        if self.command == "PUT":
            return self.upload(github, *unquote(url.path).split("/")[1:], body)
        if url.path.startswith("/runs/"):  # for the stand-in for actions/download-artifact
            own = (each for each in github.artifacts if url.path == f"/runs/{each.run.id}")
            return Reply(200, {each.name: base64.b64encode(each.data).decode() for each in own})
        if "Authorization" in self.headers:
            return Reply(401, b"A signed address takes no other credential.")
        found = github.downloads.get(url.path)
        request = Request("GET", f"/storage{url.path}", {}, None)
        return github.receive(request, lambda: Reply(404) if found is None else Reply(200, found))

    def upload(self, github, run_id, name, data):
        """Where the stand-in for actions/upload-artifact sends its zip."""
        run = find(github.runs, int(run_id))
        if any(artifact.run is run and artifact.name == name for artifact in github.artifacts):
            return Reply(409, b"An artifact with this name already exists on the workflow run")
        return Reply(200, {"id": github.add_artifact(run, data, name).id})
