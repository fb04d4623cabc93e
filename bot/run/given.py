"""`prove`: judging a change that someone else made, with no model."""

from collections.abc import Mapping
from dataclasses import replace

from bot.guard.rules import Finding, Rule
from bot.job import Job, PreviousRun
from bot.settings import Settings
from sandbox.errors import BadInput
from sandbox.patch import Patch, PatchConflict
from sandbox.repo.compare import changes_since
from sandbox.repo.series import as_one_diff
from sandbox.source import Source
from sandbox.workspace.workspace import Workspace

INSTALL_ADVICE = "Install the new ones, from a checkout of that change, if you trust it."

_STILL_BLOCKING = (Rule.PATCH_SECRET, Rule.PATCH_TOO_LARGE)


def job_for_diff(source: Source, diff: bytes, task: str = "", commit: str | None = None) -> Job:
    """The job that proves `diff` on `source.commit`. `commit` is the one that holds the change, if any."""
    refuse_empty(diff)
    return Job(
        source, task, mode="prove", earlier=PreviousRun(diff, commit=commit), install_advice=INSTALL_ADVICE
    )


def refuse_empty(diff: bytes) -> None:
    if not diff.strip():
        raise BadInput("The patch is empty, so there is nothing to prove.", "Give the output of `git diff`.")


def job_for_patch_file(source: Source, content: bytes, environ: Mapping[str, str], task: str = "") -> Job:
    """The job that proves a patch that a person made, in any of its forms, on `source.commit`."""
    refuse_empty(content)
    if not (diff := as_one_diff(source, content, environ)):
        raise BadInput("The patch changes nothing, so there is nothing to prove.", "Check the base.")
    return job_for_diff(source, diff, task)


def job_for_branch(source: Source, base: str, environ: Mapping[str, str], task: str = "") -> Job:
    """The job that proves what `source.commit` changes since its merge base with `base`."""
    changes = changes_since(source, base, environ)
    if not changes.diff:
        raise BadInput(
            f"Commit {changes.head[:12]} changes nothing since its merge base with {base}.",
            "Commit the change, and name as the base a branch or commit that does not hold it yet.",
        )
    return job_for_diff(changes.source, changes.diff, task, changes.head)


def on_own_machine(job: Job, settings: Settings, installed: bool, how_to_confirm: str) -> Job:
    """Checking out a branch installs nothing, so only a person can say that its dependencies are there."""
    if settings.setup:
        return job
    advice = f"If you trust them, install them, and {how_to_confirm}."
    return replace(job, after_install=False, uninstalled=() if installed else None, install_advice=advice)


def given_patch(job: Job, workspace: Workspace) -> Patch:
    try:
        patch = workspace.patch_from(job.earlier.diff if job.earlier else b"")
    except PatchConflict as conflict:
        raise BadInput(
            f"The patch does not apply to {workspace.base_commit[:12]}: {conflict}",
            "Give as the base the commit that the patch was made on, and the patch as `git diff` writes it.",
        ) from None
    if not patch:
        raise BadInput("The patch changes nothing, so there is nothing to prove.", "Check the base.")
    return patch


def only_listed(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    """Nothing is published, so a finding stops the proof only if the bundle could not hold the patch."""
    return tuple(each if each.rule in _STILL_BLOCKING else replace(each, blocks=False) for each in findings)


def unseen_files(patch: Patch) -> list[str]:
    """The changed submodules and filtered files, whose new content no sandbox has."""
    return [each.path for each in patch.changes if each.mode == "160000" or each.lfs or each.filter]
