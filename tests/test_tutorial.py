"""docs/tutorial.md: its commands run as they are written, and print what it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.doubles.github.double import GitHubDouble
from tests.support import published
from tests.support.action import ThreeJobs
from tests.support.manual import doc
from tests.support.needs import ROOT
from tests.support.repos import GIT_ENV

PAGE = doc("tutorial.md")


def pattern_of(shown):
    """`...` stands for any lines, and a commit's id for any other."""
    pattern = "".join(".*?" if line == "..." else f"{re.escape(line)}\n" for line in shown.splitlines())
    return re.sub(r"\b[0-9a-f]{12}\b", "[0-9a-f]{12}", pattern)


@pytest.mark.slow
def test_a_reader_gets_from_the_install_to_a_proven_pull_request(tmp_path, model):
    script = "".join(fence for fence in PAGE.fences("sh") if not fence.startswith("gh "))
    python = Path(sys.executable).resolve().parent
    pips_own = Path.home() / ".config/pip/pip.conf"
    environ = {"PIP_CONFIG_FILE": str(pips_own)} | os.environ | GIT_ENV
    environ = {name: value for name, value in environ.items() if not name.startswith(("XDG_", "ANTHROPIC_"))}
    environ |= {"HOME": str(tmp_path), "PATH": f"{python}:/usr/local/bin:/usr/bin:/bin"}
    done = subprocess.run(["bash", "-e"], input=script, cwd=ROOT, env=environ, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(".*?".join(map(pattern_of, PAGE.fences("text"))), done.stdout, re.DOTALL), done.stdout

    model.play(*published.SCRIPT)
    with GitHubDouble(tmp_path, tmp_path / "tutorial/inflection-0.5.1") as github:
        assert "uses: YOU/glovebox@main" in github.git("show", "main:.github/workflows/agent.yml")
        issue = github.add_issue('camelize("", False) crashes', "It raises IndexError.")
        ThreeJobs(github, tmp_path, model.environ).ask(issue)
        (pull,), (shown,) = github.pulls, PAGE.fences("markdown")
        assert (pull.draft, shown in pull.body) == (False, True), pull.body
