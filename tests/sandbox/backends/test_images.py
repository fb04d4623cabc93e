"""The `image` setting, and the Dockerfile."""

import gzip
import hashlib
import json
import os
import platform
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sandbox.backends import docker, engine, images, interpreter
from sandbox.box import check_backend, default_image
from sandbox.config import SandboxConfig
from sandbox.errors import BadInput
from tests.support.backends import ENGINES, JAILS, grouped, prepare
from tests.support.boxes import output, owned_folder, start
from tests.support.images import archive, busybox_image, debian_image

MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"


@pytest.mark.parametrize("name", grouped(*ENGINES))
def test_an_image_needs_only_a_shell(name, tmp_path):
    backend = prepare(name)
    files = {".gitignore": "build/\n*.log\n!keep.log\n", "src/.gitignore": "/made.c\n"}
    files |= dict.fromkeys(("a.log", "keep.log", "build/x.c", "src/made.c", "src/main.c"), "needle\n")
    owned_folder(tmp_path / "checkout", files)
    with start(backend, tmp_path, image=busybox_image(backend.full_environ)) as box:
        assert box.probe.weaknesses == ()
        assert box.probe.facts["image"].startswith("sha256:")
        assert box.run("which python3 || which git || test -e /lib/libc.so.6", 30).status == 1
        assert output(box, "echo $FROM_IMAGE $PATH $HOME; touch /cache/file") == "yes /bin /tmp\n"
        assert box.grep("needle", None, None, 30) == "keep.log:1:needle\nsrc/main.c:1:needle"
        assert box.glob("build/*.c", 30) == "build/x.c"
    assert not backend.leftovers(tmp_path)


def test_the_empty_image_is_made_by_the_check_so_that_first_sandboxes_do_not_race_to_make_it(monkeypatch):
    links = {f"/{uuid.uuid4().hex}": "usr"}
    monkeypatch.setattr(docker, "root_links", lambda: links)
    assert check_backend(SandboxConfig()) is None
    with engine.connect(os.environ) as api:
        monkeypatch.setattr(api, "import_image_from_data", lambda *_, **__: pytest.fail("it was missing"))
        api.remove_image(images.empty(api, links))


def test_an_image_without_a_shell_is_refused(tmp_path):
    backend = prepare("docker")
    with engine.connect(os.environ) as api:
        image = images.empty(api, {})
    with pytest.raises(BadInput, match="neither bash nor sh"):
        start(backend, tmp_path, image=image)
    assert not backend.leftovers(tmp_path)


@pytest.mark.parametrize("name", JAILS)
def test_a_backend_without_an_engine_refuses_an_image(name):
    with pytest.raises(BadInput, match="cannot offer `image`"):
        check_backend(SandboxConfig(name, image="anything"))


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


@contextmanager
def registry(name):
    """A registry on loopback that holds one image, `name:1`."""
    root = archive({"pulled": name})
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    rootfs = {"type": "layers", "diff_ids": [digest(root)]}
    config = json.dumps({"architecture": architecture, "os": "linux", "rootfs": rootfs}).encode()
    layer = gzip.compress(root, 1)

    def describe(kind, data):
        return {"mediaType": f"application/vnd.docker.{kind}", "size": len(data), "digest": digest(data)}

    parts = {"config": describe("container.image.v1+json", config)}
    parts["layers"] = [describe("image.rootfs.diff.tar.gzip", layer)]
    manifest = json.dumps({"schemaVersion": 2, "mediaType": MANIFEST, **parts}).encode()
    pages = {"/v2/": b"{}"} | {f"/v2/{name}/blobs/{digest(blob)}": blob for blob in (config, layer)}
    pages |= {f"/v2/{name}/manifests/{reference}": manifest for reference in ("1", digest(manifest))}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = pages.get(self.path, b'{"errors": [{"code": "MANIFEST_UNKNOWN", "message": "unknown"}]}')
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", MANIFEST if body is manifest else "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Docker-Content-Digest", digest(body))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        def handle(self):
            if self.connection.recv(1, 2) != b"\x16":
                super().handle()
            else:  # Docker tries TLS first, and a newer one goes on only after a plain answer
                self.connection.recv(1 << 16)
                self.connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}/{name}"
        server.shutdown()


def test_a_missing_image_is_pulled_and_a_wrong_name_is_explained(tmp_path):
    name = uuid.uuid4().hex
    with registry(name) as repository:
        with pytest.raises(BadInput, match="could not be pulled"):
            check_backend(SandboxConfig(image=f"{repository}:2"))
        image_id = check_backend(SandboxConfig(image=f"{repository}:1"))
    try:
        with start(prepare("docker"), tmp_path, image=f"{repository}:1") as box:
            assert (output(box, "cat /pulled"), box.probe.facts["image"]) == (name, image_id)
    finally:
        with engine.connect(os.environ) as api:
            api.remove_image(f"{repository}:1")


def test_off_linux_the_dockerfile_is_the_image_and_its_python_runs_the_worker(tmp_path, monkeypatch):
    assert default_image(SandboxConfig()) is None
    arguments, build = {"BASE": debian_image(), "PACKAGES": ""}, images.ready_made
    monkeypatch.setattr(images, "ready_made", lambda api: build(api, arguments))
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr("sys.platform", "darwin")
        image, python = default_image(SandboxConfig()), interpreter.interpreter.__wrapped__()
        as_text = interpreter.worker_source()
    monkeypatch.setattr(interpreter, "_marshalled", lambda compiled: as_text)  # the image has another Python
    monkeypatch.setattr(docker, "interpreter", lambda: python)
    with engine.connect(os.environ) as api:
        assert images.find(api, image)["Config"]["User"] == "10001:10001"
    with start(prepare("docker"), tmp_path, image=image) as box:
        assert box.probe.weaknesses == ()
        assert output(box, "test ! -e /glovebox/python && git init -q && python3 -c 'print(6 * 7)'") == "42\n"
