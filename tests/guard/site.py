"""A web site on loopback that remembers what it was asked."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bot.guard import web

PUBLIC, PRIVATE = "127.0.0.1", "127.0.0.2"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        page = self.server.pages.get(self.path.partition("?")[0], (404, {}, b""))
        with suppress(OSError):
            if callable(page):
                page(self.wfile)
                return
            status, headers, body = page
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serve(name="docs.test", address=PUBLIC, tls=None):
    with ThreadingHTTPServer((address, 0), Handler) as site:
        if tls:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        site.pages, site.requests = {}, []
        site.domain = f"{name}:{site.server_port}"
        site.url = f"{'https' if tls else 'http'}://{site.domain}"
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()


def play_the_internet(monkeypatch):
    """No name is really looked up. `inner.test` has a private address, and every other name a public one."""
    looked_up = []

    def resolve(host, port):
        looked_up.append(host)
        return [PRIVATE if host == "inner.test" else PUBLIC]

    monkeypatch.setattr(web, "resolve", resolve)
    monkeypatch.setattr(web, "is_public", lambda address: address == PUBLIC)
    return looked_up
