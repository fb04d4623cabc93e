"""What a bundle says of its run. The job that made it ran the project's code, so all of it is a claim."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot.audit import events
from bot.audit.bundle import Bundle
from bot.audit.chain import Mismatch
from bot.audit.progress import Progress
from bot.audit.verify import check_seal
from bot.forge.client.context import Context
from bot.forge.intake.triggers import Request
from bot.guard.outbound import Outbound
from bot.guard.rules import Finding
from bot.result import Result
from sandbox.errors import BadInput, Problem
from sandbox.patch import Change, Merge, Patch

_OBJECT_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_MOST_EARLIER_RUNS = 20


def forged(what: str) -> BadInput:
    return BadInput(
        f"The bundle is refused: {what}.",
        "Ask again. If it recurs, read the work job's install steps: they can change what that job uploads.",
    )


@dataclass(frozen=True, kw_only=True)
class Recorded(Result):
    """A result that is read from a log. The publisher may lower its outcome and add to its findings."""

    claimed: events.VerdictReached
    handed: events.HandedOver
    seal: events.Sealed

    @property
    def stands(self) -> bool:
        """The ending is still the run's own."""
        return (self.outcome, self.reason) == (self.claimed.outcome, self.claimed.reason)

    @property
    def green(self) -> bool:
        return self.outcome.passed and self.handed.green

    @property
    def ready(self) -> bool:
        return super().ready and bool(self.seal.ready)

    @property
    def loses_peoples_tests(self) -> bool:
        return self.handed.loses_tests

    @property
    def draft_reasons(self) -> list[str]:
        claimed = self.claimed.draft_reasons if self.stands else []
        return list(dict.fromkeys([*claimed, *super().draft_reasons]))

    @property
    def headline(self) -> str:
        return self.claimed.headline if self.stands else self.reason

    @property
    def verdict(self) -> events.VerdictReached:
        names = {"ready", "draft_reasons"}
        if not self.stands:
            names |= {"outcome", "reason", "heading", "headline"}
        return self.claimed.model_copy(update=super().verdict.model_dump(include=names))

    @property
    def exit_code(self) -> int:
        return self.seal.exit_code if self.stands else super().exit_code


@dataclass(frozen=True)
class Work:
    """The claims, with every id and address checked for its form. The patch has no file's content."""

    result: Recorded
    head: str  # of the run's log
    task: str
    read_only: bool  # it was not to change the code
    earlier_runs: tuple[events.EarlierRun, ...]
    threads: tuple[events.NumberedThread, ...]

    @property
    def handed(self) -> events.HandedOver:
        return self.result.handed


def read_work(
    bundle: Bundle, context: Context, request: Request, outbound: Outbound, progress: Progress
) -> Work:
    """Read a sealed bundle, and pass its events to `progress`. Raise BadInput if it is another run's."""
    run, seal = bundle.verified.run, bundle.verified.run_seal
    started = run.started
    asked = (context.repository, request.number, context.run_url)
    if not (started and seal):
        raise forged("its log has no start or no seal")
    if (started.trigger.repository, started.trigger.number, started.trigger.run_url) != asked:
        raise forged("it is of another run or another thread")
    try:
        check_seal(bundle.verified)
    except Mismatch:
        raise forged("its seal contradicts its verdict") from None
    handed, taken = events.HandedOver(), None
    for event in bundle.events():
        match event:
            case events.Published() | events.PublishStarted():
                raise forged("it claims to be published already")
            case events.RunStarted() if event != started:
                raise forged("its log starts twice")
            case events.HandedOver():
                handed = event
            case events.PatchTaken() if event.tree == seal.tree:
                taken = event
            case events.PatchCarried():
                _check_ids(event.commit)
        progress(event)
    _check_ids(handed.start)
    if run.verdict and run.verdict.reproduction and run.verdict.reproduction.commit:
        _check_ids(run.verdict.reproduction.commit.id)
    thread_url = re.compile(rf"{re.escape(context.repository_url)}/pull/[0-9]+(/files)?#\w+", re.ASCII)
    return Work(
        _result(run.verdict, handed, seal, taken, bundle.diff, outbound),
        bundle.verified.run_head,
        started.task,
        started.settings.get("permission-mode") == "read-only"
        or started.trigger.command in ("plan", "reproduce"),
        _earlier_runs(run.earlier_runs, context),
        tuple(
            each
            for each in handed.threads
            if re.fullmatch("T[0-9]{1,6}", each.name) and thread_url.fullmatch(each.url)
        ),
    )


def _result(
    verdict: events.VerdictReached | None,
    handed: events.HandedOver,
    seal: events.Sealed,
    taken: events.PatchTaken | None,
    diff: bytes,
    outbound: Outbound,
) -> Recorded:
    if not verdict or verdict.outcome != seal.outcome:
        verdict = Result(seal.outcome, seal.reason).verdict
    return Recorded(
        verdict.outcome,
        verdict.reason,
        verdict.summary,
        verdict.question,
        patch=_listed_patch(seal, taken, diff),
        findings=tuple(Finding(**each.model_dump()) for each in taken.findings) if taken else (),
        problem=Problem(verdict.reason, handed.fix) if handed.fix else None,
        claimed=_filtered(verdict, outbound),
        handed=handed,
        seal=seal,
    )


def _listed_patch(seal: events.Sealed, taken: events.PatchTaken | None, diff: bytes) -> Patch | None:
    if not (seal.base_commit and seal.tree):
        return None
    _check_ids(seal.base_commit, seal.tree)
    patch = Patch(seal.base_commit, "", seal.tree, (), diff)
    if not taken:
        return patch
    changes = (Change(each.path, each.status, None, each.mode, each.blob, b"", b"") for each in taken.files)
    merge = None
    if len(taken.merge_parents) == 2:
        _check_ids(*taken.merge_parents)
        merge = Merge(taken.merge_parents[0], taken.merge_parents[1], {})
    return replace(patch, changes=tuple(changes), merge=merge)


def _filtered(verdict: events.VerdictReached, outbound: Outbound) -> events.VerdictReached:
    """Filter the texts that a report takes for the harness's own. It filters the others itself."""

    def line(text: str) -> str:
        return outbound.inline(outbound.exact(text)[:200])

    if evidence := verdict.evidence:
        cells = {"before", "without_fix", "with_fix", "old_tests"}
        tallies = [
            each.model_copy(update={name: line(getattr(each, name)) for name in cells})
            for each in evidence.tallies
        ]
        tests = [each for each in evidence.tests if re.fullmatch("[a-z_]{1,40}", each.kind)]
        evidence = evidence.model_copy(update={"tallies": tallies, "tests": tests})
    return verdict.model_copy(update={"heading": line(verdict.heading), "evidence": evidence})


def _earlier_runs(links: Iterable[events.EarlierRun], context: Context) -> tuple[events.EarlierRun, ...]:
    sound = [
        link.model_copy(update={"url": f"{context.repository_url}/actions/runs/{link.id}"})
        for link in links
        if re.fullmatch("[0-9]{1,20} [0-9]{1,20} [0-9a-f]{64}", f"{link.id} {link.artifact} {link.head}")
    ]
    return tuple(sound[-_MOST_EARLIER_RUNS:])


def _check_ids(*ids: str | None) -> None:
    if not all(each is None or _OBJECT_ID.fullmatch(each) for each in ids):
        raise forged("it names a commit or a tree by something other than its id")
