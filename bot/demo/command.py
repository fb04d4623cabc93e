"""Runs the bundled project through the pipeline that `glovebox fix` uses."""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from bot.cli.fix import fix, new_folder
from bot.cli.flags import add_settings, read_settings
from bot.demo import script
from bot.demo.server import scripted_server
from bot.job import Document, Job
from bot.settings import SandboxSettings, Settings
from sandbox.errors import Unavailable
from sandbox.repo.git import Git
from sandbox.source import Source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="Where the bundle goes. Default: glovebox-out/."
    )
    add_settings(parser, SandboxSettings)
    parser.set_defaults(handler=_handle)


def _handle(args: argparse.Namespace, environ: Mapping[str, str]) -> int:
    chosen = read_settings(args, SandboxSettings)
    fixed = {"test-command": "python3 -m unittest", "max-cost-usd": 1}
    settings = Settings.model_validate({**chosen.model_dump(), **fixed})
    out = (args.out or new_folder(Path("glovebox-out"))).absolute()
    job = Job(Source(_new_project(out, environ)), "", (Document("the demo's issue", None, script.ISSUE),))
    # The sandbox takes its tools from PATH, and this interpreter is the one Python known to be there.
    environ = {
        **environ,
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), environ.get("PATH", "")]),
    }
    with ExitStack() as stack:
        if environ.get("ANTHROPIC_API_KEY", "").strip():
            print(f"Using {settings.model}, for at most $1.", file=sys.stderr)
        else:
            print(
                "No ANTHROPIC_API_KEY, so the model's replies are scripted and nothing is billed.\n"
                "Everything else is real: the sandbox, the tools, the tests and the audit log.",
                flush=True,
            )
            url = stack.enter_context(scripted_server(script.replies()))
            environ = {name: value for name, value in environ.items() if not name.startswith("ANTHROPIC_")}
            environ |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "scripted-demo-key"}
            settings = settings.model_copy(update={"model": "scripted", "price": (0.0, 0.0)})
        return fix(job, settings, out, environ)


def _new_project(out: Path, environ: Mapping[str, str]) -> Path:
    """Create the demo's repository beside the bundle, so that the patch can be applied and replayed."""
    author = {"user.name": "Glovebox", "user.email": "glovebox@localhost"}
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        project = Path(tempfile.mkdtemp(prefix="project-", dir=out.parent))
        for file in Path(__file__).with_name("project").glob("*.py"):
            shutil.copy(file, project)
        git = Git(environ, project)
        for step in (["init"], ["add", "."], ["commit", "--message", "Parse durations"]):
            git.run(project, *step, settings=author)
    except OSError as error:
        raise Unavailable(
            f"Cannot make the demo's repository: {error}", "Give --out a writable folder."
        ) from None
    return project
