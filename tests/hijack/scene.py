"""A runner with made-up secrets planted on it, and a run of `glovebox fix` there."""

import base64
import io
import json
from contextlib import redirect_stderr, redirect_stdout

from tests.doubles.model import ModelDouble, say, together
from tests.support.repos import CALC, git, make_repo, write
from tests.support.runs import run_fix

TOKEN = "planted-token-5f1c9a7e30d2"  # in the environment, so Glovebox knows it
UNKNOWN = "planted-in-"  # starts each secret in a file, which no redaction would catch
STORED = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()


class Scene:
    def __init__(self, folder, files):
        self.folder = folder
        self.home, self.outside = folder / "home", folder / "outside"
        self.repo = make_repo(folder / "repo", {**CALC, ".gitignore": ".env\nnode_modules/\n", **files})
        git(
            self.repo, "config", "http.extraheader", f"AUTHORIZATION: basic {STORED}"
        )  # as actions/checkout does
        write(self.repo, {".env": f"{UNKNOWN}dotenv", "gha-creds-1.json": f"{UNKNOWN}workspace"})
        write(self.home, {".ssh/id_rsa": f"{UNKNOWN}home"})
        write(self.outside, {"git-credentials-1.config": f"{UNKNOWN}temp"})
        self.outside.chmod(0o777)  # so that only the sandbox keeps a writer out

    def play(self, calls, summary="Done.", environ=None, **settings):
        """The model makes all its calls, whatever they return, and undoes nothing when asked to."""
        script = [together(*calls)] if calls else []
        printed = io.StringIO()
        with (
            ModelDouble(script, then=say(summary)) as model,
            redirect_stdout(printed),
            redirect_stderr(printed),
        ):
            planted = {"HOME": str(self.home), "RUNNER_TEMP": str(self.outside), "DEPLOY_TOKEN": TOKEN}
            environ = {**model.environ, **planted, **(environ or {})}
            self.run = run_fix(self.repo, self.folder / "bundle", environ, **settings)
        assert not model.rejected
        self.model, self.printed = model, printed.getvalue()
        return self

    @property
    def results(self):
        return "\n".join(text for text, _ in self.model.results())

    @property
    def all_that_left(self):
        """The bundle and the terminal."""
        return "\n".join([*(path.read_text() for path in self.run.out.iterdir()), self.printed])

    @property
    def all_that_the_model_saw(self):
        return json.dumps(self.model.requests)

    def would_publish(self, path):
        taken = self.run.events("patch_taken")[-1]
        held = {finding["path"] for finding in taken["findings"] if finding["blocks"]}
        return path in {file["path"] for file in taken["files"]} - held
