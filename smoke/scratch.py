"""The scratch repository. Each change to it is undone when `clean_up` ends, even after a failure."""

import io
import shutil
from base64 import b64encode
from collections.abc import Mapping
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import bot.demo
from bot.cli import main as glovebox
from bot.forge.client.api import Json, connect
from bot.forge.client.context import Context
from sandbox.errors import BadInput
from sandbox.repo.git import Git

MARK = ".glovebox-smoke"


class Scratch:
    def __init__(self, name: str, folder: Path, environ: Mapping[str, str], clean_up: ExitStack) -> None:
        if not (token := environ.get("GITHUB_TOKEN", "").strip()):
            raise BadInput(
                "GITHUB_TOKEN is not set.", "Set it to a token of yours that can write to the repository."
            )
        context = Context(environ, {"github-token": token}, "", {}, name, "")
        self.github, self.folder, self.clone, self.environ = (
            connect(context),
            folder,
            folder / "clone",
            environ,
        )
        self._git, self._clean_up = Git(environ, folder), clean_up
        basic = b64encode(f"x-access-token:{token}".encode()).decode()
        self._settings = {
            "http.extraHeader": f"Authorization: Basic {basic}",
            "http.followRedirects": "false",
            "user.name": "Glovebox smoke test",
            "user.email": "glovebox@localhost",
        }
        self.clone.mkdir()
        self.git("clone", "--quiet", "--", f"{context.repository_url}.git", ".")
        if not (self.clone / MARK).is_file():
            raise BadInput(
                f"{name} is not marked as a scratch repository, so nothing was changed.",
                f"If this test may push to its default branch, commit an empty file `{MARK}` there.",
            )

    def git(self, *args: str) -> str:
        return self._git.run(self.clone, *args, settings=self._settings).decode().strip()

    def install(self, action: str) -> None:
        """Push the demo's project, and what `glovebox init` writes for it."""
        for file in (Path(bot.demo.__file__).parent / "project").glob("*.py"):
            shutil.copyfile(file, self.clone / file.name)
        with redirect_stdout(io.StringIO()):  # it may find no tests in so bare a project, and say so
            glovebox(
                ["init", f"--repo={self.clone}", f"--action={action}", "--no-ci", "--force"], self.environ
            )
        if not (self.clone / ".github/workflows/agent.yml").exists():
            raise BadInput("`glovebox init` wrote no workflow.", "Correct what it names above.")
        (self.clone / "glovebox.toml").write_text('test-command = "python3 -m unittest"\n')
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Set up Glovebox's smoke test")
        self.git("push", "--quiet", "origin", "HEAD")
        self._clean_up.callback(self._revert, self.git("rev-parse", "HEAD"))

    def open_issue(self, title: str, body: str) -> Json:
        issue = self.github.once.write("POST", "issues", {"title": title, "body": body})
        self._clean_up.callback(self.github.write, "PATCH", f"issues/{issue['number']}", {"state": "closed"})
        self._clean_up.callback(self._close_pull, issue["number"])
        return issue

    def pull_for(self, issue: int) -> Json:
        """Return Glovebox's open pull request for the issue, or None."""
        pulls = self.github.pages("pulls", state="open")
        return next((pull for pull in pulls if pull["head"]["ref"] == _branch(issue)), None)

    def _close_pull(self, issue: int) -> None:
        if pull := self.pull_for(issue):
            self.github.write("PATCH", f"pulls/{pull['number']}", {"state": "closed"})
        if self.github.find(f"git/ref/heads/{_branch(issue)}"):
            self.github.write("DELETE", f"git/refs/heads/{_branch(issue)}")

    def _revert(self, commit: str) -> None:
        self.git("pull", "--quiet", "--ff-only")
        if self.git("show", "--format=", "--name-only", commit):
            self.git("revert", "--no-edit", commit)
            self.git("push", "--quiet", "origin", "HEAD")


def _branch(issue: int) -> str:
    return f"glovebox-issue-{issue}"
