"""Headless Chromium, driven over the DevTools pipe."""

import base64
import itertools
import json
import os
import subprocess
import tempfile
from contextlib import contextmanager

from tests.support.needs import program

FLAGS = (
    "--headless",
    "--no-sandbox",  # it has none as root
    "--no-first-run",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
)


class Browser:
    def __init__(self, process):
        self._process = process
        self._numbers = itertools.count(1)
        self._unread = b""
        self._session = {}
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.send(f"{domain}.enable")

    def send(self, method, **params):
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (reply := self._receive()).get("id") != number:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            data = os.read(self._process.stdout.fileno(), 1 << 20)
            assert data, "Chromium has ended"
            self._unread += data
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        self.events += [message] if "method" in message else []
        return message

    def visit(self, path, width=1280, scheme="light"):
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=700,
            deviceScaleFactor=1,
            mobile=width < 600,
        )
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self._receive()

    def heard(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def value(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def seen(self, selector):
        """The text of each element that matches and can be seen."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.filter(it => it.checkVisibility()).map(it => it.textContent.trim())")

    def type_into(self, selector, text):
        self.value(f"document.querySelector({json.dumps(selector)}).select()")
        self.send("Input.insertText", text=text)

    def screenshot(self):
        whole = {**self.send("Page.getLayoutMetrics")["cssContentSize"], "scale": 1}
        return base64.b64decode(
            self.send("Page.captureScreenshot", clip=whole, captureBeyondViewport=True)["data"]
        )


@contextmanager
def open_browser():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Chromium reads commands from descriptor 3 and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program("chromium")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen([*command, *FLAGS, f"--user-data-dir={profile}"], **pipes) as process:
            try:
                yield Browser(process)
            finally:
                process.terminate()
