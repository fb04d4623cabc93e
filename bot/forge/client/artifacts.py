"""The names under which a run's bundles are uploaded."""

import re
from dataclasses import dataclass

from bot.forge.client.api import GitHub
from bot.forge.client.context import Context


@dataclass(frozen=True)
class Uploaded:
    id: int
    attempt: int
    subject: str
    unpublished: bool  # the work job's copy, which lacks the second log


def artifact_name(context: Context, subject: str) -> str:
    kind = "work-" if context.only_works else ""
    return f"glovebox-{context.run_id}-{context.attempt}-{kind}{subject}"


def uploaded_by(github: GitHub, run: str) -> list[Uploaded]:
    """Return a run's bundles, oldest first."""
    name = re.compile(rf"glovebox-{re.escape(run)}-([0-9]+)-(work-)?((?:issue|pull|task)-.+)")
    bundles = [
        Uploaded(artifact["id"], int(found[1]), found[3], bool(found[2]))
        for artifact in github.pages(f"actions/runs/{run}/artifacts", "artifacts")
        if (found := name.fullmatch(artifact["name"])) and not artifact["expired"]
    ]
    return sorted(bundles, key=lambda bundle: (bundle.attempt, bundle.id))
