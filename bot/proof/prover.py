"""Judges a patch: makes the full runs, divides the patch, runs the experiments and applies the rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bot.audit import events
from bot.proof import added_tests, suites
from bot.proof.baseline import Baseline
from bot.proof.blocks import source_files
from bot.proof.blocks.probes import python_places
from bot.proof.copies import Copies, Copy, Finished
from bot.proof.dependencies import is_enforced, uninstalled
from bot.proof.experiments import ADVICE, ROUNDS
from bot.proof.feedback import describe_base
from bot.proof.findings import LIMIT, Finding
from bot.proof.full_runs import FullRuns
from bot.proof.kept_results import KeptResults
from bot.proof.named_tests import named_in
from bot.proof.observed import PYTHON_PROBE, watch_request
from bot.proof.parts import divide_in, kinds
from bot.proof.parts.split import is_prose
from bot.proof.runners.launch import FRESH_RESULTS
from bot.proof.runs import Run
from bot.proof.scheduler import Experiment, Scheduler
from bot.proof.stale import imported_copies, stale_code
from bot.proof.subject import PullRequest, Subject
from bot.proof.varying import may_vary
from bot.proof.verdict import Proof, decide
from bot.settings import Settings
from sandbox.box import DiskFull
from sandbox.errors import SandboxDied
from sandbox.patch import Patch
from sandbox.workspace.workspace import Workspace

_SECONDS_TO_FINISH = 60  # of `max-minutes`, kept for publishing and the report


class Prover:
    """`prepared` holds the edits of `prepare`, whose dependencies are installed.

    `task` is what was asked, with the issue's text: a test that it names must pass, and a missing module
    that it names may be the bug. A replay gives those `named_tests` as they were recorded.
    `kept_results` is the folder that keeps the base's results, if any.
    """

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        record: Callable[[events.Event], None],
        *,
        prepared: Patch | None = None,
        task: str = "",
        named_tests: Sequence[str] | None = None,
        seconds_left: Callable[[], float] = lambda: float("inf"),
        kept_results: Path | None = None,
    ) -> None:
        self._workspace = workspace
        self._settings = settings
        self._copies = Copies(workspace, settings, record)
        self._prepared = prepared
        self._naming = task if named_tests is None else "\n".join(named_tests)
        self._seconds_left = seconds_left
        self._commands = settings.commands
        self._in_turn = settings.network != "none"  # runs that can reach the same database may not overlap
        kept = None
        if kept_results and not self._in_turn:  # nothing says what that network held in an earlier run
            kept = KeptResults(kept_results, settings, workspace.fingerprint)
        self._base = Baseline(self._copies, task, kept)
        self._told = False
        self._schedulers: dict[str, Scheduler] = {}  # by tree

    def start_baseline(self) -> None:
        """Run every command on the base, before there is a patch to choose them by."""
        self._base.start(self._commands)

    @property
    def finished(self) -> bool:
        return not self._commands or self._base.done

    def unfinished_runs(self) -> list[str]:
        return self._copies.unfinished()

    def baseline_summary(self) -> str | None:
        """Say what already fails, once, when the base run has finished. Never blocks."""
        if self._told or not self._commands or not self.finished:
            return None
        runs = self.base_runs()
        self._told = True
        return describe_base(runs.items())

    def base_runs(self) -> dict[str, Run]:
        """Wait for the base's runs, and return them by command. Raises `BadInput` if one cannot start."""
        return {command: each.run for command, each in self._base.start(self._commands).result().items()}

    def by_products(self) -> frozenset[str]:
        """Wait for the base's runs, and return the new, unignored files that they left. Never raises."""
        base = self._base.start(self._commands)
        runs = {} if base.exception() else base.result()
        return frozenset(path for each in runs.values() for path in each.new_files)

    def prove(
        self,
        patch: Patch,
        not_installed: Sequence[str] = (),
        *,
        accepted: bool = False,
        given: bool = False,
        pull: PullRequest | None = None,
        further: Sequence[Experiment] = (),
    ) -> Proof:
        """`not_installed` says, in sentences, which of a pull request's dependencies the tests lack.

        `Subject` describes `accepted` and `given`.
        """
        if not self._commands:
            return decide(Subject(), (), ())
        changes = (*patch.changes, *(pull.patch.changes if pull else ()))
        history, start = self._workspace.history(), self._workspace.base_commit
        commands = self._with_named_tests(suites.commands_for(self._settings, changes, history, start))
        base, with_fix = self._full_runs(patch, commands)
        runs = {command: (base[command].run, each.run) for command, each in with_fix.items()}
        parts = divide_in(self._workspace, patch, runs, self._settings.test_paths)
        if pull:
            own = pull.head.subset(pull.patch, pull.edited)
            pull = replace(pull, parts=divide_in(pull.head, own, runs, self._settings.test_paths))
        folder = f"{self._workspace.path}/{FRESH_RESULTS}"
        subject = Subject(parts, self._naming, self._prepared is not None, accepted, pull, folder, given)
        subject = replace(subject, shared_dependencies=self._shared_dependencies())
        scheduler = self._schedulers[patch.tree] = Scheduler(
            subject,
            [self._settled(FullRuns(command, parts, *pair), patch) for command, pair in runs.items()],
            partial(self._copies.run_experiment, patch, base),
            seconds=min(self._settings.proof_minutes * 60, self._seconds_left() - _SECONDS_TO_FINISH),
            in_turn=self._in_turn,
        )
        scheduler.findings += [*self._missing_dependencies(patch, not_installed), *stale_code(with_fix)]
        tracked = {*self._workspace.base_files, *patch.paths}
        scheduler.findings += imported_copies(with_fix, self._workspace.path, tracked)
        scheduler.findings += suites.skipped(self._settings, commands)
        scheduler.carry_out([*ROUNDS, further])
        scheduler.allow(float("inf"))
        return decide(subject, scheduler.commands, scheduler.findings)

    def advise(self, tree: str) -> Proof:
        """Add the advice to the proof of a tree. A sandbox that a fault fills or kills ends only that."""
        scheduler = self._schedulers[tree]
        scheduler.allow(self._seconds_left() - _SECONDS_TO_FINISH)
        try:
            scheduler.carry_out(ADVICE)
        except (DiskFull, SandboxDied):
            scheduler.findings.append(
                Finding(LIMIT, "A sandbox failed, so some of the findings may be missing.")
            )
        return decide(scheduler.subject, scheduler.commands, scheduler.findings)

    def did_more_than_add_tests(self, earlier: Proof, tree: str) -> str:
        """Return what else the proved tree did since the earlier patch, after "It"; or ""."""
        return added_tests.objection(earlier, self._schedulers[tree])

    def _with_named_tests(self, chosen: Sequence[str]) -> Sequence[str]:
        """Add each suite in which the base fails a test that the task names."""
        if len(chosen) == len(self._commands) or not self._base.started:
            return chosen
        failing = {
            command: {name: case for name, case in run.tests.items() if case.failed or case.expected_failure}
            for command, run in self.base_runs().items()
        }
        wanted = {*chosen, *(command for command in failing if any(named_in(self._naming, failing[command])))}
        return [command for command in self._commands if command in wanted]

    def _full_runs(
        self, patch: Patch, commands: Sequence[str]
    ) -> tuple[Mapping[str, Finished], Mapping[str, Finished]]:
        """Return the base's runs and the patch's. If only documents change and all passes, they are one."""
        base = self._base
        may_spare_base = not (base.started or self._prepared) and all(map(is_prose, patch.changes))
        base.look_up(commands)
        if not may_spare_base and (base.start(commands).done() or self._in_turn):
            base.start(commands).result()
        with_fix = {command: self._watched(command, patch) for command in commands}
        if may_spare_base and all(each.run.green for each in with_fix.values()):
            runs = {command: (each.run,) for command, each in with_fix.items()}
            parts = divide_in(self._workspace, patch, runs, self._settings.test_paths)
            if not (parts.code or parts.tests or parts.support):
                return with_fix, with_fix
        base.start(commands)
        return {command: base.beside(command, each) for command, each in with_fix.items()}, with_fix

    def _watched(self, command: str, patch: Patch) -> Finished:
        """Run with the fix, observed. A compiler of Python, such as Numba, refuses a probe and names it."""
        run = partial(self._copies.run, "with_fix", command, patch, keep_build=self._base.is_kept(command))
        done = run(Copy(requests=_watch_request(patch)))
        texts = (done.run.output, *(case.detail for case in done.run.tests.values()))
        if done.run.status and any(PYTHON_PROBE in text for text in texts):
            return run()
        return done

    def _settled(self, full: FullRuns, patch: Patch) -> FullRuns:
        """Run once more if a failure may be flaky, or an id may vary. A timeout is too slow to repeat."""
        doubtful = full.fails or may_vary(full.before, full.with_fix, patch.changes)
        if not doubtful or full.with_fix.status is None:
            return full
        return full.repeated(self._copies.run("again", full.command, patch).run)

    def _shared_dependencies(self) -> tuple[str, ...]:
        """Return the files whose changed dependencies were installed for the base's runs too."""
        if not self._prepared or self._workspace.has_own_installs_for_patch:
            return ()
        return tuple(path for path in uninstalled(self._prepared, None) if not is_enforced(path))

    def _missing_dependencies(self, patch: Patch, not_installed: Sequence[str]) -> Iterator[Finding]:
        yield from (Finding("not_installed", sentence) for sentence in not_installed)
        for path in () if not_installed else uninstalled(patch, self._prepared):
            text = f"The patch changes `{path}`, but the tests ran with the old dependencies."
            yield Finding("old_dependencies", text, path)


def _watch_request(patch: Patch) -> dict[str, bytes]:
    changes = {change.path: change for change in patch.changes}
    modules = [path for path in changes if path.endswith(".py") and not kinds.is_named_as_tests(path)]
    blocks = {file.path: python_places(file) for file in source_files(changes, modules) if file.blocks}
    data = (path for path in changes if not kinds.is_code(path))
    return watch_request(data, blocks, (changes[path] for path in modules))
