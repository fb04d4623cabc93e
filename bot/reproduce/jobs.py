"""The jobs around a reproduction: that of a person's own test, and the fix that follows one."""

from collections.abc import Mapping

from bot.audit.bundle import Bundle
from bot.job import Inquiry, Job, PreviousRun
from bot.outcome import Outcome
from sandbox.errors import BadInput
from sandbox.repo.series import as_one_diff
from sandbox.source import Source


def job_for_own_test(
    source: Source, patch_file: bytes | None, test: str, at: tuple[str, ...], environ: Mapping[str, str]
) -> Job:
    """The test is in the patch, or has the id `test`, or both."""
    diff = as_one_diff(source, patch_file, environ) if patch_file and patch_file.strip() else b""
    if patch_file is not None and not diff:
        raise BadInput(
            "The patch changes nothing, so it holds no test.",
            "Give the output of `git diff`, after `git add -N` for a new file.",
        )
    inquiry = Inquiry(at, own_test=True, test=test.strip())
    return Job(source, "", mode="reproduce", earlier=PreviousRun(diff), inquiry=inquiry)


def start_of_fix(bundle: Bundle) -> PreviousRun:
    """Return what a fix takes from the run that reproduced its bug."""
    verdict = bundle.verdict
    if not (verdict and verdict.reproduction and verdict.outcome is Outcome.REPRODUCED and bundle.diff):
        raise BadInput(
            "The bundle holds no new test that reproduced a bug.",
            "Give that of a run which ended as `reproduced`. Name a committed test with --task.",
        )
    return PreviousRun(
        bundle.diff, verdict.summary, notes=verdict.reason, reproduced_by=verdict.reproduction.test
    )
