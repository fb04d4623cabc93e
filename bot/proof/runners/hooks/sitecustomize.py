"""Every Python on the command's PYTHONPATH imports this as it starts, so it does as little as it can."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch_unittest(module: "Any") -> None:
    __import__("glovebox_unittest").patch(module.TextTestRunner)


def drop_threshold(module: "Any") -> None:
    module.should_fail_under = lambda *_: False


def hide_hooks(module: "Any") -> None:
    """Keep these files out of coverage.py's reports, whose total a threshold may depend on."""
    measured, here = module.CoverageData.measured_files, os.path.dirname(__file__)
    module.CoverageData.measured_files = lambda data: {each for each in measured(data) if here not in each}


def keep_sessions(module: "Any") -> None:
    """With no network, nox would delete each environment and fail to fill it. No variable stops that."""
    program = sys.argv[0].replace("/__main__.py", "").rpartition("/")[2]
    if program in ("nox", "noxfile.py", "-m"):
        sys.argv.insert(1, "-R")


def when_imported(name: str, patch: "Any") -> None:
    if name in sys.modules:  # a .pth file may start coverage.py first
        patch(sys.modules[name])
    else:
        sys.meta_path.insert(0, Patcher(name, patch))


class Patcher:
    """Patches a module if it is ever imported."""

    def __init__(self, name: str, patch: "Any") -> None:
        self.name, self.patch = name, patch

    def find_spec(self, name: str, path: "Any", target: "Any" = None) -> "Any":
        if name != self.name:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_patch(module: "Any") -> None:
            execute(module)
            self.patch(module)

        spec.loader.exec_module = execute_and_patch
        sys.meta_path.remove(self)
        return spec


def import_hidden_module() -> None:
    """Import the `sitecustomize` that this one hides, such as Debian's or the project's."""
    here = os.path.dirname(__file__)
    position, this = sys.path.index(here), sys.modules.pop(__name__)
    sys.path[:] = [entry for entry in sys.path if entry != here]
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.path.insert(position, here)
        sys.modules.setdefault(__name__, this)


if __name__ == "sitecustomize":
    if os.environ.get("GLOVEBOX_RESULTS"):
        when_imported("unittest.runner", patch_unittest)
        when_imported("coverage.sqldata", hide_hooks)
        if os.environ.get("UV_OFFLINE"):
            when_imported("nox._options", keep_sessions)
        if os.path.exists(os.environ["GLOVEBOX_RESULTS"] + "/no-threshold"):
            when_imported("coverage.results", drop_threshold)
    if os.environ.get("GLOVEBOX_WATCH") and sys.version_info >= (3, 8):
        __import__("glovebox_watch")
    import_hidden_module()
