"""The patch that an `approve` command names. The hash comes from the event, and never from the bundle."""

import hashlib

from bot.audit.files import PATCH, open_files
from bot.forge.intake.resume import held_by
from bot.forge.publishing.context import PublishContext
from bot.forge.publishing.work import forged


def digest_of(diff: bytes) -> str:
    return hashlib.sha256(diff).hexdigest()


def approved_diff(publishing: PublishContext, tested: bytes) -> bytes:
    """Return the approved diff. `tested` differs from it if others have changed the same files since."""
    github, comments, request = publishing.github, publishing.comments, publishing.request
    reports = comments.statuses(comments.read(request.number or 0))
    others = [each for each in reversed(reports) if each[0].run != github.context.run_id]
    marker, _ = held_by(others, request, github.context.prefix)
    if digest_of(tested) == marker.held:
        return tested
    if marker.artifact:
        archive = github.context.folder / "approved.zip"
        archive.write_bytes(github.bundle(marker.artifact))
        with open_files(archive) as files:
            if PATCH in files.names and digest_of(diff := files.read(PATCH)) == marker.held:
                return diff
    raise forged("its patch is not the one that was approved")
