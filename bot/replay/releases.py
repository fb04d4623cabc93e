"""What has changed in Glovebox since a run, and whether that explains a replay's difference."""

from collections.abc import Iterator

from bot.agent.tools.toolbox import TOOLS_VERSION
from bot.audit.commit import differing_paths
from bot.audit.events import PatchTaken
from bot.audit.objects import Objects
from bot.proof.rules import RULES
from bot.replay.segments import Segment


def changes_since(run: Segment) -> Iterator[str]:
    """Name the rules and the tools, if they are no longer the run's."""
    for name, then, now in (("rules", run.rules, RULES), ("tools", run.tools_version, TOOLS_VERSION)):
        if then != now:
            yield f"the {name} were version {then} and are version {now}"


def cause_of_difference(run: Segment, replay: Segment, objects: Objects) -> str:
    """Return "tools" or "rules" if a change to those explains why the two ended differently, or else ""."""
    if not (run.patches and replay.patches):
        return ""
    recorded, replayed = run.patches[-1][1], replay.patches[-1][1]
    differing = set(differing_paths(recorded.files, replayed.files))
    affected = set(_treated_differently(recorded, objects)) if run.tools_version == 1 else set()
    if affected and differing <= affected:
        return "tools"
    if run.rules != RULES and recorded.tree == replayed.tree and _tests_agree(run, replay):
        return "rules"
    return ""


def _treated_differently(patch: PatchTaken, objects: Objects) -> Iterator[str]:
    """Yield the files that version 1 of the tools wrote differently.

    It ignored git's attributes, and edited any file that was not UTF-8 as Latin-1.
    """
    if objects.has(patch.base_commit):
        objects.ask("read-tree", patch.base_commit)
    for file in patch.files:
        attributes, content = objects.attributes(file.path), objects.content(file.blob or "")
        line_ends = attributes.get("eol") == "crlf" or (
            attributes.keys() & {"text", "eol"} and b"\r\n" in content
        )
        is_utf8 = content.decode(errors="ignore").encode() == content
        if line_ends or attributes.keys() & {"working-tree-encoding", "filter"} or not is_utf8:
            yield file.path


def _tests_agree(run: Segment, replay: Segment) -> bool:
    """Return whether each test command passed or failed with the patch in both. No rule changes that."""
    recorded, replayed = (
        {ran.command: ran.status == 0 for _, ran in segment.tests if ran.stage == "with_fix"}
        for segment in (run, replay)
    )
    return all(replayed.get(command, passed) == passed for command, passed in recorded.items())
