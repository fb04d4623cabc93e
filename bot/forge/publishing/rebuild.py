"""Makes the bundle's patch again with git, on commits that come from GitHub, and gates it again."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace

from bot.audit import events
from bot.forge.intake.base_branch import find_checkout, is_on, named_base
from bot.forge.intake.target import Target, default_branch, tip_of
from bot.forge.publishing.approval import approved_diff
from bot.forge.publishing.context import PublishContext
from bot.forge.publishing.template import read_template
from bot.forge.publishing.work import Recorded, forged
from bot.guard.patch import flags, judge_patch
from bot.outcome import Outcome
from bot.settings import Settings
from bot.settings_files import FILE, Layer, combine, repository_layer
from sandbox.errors import BadInput
from sandbox.patch import Patch, PatchConflict
from sandbox.repo.base import Base
from sandbox.repo.branch import Branch, find_branch
from sandbox.repo.clone import Clone
from sandbox.repo.git import Git
from sandbox.repo.scratch import Scratch
from sandbox.repo.store import Store
from sandbox.source import Destination, Remote, Source

_BLOCKED = "The publisher's own patch gate held the patch back."


@dataclass(frozen=True)
class Rebuilt:
    result: Recorded  # with the publisher's own findings
    patch: Patch
    trusted: str  # the commit that the settings and the template come from
    template: str


def rebuild(publishing: PublishContext, claimed: Patch, target: Target) -> Rebuilt:
    """Raise BadInput unless the diff gives the claimed tree and, for `approve`, is the approved one."""
    result, request = publishing.work.result, publishing.request
    is_own = not request.on_pull or bool(target.pull and publishing.comments.pull_marker(target.pull))
    into = None
    if claimed.merge:
        into = _merged_base(publishing, claimed.merge.base, target)
    elif is_own and result.handed.start:
        into = Destination(target.base_ref)
    approved = approved_diff(publishing, claimed.diff) if request.command == "approve" else None
    with _fetched(publishing, claimed.parents[0], into) as (store, branch, trusted):
        base = Base(store, branch.start if branch else claimed.parents[0])
        patch = _applied(base, claimed.diff, claimed.tree, "its patch does not give the tree that was tested")
        patch = replace(patch, merge=branch.merge if branch else None)
        if patch.parents != claimed.parents:
            raise forged("it claims to resolve a conflict, and there is none")
        if approved not in (None, claimed.diff):
            _applied(base, approved or b"", claimed.tree, "its patch is not the one that was approved")
        whole = Base(store, branch.before).patch_to(patch.tree) if branch else None
        publishing.secrets.excuse(lambda text: store.contains(base.commit, text))
        settings = _settings(publishing.run_request.settings, store.file(trusted, FILE))
        template = read_template(store, trusted)
    findings = judge_patch(patch, settings, publishing.secrets, approved=approved is not None)
    if whole and is_own:
        findings += tuple(flags(whole))
    logged = [events.GateFinding(**asdict(each)) for each in dict.fromkeys(findings)]
    publishing.log.append(events.PatchChecked(tree=patch.tree, findings=logged))
    findings = tuple(dict.fromkeys([*result.findings, *findings]))
    result = replace(result, patch=patch, whole=whole, findings=findings)
    if result.outcome.publishable and any(each.blocks for each in findings):
        result = replace(result, outcome=Outcome.BLOCKED, reason=_BLOCKED)
    return Rebuilt(result, patch, trusted, template)


def _merged_base(publishing: PublishContext, commit: str, target: Target) -> Destination:
    """The patch gate does not judge what a merge brings, so that must come from the pull request's base."""
    base = target.base_ref.removeprefix("refs/heads/")
    if not is_on(publishing.github, base, commit):
        raise BadInput(f"The patch merges commit {commit[:12]}, which is not on {base}.", "Ask again.")
    return Destination(commit, merge=True)


def _applied(base: Base, diff: bytes, tree: str, otherwise: str) -> Patch:
    try:
        patch = base.apply(diff)
    except PatchConflict:
        raise forged(otherwise) from None
    if patch.tree != tree:
        raise forged(otherwise)
    return patch


def _settings(given: Settings, file: bytes | None) -> Settings:
    committed = [] if file is None else [repository_layer(file)]
    return combine(*committed, Layer("an input", given)).settings


@contextmanager
def _fetched(
    publishing: PublishContext, parent: str, into: Destination | None
) -> Iterator[tuple[Store, Branch | None, str]]:
    """Yield a store with the commits, how `parent` stands to `into`, and the trusted commit."""
    context = publishing.github.context
    with Scratch(context.environ) as scratch:
        if context.only_publishes:
            git, empty = Git(context.environ, scratch.path), scratch.path / "empty"
            git.run(scratch.path, "init", "--quiet", "--template=", str(empty))
            clone, trusted = Clone.find(git, empty), _trusted_commit(publishing)
        else:
            clone, trusted = find_checkout(context)
        remote = Remote(f"{context.repository_url}.git", (), context.token)
        source = Source(clone.root, parent, trusted)
        if into:
            source = replace(source, remote=replace(remote, refs=(parent, into.commit)), into=into)
        store = Store(clone, scratch.path)
        store.load(source)
        branch = find_branch(store, source)
        if missing := [commit for commit in sorted({parent, trusted}) if not _has(store, commit)]:
            store.fetch(remote, missing, depth=1)
        yield store, branch, trusted


def _trusted_commit(publishing: PublishContext) -> str:
    """Return the commit that the workflow runs on, or the tip of the branch that `base-branch` names."""
    github, asked = publishing.github, publishing.run_request.inputs.base_branch
    if not asked:
        return github.context.commit
    name = named_base(github.context, asked, default_branch(github))
    if not (tip := tip_of(github, name)):
        raise BadInput(f"The base branch {name} does not exist.", "Set `base-branch` to a branch's name.")
    return tip


def _has(store: Store, commit: str) -> bool:
    return bool(store.run("rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}", ok=(0, 1)))
