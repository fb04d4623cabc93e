"""Everything that one run keeps on disk: its git directory, its copies and their sandboxes."""

import copy
import os
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

from sandbox.box import Completed, Probe, Sandbox, check_backend, default_image
from sandbox.config import SandboxConfig
from sandbox.deps.fingerprint import fingerprint
from sandbox.deps.host_view import HostView
from sandbox.deps.installs import Installs
from sandbox.deps.inventory import Environment, take_inventory
from sandbox.errors import BadInput, Unavailable
from sandbox.patch import Patch, PatchConflict
from sandbox.repo.base import Base
from sandbox.repo.branch import Branch, find_branch
from sandbox.repo.clone import Clone
from sandbox.repo.folder import ancestors
from sandbox.repo.git import Git
from sandbox.repo.history import History
from sandbox.repo.people import PeoplesFiles, peoples_files
from sandbox.repo.reserve import Reserve
from sandbox.repo.scratch import Scratch, temp_folders
from sandbox.repo.store import Store
from sandbox.source import Source
from sandbox.spec import Limits, SandboxSpec
from sandbox.workspace.checkout import Checkout
from sandbox.workspace.collect_installs import LeftOut, from_sandbox
from sandbox.workspace.dead_runs import remove_dead_runs
from sandbox.workspace.extras import parse_mount
from sandbox.workspace.kept_builds import KeptBuilds
from sandbox.workspace.layout import Layout, sandbox_user
from sandbox.workspace.lifetime import Lifetime
from sandbox.workspace.notes import about_clone, about_installs, about_scratch
from sandbox.workspace.stale import extension_sources, stale_code
from sandbox.workspace.supplies import Supplies

__all__ = ["Checkout", "Environment", "Workspace"]

_RESERVE_BYTES = 64 << 20  # for git to take the largest patch that is kept, in a large repository


class Workspace:
    """Safe to use from several threads."""

    base_commit: str
    base_tree: str
    path: str
    left_out: LeftOut
    host_view: HostView
    branch: Branch | None  # set if the source is a pull request

    def __init__(
        self,
        source: Source,
        config: SandboxConfig,
        environ: Mapping[str, str],
        *,
        on_probe: Callable[[str, Probe], None] = lambda purpose, probe: None,
        screen: Callable[[SandboxSpec], None] = lambda spec: None,
    ) -> None:
        self.notes: list[str] = []
        self._source, self._config, self._environ = source, config, environ
        self._on_probe, self._screen = on_probe, screen
        self._git: Git | None = None
        self._reserve: Reserve | None = None
        self._life = Lifetime()  # shared with the views that `at` makes
        self._builds = KeptBuilds()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self) -> None:
        with self._working():
            self._git = Git(self._environ, self._source.repo)
            clone = Clone.find(self._git, self._source.repo)
            self._extras = extras = [parse_mount(text, clone, self._environ) for text in self._config.mounts]
            self._config = replace(self._config, image=default_image(self._config, self._environ))
            self._image_id = check_backend(self._config, self._environ)
            remove_dead_runs(self._config, self._environ)
            cleanup = self._life.cleanup
            self._scratch = cleanup.enter_context(Scratch(self._environ)).path
            self._reserve = cleanup.enter_context(closing(Reserve(self._scratch, _RESERVE_BYTES)))
            self.notes += about_scratch(self._scratch)
            self._user = sandbox_user(clone.root)
            self._load(clone)
            self._supplies = supplies = Supplies(
                self._base,
                self._user,
                extras,
                self._environ,
                self._new_folder,
                hide_later=self._source.hide_later,
                has_image=bool(self._config.image),
            )
            self.left_out, self.host_view = supplies.left_out, supplies.host_view
            self.notes += about_clone(self._base)
            root = self._new_folder("root")
            self._layout = Layout(self._store, self._config, self._environ, supplies.toolchain, extras, root)
            self._installs = self._prepared = self._adopt(supplies.installs)

    @property
    def limits(self) -> Limits:
        """Each sandbox's limits, as the settings give them or as sized to this machine."""
        return self._layout.limits

    @property
    def temp_folder(self) -> Path:
        """The folder under which the copies are made."""
        return temp_folders(self._environ)[-1]

    def describe(self) -> Environment:
        with self._working():
            return take_inventory(self._base, self._supplies.toolchain, self._image_id, self._environ)

    def fingerprint(self) -> str:
        """Return a text that changes with anything that a run of the base would see."""
        with self._working():
            mounts = (bind.source for bind in self._extras)
            # What `setup` installs is new in every run.
            files = fingerprint(
                self._supplies.toolchain, self._installs, mounts, times=not self._installs.outside
            )
            seen = (self.base_tree, self.path, self._base.submodules, self._base.lfs, self._layout.variables)
            return repr((*seen, self.describe(), files))

    def at(self, commit: str) -> Self:
        """Return a view whose copies and patches start from another commit. It ends with this workspace."""
        with self._working():
            view = copy.copy(self)
            view._base = Base(self._store, commit)
            view.base_commit, view.base_tree = commit, view._base.tree
            return view

    @property
    def installed_tree(self) -> str:
        """The tree whose dependencies are installed."""
        return self._prepared.tree

    @property
    def has_own_installs_for_patch(self) -> bool:
        """Whether `prepare` ran. If not, the base and the patch are tested with the same installs."""
        return self._prepared is not self._installs

    def history(self) -> History:
        return self._history

    def trusted_file(self, path: str) -> bytes | None:
        return self._store.file(self._trusted, path)

    def base_contains(self, text: str) -> bool:
        return self._store.contains(self.base_commit, text)

    def setup(self, script: str, timeout: float) -> Completed:
        with self._working():
            commit = self._store.commit(self._source.setup or self._source.trusted)
            done, checkout, spec = self._run_online(script, "setup", timeout, commit)
            installs = from_sandbox(checkout, spec, checkout.base.tree, unignored=True)
            self._installs = self._prepared = self._adopt(installs)
            return done

    def prepare(self, script: str, timeout: float, patch: Patch | None = None) -> tuple[Completed, Patch]:
        """Run `prepare` online. A given `patch` has the script's edits, so only installs are kept."""
        with self._working():
            done, checkout, spec = self._run_online(script, "prepare", timeout, self._trusted)
            installed = set(checkout.survey(spot_installs=True).installs)
            own = checkout.take_patch(leave_out=lambda path: not installed.isdisjoint(ancestors(path)))
            self._prepared = self._adopt(from_sandbox(checkout, spec, own.tree, unignored=False))
            if patch is not None or done.status != 0:
                return done, patch or self._base.patch({})
            try:
                return done, own if own.base == self.base_commit else self._base.apply(own.diff)
            except PatchConflict as conflict:
                raise BadInput(
                    f"`prepare` ran on the default branch, and its edits conflict with this one: {conflict}",
                    "Merge the default branch into this one, or run without `prepare`.",
                ) from None

    def share_prepared(self) -> None:
        """Give the base what `prepare` installed too, since it is no part of the patch."""
        self._installs = self._prepared

    def patch_from(self, diff: bytes) -> Patch:
        with self._working():
            return self._base.apply(diff)

    def overwrite(self, contents: Mapping[str, bytes]) -> Patch:
        with self._working():
            return self._base.overwrite(contents)

    def patch_to(self, tree: str, wanted: Callable[[str], object] = bool) -> Patch:
        with self._working():
            return self._base.patch_to(tree, wanted)

    def peoples_files(self, branch: Branch, trailer: str) -> PeoplesFiles:
        with self._working():
            return peoples_files(self._store, branch, trailer)

    def subset(self, patch: Patch, paths: Collection[str]) -> Patch:
        with self._working():
            return self._base.subset(patch, paths)

    def rewrite(self, patch: Patch, contents: Mapping[str, bytes | None]) -> Patch:
        with self._working():
            return self._base.rewrite(patch, contents)

    @property
    def base_files(self) -> Collection[str]:
        return self._base.entries.keys()

    def base_contents(self, paths: Collection[str]) -> dict[str, bytes]:
        with self._working():
            return self._base.contents(paths)

    def copy(
        self,
        patch: Patch | None = None,
        *,
        prepared: bool = True,
        built: Checkout | None = None,
        committed: bool = True,
    ) -> Checkout:
        """Make a disposable copy. With `built`, it starts from that copy's compiler output if that is safe.

        `built` must have run its commands to their end, and must not be used or removed afterwards.
        The patch is `committed` as it would be in CI, where a check may end in `git diff --exit-code`.
        """
        installs = self._prepared if prepared else self._installs
        if built and built.installs is installs:
            with self._working():
                installs = self._builds.of(built)
        return self._copy(self._base, patch, installs, committed)

    def start(
        self,
        checkout: Checkout,
        purpose: str,
        *,
        read_only: bool = False,
        bytecode: bool = False,
        env: Mapping[str, str] = {},
        files: Mapping[str, bytes] = {},
    ) -> Sandbox:
        with self._working():
            folder = self._new_folder("sandbox", checkout.folder)
            spec = self._layout.spec(
                checkout, folder, read_only=read_only, bytecode=bytecode, env=env, files=files
            )
            return self._launch(checkout, purpose, spec)

    def stale_code(self, patch: Patch, checkout: Checkout, command: str) -> tuple[str, ...]:
        """Return why the tests that ran in `checkout` may not have run the patched code."""
        with self._working():
            variables = {**self._layout.variables, **self._config.env}
            return stale_code(patch, checkout, " ".join([command, *variables.values()]))

    def extension_sources(self) -> tuple[str, ...]:
        """Return a source file of each project whose compiled extension came along."""
        return extension_sources(self._base, self._prepared)

    def halt(self) -> None:
        """Close every sandbox and refuse new ones. The copies stay, so that a patch can still be taken."""
        self._life.halt()
        if self._reserve:
            self._reserve.close()

    def close(self) -> None:
        self._life.refuse_work()
        if self._git:
            self._git.stop()
        self._life.close()

    def _load(self, clone: Clone) -> None:
        self._store = store = Store(clone, self._new_folder("git"))
        store.load(self._source)
        self.branch = find_branch(store, self._source)
        self._user.own_all(store.history)
        store.history.chmod(0o700)
        self._base = Base(store, self.branch.start if self.branch else store.commit(self._source.commit))
        self._trusted = store.commit(self._source.trusted)
        self._history = History(store, self._base.commit, self._source.remote)
        self.base_commit, self.base_tree, self.path = self._base.commit, self._base.tree, str(clone.root)

    def _adopt(self, installs: Installs) -> Installs:
        """Return the installs as copies get them, and note what is special about them."""
        installs = self._supplies.for_copies(installs)
        self.notes += [note for note in about_installs(installs) if note not in self.notes]
        return installs

    def _copy(self, base: Base, patch: Patch | None, installs: Installs, committed: bool) -> Checkout:
        with self._working():
            return Checkout(
                base, self._new_folder("copy"), self._user, patch, installs, self._layout.mounted, committed
            )

    def _run_online(
        self, script: str, purpose: str, timeout: float, commit: str
    ) -> tuple[Completed, Checkout, SandboxSpec]:
        """Run a script with the network, on a commit that the maintainer trusts: never on a model's code."""
        base = self._base if commit == self.base_commit else Base(self._store, commit)
        checkout = self._copy(base, None, self._installs, committed=False)
        spec = self._layout.spec(checkout, self._new_folder("sandbox", checkout.folder), online=True)
        done = self._launch(checkout, purpose, spec).finish(f"set -e\n{script}", timeout)
        return done, checkout, spec

    def _launch(self, checkout: Checkout, purpose: str, spec: SandboxSpec) -> Sandbox:
        self._screen(spec)
        self._life.refuse_if_halted()
        sandbox = Sandbox.start(spec, self._environ)
        try:
            checkout.sandboxes.append(sandbox)
            self._life.adopt(sandbox)
            self._on_probe(purpose, sandbox.probe)
            if weaknesses := sandbox.probe.weaknesses:
                raise Unavailable(
                    f"The {spec.backend} sandbox is weaker than asked: {'; '.join(weaknesses)}.",
                    "Choose another backend with `sandbox`. docs/sandboxes.md says what each one needs.",
                )
        except BaseException:
            sandbox.close()
            raise
        return sandbox

    def _new_folder(self, name: str, parent: Path | None = None) -> Path:
        folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=parent or self._scratch))
        if self._user.uid != os.geteuid():  # a backend without a daemon mounts as the sandbox's user
            folder.chmod(0o711)
            folder.parent.chmod(0o711)
        return folder

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            with self._life.working():
                yield
        except OSError as error:
            raise Unavailable(
                f"The repository could not be copied: {error}",
                f"Make room in {self.temp_folder}, or point TMPDIR at a larger disk.",
            ) from error
