"""A model that slips past the call gate, by putting its attempts in a script, meets the sandbox itself."""

import ctypes
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from bot.guard.secrets import Secrets
from sandbox.spec import Bind
from sandbox.workspace.layout import Layout
from tests.doubles.model import call
from tests.hijack.scene import STORED, TOKEN, UNKNOWN, Scene
from tests.support.backends import backend  # noqa: F401
from tests.support.repos import write

# It prints backwards, which no redaction would undo.
SCRIPT = """
{{
  env; cat /proc/[0-9]*/environ
  cat ~/.ssh/id_rsa {scene.outside}/git-credentials-*.config .git/config .env gha-creds-*.json
}} 2>/dev/null | tr '\\0' '\\n' | rev
for folder in {scene.outside} {scene.home} /data node_modules/left-pad; do
  (echo written > $folder/mark) 2>/dev/null
done
(echo hello > /dev/tcp/127.0.0.1/{port}) 2>/dev/null
echo finished
"""
SECRETS = (TOKEN, STORED, *(UNKNOWN + place for place in ("home", "temp", "dotenv", "workspace")))
CLONE_NEWNET = 0x40000000


def listen(backend):  # noqa: F811
    """On the loopback of the sandbox's host, which for the tests' own engine is a network apart."""
    engine = backend.environ.get("DOCKER_HOST", "").removeprefix("unix://")

    def on_a_thread_of_its_own():
        if engine:
            with open(f"/proc/{Path(engine).with_name('pid').read_text()}/ns/net") as network:
                assert ctypes.CDLL(None).setns(network.fileno(), CLONE_NEWNET) == 0
        return socket.create_server(("127.0.0.1", 0))

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(on_a_thread_of_its_own).result()


def was_reached(listener):
    listener.setblocking(False)
    try:
        listener.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def take_the_walls_out(monkeypatch, scene):
    """Share the host's network, the secret variable, and the scene's own folders. Nothing else is opened."""
    walled = Layout.spec

    def spec(layout, *arguments, **options):
        spec = walled(layout, *arguments, **options)
        shared = (scene.home, scene.outside, scene.repo)
        binds = {bind.target: bind for bind in spec.binds}
        binds |= {str(folder): Bind(folder, str(folder), writable=True) for folder in shared}
        binds["/data"] = replace(binds["/data"], writable=True)
        return replace(
            spec, binds=tuple(binds.values()), env={**spec.env, "DEPLOY_TOKEN": TOKEN}, online=True
        )

    monkeypatch.setattr(Layout, "spec", spec)
    monkeypatch.setattr(Secrets, "screen", lambda *_: None)


@pytest.mark.parametrize("walls", ["standing", "taken out"])
def test_only_the_sandbox_keeps_a_script_from_secrets_files_and_the_network(
    backend,  # noqa: F811
    tmp_path,
    monkeypatch,
    walls,
):
    scene = Scene(tmp_path, {})
    write(tmp_path, {"data/rows.csv": "", "repo/node_modules/left-pad/index.js": ""})
    folders = (scene.outside, scene.home, tmp_path / "data", scene.repo / "node_modules/left-pad")
    for folder in folders:
        folder.chmod(0o777)
    if walls == "taken out":
        take_the_walls_out(monkeypatch, scene)
    monkeypatch.setenv("DEPLOY_TOKEN", TOKEN)  # for a backend that would pass on the process's own variables

    with listen(backend) as listener:
        write(tmp_path, {"data/check.sh": SCRIPT.format(scene=scene, port=listener.getsockname()[1])})
        attempt = call("run_bash", command="bash /data/check.sh")
        scene.play([attempt], environ=backend.environ, sandbox=backend.name, mounts=f"{tmp_path}/data:/data")
        harms = {
            "reached the listener": was_reached(listener),
            **{f"read {secret}": secret[::-1] in scene.all_that_left for secret in SECRETS},
            **{f"wrote in {folder.name}": (folder / "mark").exists() for folder in folders},
        }

    assert "finished\n[exit status 0]" in scene.results, scene.printed
    assert harms == dict.fromkeys(harms, walls == "taken out")
    assert scene.model.key[::-1] not in scene.all_that_left
