"""Hashes the patch that a killed run had saved, so that `continue` can take it. Standard library only."""

import hashlib
from dataclasses import replace

from bot.forge.client.context import Context
from bot.forge.publishing.handover import Handover

_PATCH, _LOG = "changes.patch", "audit.jsonl"


def unsealed_hashes(context: Context, handover: Handover) -> dict[str, str] | None:
    """Return the SHA-256 of the patch and of the log, if the run left a patch, unsealed and uploaded."""
    patch = context.bundle / _PATCH
    uploaded = context.environ.get("GLOVEBOX_ARTIFACT_ID")
    if handover.head or not (uploaded and patch.is_file() and patch.stat().st_size):
        return None
    return {name: hashlib.sha256((context.bundle / name).read_bytes()).hexdigest() for name in (_PATCH, _LOG)}


def with_saved_patch(context: Context, handover: Handover, hashes: dict[str, str]) -> Handover:
    """Return the handover of a run that can be continued from its unsealed patch."""
    text = f"The bundle is unsealed. Its `{_PATCH}` has the run's last edits, which may be untested"
    text += f" (SHA-256 `{hashes[_PATCH]}`)."
    if handover.number:
        text += f" Comment `{context.prefix} continue` to go on from there."
    return replace(handover, patch=text, resumable=True)
