"""Observes Python: who opens the changed data, where changed modules come from, and who runs their blocks.

It sets no trace function, so the project's coverage tool works as usual. observed.py reads what it writes.
"""

from __future__ import annotations

import builtins
import json
import os
import sys
import zlib
from importlib.machinery import SourceFileLoader
from io import FileIO

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MOST_TESTS = 200  # that are named for one block
_LISTINGS = ("os.listdir", "os.scandir")
_PROBE = "_glovebox_ran"


class Watch:
    def __init__(self, request: str) -> None:
        with open(request, encoding="utf-8") as file:
            wanted = json.load(file)
        self.root = os.environ["GLOVEBOX_ROOT"] + "/"
        self.data = {self.root + path for path in wanted["data"]}
        self.folders = {os.path.dirname(path) for path in self.data}
        self.blocks = {self.root + path: blocks for path, blocks in wanted["blocks"].items()}
        self.modules: dict[str, list[tuple[str, int, int]]] = {}  # by file name
        for path, (old, new) in wanted["modules"].items():
            self.modules.setdefault(os.path.basename(path), []).append((path, old, new))
        self.started = os.stat(request).st_ctime_ns
        self.log = f"{os.path.dirname(request)}/observed-{os.getpid()}.jsonl"
        self.test = ""
        self.noted: set[tuple[str, ...]] = set()
        self.in_this_test: set[str] = set()
        self.tests_of: dict[str, int] = {}
        # Tests replace these, and close descriptors that they do not know.
        self.open, self.write, self.close, self.encode = os.open, os.write, os.close, json.dumps
        self.absolute, self.stat = os.path.abspath, os.stat
        self.note("start", "", "")

    def start(self) -> None:
        if self.data:
            sys.addaudithook(self.audit)
        if self.blocks or self.modules:
            setattr(builtins, _PROBE, self.ran)
            original = SourceFileLoader.get_code

            def get_code(loader: Any, fullname: str) -> Any:
                self.loading(self.absolute(loader.path), fullname)
                return self.with_probes(loader) or original(loader, fullname)

            SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]

    def note(self, *record: str) -> None:
        if record not in self.noted:
            self.noted.add(record)
            descriptor = self.open(self.log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
            self.write(descriptor, self.encode(record).encode() + b"\n")
            self.close(descriptor)

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" and event not in _LISTINGS:
            return
        try:
            path = self.absolute(os.fsdecode(arguments[0] or "."))
        except (TypeError, ValueError, OSError):  # a descriptor, or the working folder is gone
            return
        if path in (self.data if event == "open" else self.folders):
            caller = self.caller(is_listing=event != "open")
            if caller:
                self.note("opened" if event == "open" else "listed", path[len(self.root) :], caller)

    def caller(self, is_listing: bool) -> str:
        """Return the innermost file of the project on the stack. A search for modules has none."""
        frame: Any = sys._getframe(2)
        while frame:
            file: str = frame.f_code.co_filename
            if is_listing and ("importlib._bootstrap" in file or "importlib/metadata" in file):
                return ""
            if file.startswith("<doctest"):
                return "<doctest>"
            file = "" if file.startswith("<") else self.absolute(file)
            if file.startswith(self.root) and "/site-packages/" not in file:
                return file[len(self.root) :]
            frame = frame.f_back
        return ""

    def loading(self, file: str, name: str) -> None:
        """Note a changed module, or a copy of it. One that this run has made is as good as the source."""
        for path, old, new in self.modules.get(file.rpartition("/")[2], ()):
            dotted = "." + path[: -len(".py")].replace("/", ".")
            if file == self.root + path:
                self.note("imported", path, "")
            elif dotted.endswith((f".{name}", f".{name}.__init__")):
                checksum, changed = self.describe(file)
                if checksum == new and changed >= self.started:
                    self.note("imported", path, "")
                elif checksum and checksum in (old, new):
                    self.note("copied", path, file)

    def describe(self, file: str) -> tuple[int, int]:
        """Return a file's checksum and when it was changed. That of an empty or missing file is 0."""
        try:
            with FileIO(file) as opened:
                return zlib.crc32(opened.readall()), self.stat(file).st_ctime_ns
        except OSError:
            return 0, 0

    def with_probes(self, loader: Any) -> Any:
        """Compile a changed module with a call before each changed block. No bytecode is saved."""
        blocks = self.blocks.get(self.absolute(loader.path))
        if not blocks:
            return None
        import ast

        tree = ast.parse(loader.get_data(loader.path), loader.path)
        for node in list(ast.walk(tree)):
            for field in ("body", "orelse", "finalbody"):
                body = getattr(node, field, None)
                for index, statement in reversed(list(enumerate(body if isinstance(body, list) else ()))):
                    key = blocks.get(f"{statement.lineno}:{statement.col_offset}")
                    if key and body:
                        probe = ast.parse(f"{_PROBE}({key!r})").body[0]
                        for each in ast.walk(probe):
                            ast.copy_location(each, statement)
                        body.insert(index, probe)
        return compile(tree, loader.path, "exec", dont_inherit=True)

    def ran(self, key: str) -> None:
        if key not in self.in_this_test:
            self.in_this_test.add(key)
            self.tests_of[key] = self.tests_of.get(key, 0) + 1
            if self.tests_of[key] <= _MOST_TESTS:
                self.note("ran", key, self.test)

    def enter(self, test: str) -> None:
        self.test, self.in_this_test = test, set()


WATCH = Watch(os.environ["GLOVEBOX_WATCH"])
WATCH.start()
