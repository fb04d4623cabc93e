"""Large repositories on Docker: dependencies that come along, and many tracked files."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.rig import Rig, must, timed
from bench.table import Row, duration
from bot.guard.secrets import Secrets
from sandbox.config import SandboxConfig
from sandbox.source import Source
from sandbox.workspace.workspace import Workspace
from tests.support.repos import GIT_ENV, git, make_repo

_ROUNDS = 3
# Made up, and as long as real ones. A run searches the ignored files for both.
_KEYS = {"ANTHROPIC_API_KEY": secrets.token_urlsafe(81), "GITHUB_TOKEN": secrets.token_urlsafe(30)}
_NEEDLE = "needle_[0-9]+"


@dataclass(frozen=True)
class Timing:
    start: float
    search: float
    patch: float


def dependencies(rig: Rig) -> Iterator[Row]:
    repo = make_repo(rig.folder(), {".gitignore": "node_modules/\n", "index.js": "// needle_1\n"})
    bare = _session(rig, repo).start
    for package in range(1000):
        (folder := repo / f"node_modules/package-{package}").mkdir(parents=True)
        for number in range(25):
            (folder / f"file-{number}.js").write_bytes(os.urandom(40_000))
    os.sync()
    added = _session(rig, repo, "test -s node_modules/package-999/file-24.js").start - bare
    copy = rig.folder()
    copying = timed(lambda: must("cp", "-a", "--reflink=never", repo / "node_modules", copy))
    for folder in (repo, copy):
        shutil.rmtree(folder)
    yield Row(
        "Start: added by 1 GB of ignored dependencies (25,000 files)",
        duration(added),
        f"`cp -a`: {duration(copying)}",
        f"{added / copying:.0%}",
        "20%",
        added < copying / 5,
    )


def files(rig: Rig) -> Iterator[Row]:
    small, repo = _session(rig, _tracked(rig, 10_000)), _tracked(rig, 100_000)
    large = _session(rig, repo)
    for name in ("start", "search", "patch"):
        few, many = getattr(small, name), getattr(large, name)
        beside, growth = f"10,000 files: {duration(few)}", many / few
        yield Row(
            f"{name.title()}, 100,000 files", duration(many), beside, f"{growth:.1f}×", "10×", growth <= 10
        )
    plain = median(timed(lambda: git(repo, "grep", "-nE", _NEEDLE)) for _ in range(_ROUNDS))
    beside, ratio = f"`git grep`: {duration(plain)}", large.search / plain
    yield Row("`grep`, 100,000 files", duration(large.search), beside, f"{ratio:.1f}×", "2×", ratio <= 2)


def _session(rig: Rig, repo: Path, check: str = "true") -> Timing:
    """Return the median times to a new run's first result, to search, and to take a two-file patch."""
    rounds = []
    for _ in range(_ROUNDS):
        screen = Secrets.scan({}, _KEYS, {}).screen
        with Workspace(Source(repo), SandboxConfig(), rig.environ, screen=screen) as workspace:
            began = time.perf_counter()
            workspace.open()
            checkout = workspace.copy()
            sandbox = workspace.start(checkout, "bench")
            done = sandbox.run(f"{check} && echo new > new.js && echo more >> index.js", 60)
            started = time.perf_counter()
            found = sandbox.grep(_NEEDLE, None, None, 120)
            searched = time.perf_counter()
            patch = checkout.take_patch()
            rounds.append((started - began, searched - started, time.perf_counter() - searched))
            if done.status != 0 or "needle_1" not in found or len(patch.changes) != 2:
                raise SystemExit(f"The run went wrong: {done}, {found!r}, {patch}")
    return Timing(*map(median, zip(*rounds, strict=True)))


def _tracked(rig: Rig, count: int) -> Path:
    """Create a packed repository, like a fresh clone, of distinct files of about 500 bytes."""
    repo = rig.folder()
    texts = {f"src/{n // 100}/{n}.js": f"export const value{n} = compute({n});\n" * 12 for n in range(count)}
    entries = (
        f"M 644 inline {path}\ndata {len(text)}\n{text}\n"
        for path, text in {**texts, "index.js": "// needle_1\n"}.items()
    )
    stream = f"commit refs/heads/main\ncommitter B <b@example.com> 0 +0000\ndata 0\n{''.join(entries)}"
    git(repo, "init", "--quiet", "--initial-branch=main")
    must("git", "-C", repo, "fast-import", "--quiet", input=stream, env=GIT_ENV)
    git(repo, "reset", "--hard", "--quiet")
    os.sync()
    return repo
