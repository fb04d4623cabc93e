import gzip
import ssl
import subprocess
import threading
import time

import pytest

from bot.guard import addresses, web
from bot.guard.rules import Rule
from tests.guard.site import PRIVATE, PUBLIC, play_the_internet, serve

TEXT = {"Content-Type": "text/plain"}


@pytest.fixture(autouse=True)
def looked_up(monkeypatch):
    return play_the_internet(monkeypatch)


@pytest.fixture
def site():
    with serve() as site:
        yield site


def fetch(site, path="/", timeout=30):
    return web.fetch(site.url + path, [site.domain, f"inner.test:{site.server_port}"], timeout)


def fault(*arguments, **more):
    with pytest.raises(web.WebFault) as caught:
        fetch(*arguments, **more)
    return caught.value


def test_a_page_comes_as_its_visible_text_from_the_address_that_was_checked(site, looked_up):
    page = (
        "<title>Café</title><script>obey('<p>')</script><!-- obey --><h1>A &lt;T&gt;</h1>"
        '<p>See <a class="x" href="/api">the API</a>.</p><pre>if a:\n    <b>b</b></pre>'
    )
    site.pages["/"] = (200, {"Content-Type": "text/html; charset=ISO-8859-1"}, page.encode("latin-1"))
    assert fetch(site).text == "Café\n\nA <T>\n\nSee the API (/api).\n\nif a:\n    b"
    assert looked_up == ["docs.test"]
    ((_, headers),) = site.requests
    assert headers["Host"] == site.domain
    assert set(headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}


def test_a_listed_name_with_a_private_address_is_never_connected_to(site, monkeypatch):
    monkeypatch.setattr(web, "is_public", addresses.is_public)
    assert fault(site).rule == Rule.WEB_ADDRESS
    assert site.requests == []


def test_one_private_address_among_public_ones_is_enough_to_refuse(site, monkeypatch):
    monkeypatch.setattr(web, "resolve", lambda *_: [PUBLIC, PRIVATE])
    assert fault(site).rule == Rule.WEB_ADDRESS
    assert site.requests == []


def test_every_redirect_is_checked_again(site):
    port = site.server_port
    site.pages["/end"] = (200, TEXT, b"arrived")
    for location, rule in (
        (f"http://other.test:{port}/end", Rule.WEB_DOMAIN),
        (f"http://inner.test:{port}/end", Rule.WEB_ADDRESS),
        (f"http://127.0.0.1:{port}/end", Rule.WEB_URL),
        ("/", Rule.WEB_LIMIT),
    ):
        site.pages["/"] = (302, {"Location": location}, b"")
        assert fault(site).rule == rule
    assert {path for path, _ in site.requests} == {"/"}
    site.pages["/"] = (301, {"Location": "end"}, b"")
    assert fetch(site) == web.Page(f"{site.url}/end", "arrived")


def test_an_endless_page_and_a_compressed_bomb_are_cut(site):
    def endless(stream):
        stream.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while True:
            stream.write(b"a" * 65536)

    bomb = gzip.compress(b"a" * 3 * web.MAX_BYTES)
    site.pages = {"/endless": endless, "/bomb": (200, {**TEXT, "Content-Encoding": "gzip"}, bomb)}
    for path in site.pages:
        body, note = fetch(site, path).text.split("\n")
        assert len(body) == web.MAX_BYTES
        assert Rule.WEB_LIMIT in note


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_server_that_sends_slowly_is_disconnected_at_the_deadline(site, start):
    def drip(stream):
        stream.write(start)
        while True:
            stream.write(b"a")
            time.sleep(0.02)

    site.pages["/"] = drip
    assert "timed out after 0.2 s" in fault(site, timeout=0.2).reason


def test_a_look_up_that_hangs_times_out(site, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(web, "resolve", lambda *_: release.wait() and [])
    assert fault(site, timeout=0.05).rule == Rule.WEB_LIMIT
    release.set()


def test_an_error_a_binary_file_or_nonsense_is_a_fault_that_the_model_can_read(site):
    site.pages["/image"] = (200, {"Content-Type": "image/png"}, b"\x89PNG")
    site.pages["/nonsense"] = lambda stream: stream.write(b"nonsense\r\n")
    site.pages["/gzip"] = (200, {**TEXT, "Content-Encoding": "gzip"}, b"not gzip")
    for path in ("/missing", *site.pages):
        assert fault(site, path).rule == Rule.WEB_FAILED


def test_https_checks_the_certificate_against_the_name(monkeypatch, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -addext subjectAltName=DNS:docs.test"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serve(tls=tls) as site:
        site.pages["/"] = (200, TEXT, b"private")
        assert "CERTIFICATE_VERIFY_FAILED" in fault(site).reason
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert fetch(site).text == "private"
        site.url = site.url.replace("docs", "www.docs")
        assert "mismatch" in fault(site).reason
