"""Shows how much of the suite the commands ran, since a shard or a side job also passes."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from bot.cli.doctor.findings import Finding
from bot.cli.doctor.trial import Trial
from bot.proof.parts import kinds
from bot.proof.runners import declares_tests
from sandbox.workspace.notes import listed

_USUAL_SHARE = 0.1  # base classes and sample data also have the names of test files


def unrun_files(
    files: Collection[str], read: Callable[[Collection[str]], Mapping[str, bytes]], trials: Sequence[Trial]
) -> Iterator[Finding]:
    """Say nothing if some result has no file, since it may be from any of them."""
    runs = [trial.run for trial in trials if not trial.is_check]
    reported = {case.file for run in runs for case in run.tests.values()}
    if None in reported or not all(run.reported for run in runs):
        return
    named = {path for path in files if kinds.has_test_name(path) and re.search("test|spec", path.lower())}
    ran = named & reported
    suffixes = {PurePosixPath(path).suffix for path in ran}
    others = [path for path in named - ran if PurePosixPath(path).suffix in suffixes]
    unrun = sorted(
        path for path, text in read(others).items() if declares_tests(path, text.decode(errors="replace"))
    )
    if len(unrun) > len(ran) * _USUAL_SHARE:
        share = f"{len(unrun):,} of the {len(unrun) + len(ran):,} test files"
        text = f"No test is reported from {share}: {listed(unrun)}."
        fix = "If your CI runs them, add its command to `test-command`."
        yield Finding("not-run", "note", text, fix, data={"files": unrun})
