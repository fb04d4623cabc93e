"""A web site on loopback that remembers what it was asked."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bot.guard import web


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
def serve(monkeypatch, tls=None):
    """Every name resolves to this site, so no look-up and no connection can leave the machine."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        if tls:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        site.pages, site.requests, site.looked_up = {}, [], []
        site.domain = f"docs.test:{site.server_port}"
        site.url = f"{'https' if tls else 'http'}://{site.domain}"
        monkeypatch.setattr(web, "resolve", lambda host, _: site.looked_up.append(host) or ["127.0.0.1"])
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()


def count_loopback_as_public(monkeypatch):
    monkeypatch.setattr(web, "is_public", lambda address: address == "127.0.0.1")
