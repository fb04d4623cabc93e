"""`/agent reproduce`: the version that a report is about, and the test that a later fix starts from."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from bot.forge.client.api import GitHub, Json
from bot.forge.client.comments import Comments
from bot.forge.intake.resume import Resumed, read_run
from bot.forge.intake.run_request import RunRequest
from bot.job import Inquiry, Job
from bot.outcome import Outcome
from sandbox.errors import BadInput, Problem
from sandbox.patch import PatchConflict
from sandbox.repo.base import Base
from sandbox.repo.clone import Clone
from sandbox.repo.scratch import Scratch
from sandbox.repo.store import Store
from sandbox.source import Remote, Source

_FIRST_WORD = re.compile(r"(?:(?i:at|on|in|with) +)?`?(\w(?:[\w./+@-]*\w)?)`?[.,:;]?(?:\s|$)", re.ASCII)
_VERSION_OR_COMMIT = re.compile(r"v?[0-9]+\.[0-9].*|(?=.*[0-9])[0-9a-f]{7,40}")
_ANSWERS = (Outcome.REPRODUCED, Outcome.ALREADY_FIXED, Outcome.NOT_REPRODUCED)


def check_thread(run_request: RunRequest) -> None:
    if run_request.request.on_pull:
        prefix = run_request.context.prefix
        raise BadInput(
            f"`{prefix} reproduce` looks for an issue's bug, and this is a pull request.",
            f"Comment on the issue. To judge this pull request, comment `{prefix} prove`.",
        )


def as_reproduction(github: GitHub, job: Job, issue: Json) -> Job:
    """Return the job as a reproduction, with the remote that has the history and the tags."""
    context = github.context
    version = version_in(job.task, lambda name: bool(github.find(f"git/ref/tags/{name}")))
    inquiry = Inquiry((version,) if version else (), datetime.fromisoformat(issue["created_at"]))
    source = replace(job.source, remote=Remote(f"{context.repository_url}.git", (), context.token))
    return replace(job, source=source, mode="reproduce", inquiry=inquiry)


def version_in(words: str, is_tag: Callable[[str], bool]) -> str | None:
    """Return the version that the instructions start with. One that does not exist is refused later."""
    if not (found := _FIRST_WORD.match(words)) or ".." in (word := found[1]):
        return None
    if not _VERSION_OR_COMMIT.fullmatch(word):
        return word if is_tag(word) else None
    bare = word.removeprefix("v")
    return next(filter(is_tag, dict.fromkeys([word, f"v{bare}", bare])), word)


def reproducing_run(
    github: GitHub, comments: Comments, run_request: RunRequest, note: Callable[[str], None]
) -> Resumed | None:
    """Return the run whose test reproduced the issue's bug, if that is the last answer and still applies."""
    answers = [each for each in comments.statuses(run_request.thread or ()) if each[0].outcome in _ANSWERS]
    if not answers or answers[-1][0].outcome != Outcome.REPRODUCED:
        return None
    without = "This run does not start from the test that reproduced the bug."
    try:
        found = read_run(github, run_request.request, *answers[-1], run_request.inputs.trusted_workflows)
    except Problem as problem:
        note(f"{without} {problem.what}")
        return None
    if not _adds_to_checkout(run_request, found.earlier.diff):
        note(f"{without} The code has that test already, or its file has changed.")
        return None
    return found


def _adds_to_checkout(run_request: RunRequest, diff: bytes) -> bool:
    folder, environ = run_request.context.workspace, run_request.environ
    with Scratch(environ) as scratch:
        store = Store(Clone.at(folder, environ), scratch.path)
        store.load(Source(folder))
        try:
            return bool(Base(store, store.commit("HEAD")).apply(diff))
        except PatchConflict:
            return False
