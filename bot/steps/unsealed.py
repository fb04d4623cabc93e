"""Hashes what a killed step left, so that `continue` can take it. Standard library only."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace

from bot.forge.client.context import Context
from bot.forge.publishing.handover import Handover

_PATCH, _LOG = "changes.patch", "audit.jsonl"


def with_last_head(context: Context, handover: Handover) -> Handover:
    """Return the handover with the bundle's head, if the run was sealed and its publisher did not end."""
    if handover.head or not (context.bundle / "result.json").is_file():
        return handover
    for name in ("publish.jsonl", _LOG):
        with suppress(OSError, IndexError):
            *lines, _torn = (context.bundle / name).read_bytes().split(b"\n")
            return replace(handover, head=json.loads(lines[-1])["hash"], resumable=True)
    return handover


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
