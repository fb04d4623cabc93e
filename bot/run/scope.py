"""What a verdict is about: the new patch alone, or the whole pull request with the patch on it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from bot.audit import events
from bot.context.run_context import RunContext
from bot.guard.patch import flags
from bot.guard.rules import Finding
from bot.job import Document, Job
from bot.proof import dependencies
from bot.proof.prover import Prover
from bot.proof.subject import PullRequest
from bot.reproduce import unchanged
from bot.result import Result
from bot.run.given import given_patch, unseen_files
from bot.words import HEAD_TRAILER
from sandbox.patch import BASE_LABEL, Change, Merge, Patch
from sandbox.repo.branch import Branch
from sandbox.repo.people import PeoplesFiles
from sandbox.repo.store import SUBMODULE
from sandbox.workspace.notes import listed
from sandbox.workspace.workspace import Workspace

_WHOLE = "Glovebox's own test runs compare the whole pull request with its base, not with this checkout."
_CONFLICTS = (
    "The pull request conflicts with its base, so the base is merged into the checkout, conflicts and all. "
    "Resolve every conflict, keeping the intent of both sides, and leave no conflict marker. HEAD^1 is the "
    "pull request's head and HEAD^2 is its base. Your work is published as the merge commit."
)
_OLD_DEPENDENCIES = (
    "The pull request changes dependencies, and the sandbox still has the old ones. Write the code for the "
    "new versions, even if the tests here then fail."
)


@dataclass(frozen=True)
class Scope:
    job: Job  # with what the model is told of the pull request
    workspace: Workspace  # its base is what the tests take as "before"
    prepared: Patch | None  # the edits to that base whose dependencies are installed
    whole: bool = False
    uninstalled: tuple[Change, ...] = ()  # the pull request's own changes to dependencies
    people: PeoplesFiles | None = None  # set if people's commits are on the pull request

    @property
    def merge(self) -> Merge | None:
        return self.workspace.branch.merge if self.workspace.branch else None

    def prove(self, prover: Prover, result: Result, patch: Patch) -> Result:
        """Test a patch that has passed the gate, and add the verdict to its result."""
        tested = patch
        if self.whole:
            tested = self.workspace.patch_to(patch.tree)
            result = replace(result, whole=tested, findings=self._with_earlier_flags(result, tested))
        pull = None
        if self.people:
            head = self.workspace.at(self.people.head)
            is_base = head.base_commit == self.workspace.base_commit
            pull = PullRequest(head, self.people, head.patch_to(patch.tree), _edited(patch), is_base)
        not_installed = list(self._not_installed(patch, tested))
        accepted, further = self.job.accepts_changed_tests, []
        if (earlier := self.job.earlier) and earlier.reproduced_by:
            diff = earlier.reproduction_diff or earlier.diff
            further = [unchanged.experiment(self.workspace, diff, tested, earlier.reproduced_by)]
        given = self.job.mode == "prove"
        proof = prover.prove(
            tested, not_installed, accepted=accepted, given=given, pull=pull, further=further
        )
        return replace(result, outcome=proof.outcome, reason=proof.reason, proof=proof)

    def _with_earlier_flags(self, result: Result, whole: Patch) -> tuple[Finding, ...]:
        """Add the flags of Glovebox's earlier commits. A person's own files need no flag."""
        if not self.job.whole:
            return result.findings
        return tuple(dict.fromkeys([*result.findings, *flags(whole)]))

    def _not_installed(self, patch: Patch, tested: Patch) -> Iterator[str]:
        if paths := dependencies.still_changed(self.uninstalled, patch):
            what = (
                f"The pull request changes dependencies in {listed(paths)}, and the tests ran without those "
                "changes installed."
            )
            if not self.job.after_install:
                what = f"The patch changes dependencies in {listed(paths)}, and they may not be installed."
            yield f"{what} {self.job.install_advice}".strip()
        # A copy of the base has the base's submodules, even if an earlier commit has moved one.
        moved = [change.path for change in tested.changes if change.mode == SUBMODULE]
        if paths := sorted({*unseen_files(patch), *moved}):
            yield f"The tests lack the new content of {listed(paths)}: each is a submodule or filtered."


def _edited(patch: Patch) -> set[str]:
    """Return the paths that the run decided on: those that it changed, and any conflict that it left."""
    return {*patch.paths, *(patch.merge.conflicts if patch.merge else ())}


def scope_of(job: Job, workspace: Workspace, prepared: Patch | None, context: RunContext) -> Scope:
    """Work out what the run's tests must cover, and log it."""
    branch = workspace.branch
    if job.mode == "prove":
        return context.switch.wait(lambda: _of_given_patch(job, workspace))
    if not branch:
        return Scope(job, workspace, prepared)
    scope = context.switch.wait(lambda: _of_pull_request(job, workspace, branch, prepared))
    people = context.switch.wait(lambda: workspace.peoples_files(branch, HEAD_TRAILER))
    if people.first_commits:
        scope = replace(scope, people=people)
    context.log.append(
        events.PullRequestCompared(
            head=branch.head,
            merge_base=branch.merge_base,
            merged=branch.merge.base if branch.merge else None,
            conflicts=list(branch.merge.conflicts) if branch.merge else [],
            whole=job.whole,
            setup_commit=job.source.setup,
            uninstalled=[change.path for change in scope.uninstalled],
            has_peoples_commits=bool(scope.people),
        )
    )
    if branch.merge:
        context.note(_about_merge(branch.merge))
    return replace(scope, job=_briefed(scope))


def _of_given_patch(job: Job, workspace: Workspace) -> Scope:
    patch = given_patch(job, workspace)
    own = workspace.subset(patch, set(filter(dependencies.lists_dependencies, patch.paths)))
    paths = _uninstalled(job, workspace, own)
    uninstalled = tuple(change for change in own.changes if change.path in paths)
    installed = workspace.subset(own, set(own.paths) - set(paths))
    return Scope(replace(job, uninstalled=paths), workspace, installed or None, uninstalled=uninstalled)


def _uninstalled(job: Job, base: Workspace, own: Patch) -> tuple[str, ...]:
    """The files in which the pull request's `own` commits ask for dependencies that the tests lack."""
    if job.uninstalled is not None:
        return job.uninstalled
    known = {path for path in own.paths if job.after_install or dependencies.is_enforced(path)}
    return dependencies.missing_from(own, base.patch_to(base.installed_tree, known.__contains__))


def _of_pull_request(job: Job, workspace: Workspace, branch: Branch, prepared: Patch | None) -> Scope:
    fork = workspace.at(branch.merge_base)
    own = fork.patch_to(branch.head, dependencies.lists_dependencies)
    paths = _uninstalled(job, fork, own)
    uninstalled = tuple(change for change in own.changes if change.path in paths)
    if not (job.whole or branch.merge):
        return Scope(job, workspace, prepared, uninstalled=uninstalled)
    before = workspace.at(branch.before) if branch.merge else fork
    # What `prepare` or `setup` installed is part of the whole change, even if an earlier commit holds it.
    covered = {*dependencies.uninstalled(own, None), *(prepared.paths if prepared else ())} - set(paths)
    installed = before.patch_to(workspace.installed_tree, covered.__contains__)
    if not installed and prepared is None:
        return Scope(job, before, None, whole=True, uninstalled=uninstalled)
    return Scope(job, before, installed, whole=True, uninstalled=uninstalled)


def _briefed(scope: Scope) -> Job:
    sentences, documents = [scope.job.briefing], scope.job.documents
    if merge := scope.merge:
        sentences.append(_CONFLICTS)
        text = "\n".join(["Files:", *merge.conflicts, "", *merge.messages])
        documents += (Document("conflicts with the base", None, text, markdown=False),)
    if scope.whole:
        sentences.append(_WHOLE)
    if scope.uninstalled:
        sentences.append(_OLD_DEPENDENCIES)
    return replace(scope.job, briefing=" ".join(sentences).strip(), documents=documents)


def _about_merge(merge: Merge) -> str:
    return (
        f"The pull request conflicts with its base in {listed(list(merge.conflicts)) or 'a renamed folder'}. "
        "The patch holds only what differs from git's own merge. To apply it by hand, first run "
        f"`git branch {BASE_LABEL} {merge.base[:12]}` and `git merge {BASE_LABEL}`."
    )
