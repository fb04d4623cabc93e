"""What this machine gives to a run's sandboxes: a toolchain, and the dependencies installed in the clone."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from sandbox.deps import later_code
from sandbox.deps.installs import Installs
from sandbox.deps.secret_copies import find_copies
from sandbox.deps.toolchain import Toolchain, find_toolchain
from sandbox.repo.base import Base
from sandbox.repo.folder import User
from sandbox.spec import Bind
from sandbox.workspace.collect_installs import from_clone
from sandbox.workspace.host_mounts import host_view


class Supplies:
    """`hide_later` keeps out what may hold code from after the base. An image brings its own toolchain."""

    def __init__(
        self,
        base: Base,
        user: User,
        extras: Sequence[Bind],
        environ: Mapping[str, str],
        new_folder: Callable[[str], Path],
        *,
        hide_later: bool,
        has_image: bool,
    ) -> None:
        self._base, self._new_folder, self._hide_later = base, new_folder, hide_later
        root = base.store.clone.root
        self.installs, self.left_out = from_clone(
            base, user, new_folder("installs"), extras, hide_later=hide_later
        )
        self.toolchain = Toolchain() if has_image else self._find_toolchain(root, environ)
        self.host_view = host_view(self.toolchain, self.installs, extras, root)

    def for_copies(self, installs: Installs) -> Installs:
        """Return the installs as a copy may have them: they import its code, and hold nothing private."""
        prefixes = (*map(Path.resolve, self.toolchain.environments), *self.toolchain.interpreter)
        installs = installs.importing_from_copy(self._base, prefixes)
        installs = installs.without(self.host_view.held_back, self._new_folder("stand-ins"))
        return later_code.without_built_files(installs) if self._hide_later else installs

    def _find_toolchain(self, root: Path, environ: Mapping[str, str]) -> Toolchain:
        venvs = (root / path for path in self.installs.carried.paths)
        found = find_toolchain(environ, root, venvs, self._base.entries)
        if self._hide_later:
            found = later_code.toolchain_without_project(self._base, found)
        secrets = self.left_out.secrets
        return found.without(find_copies(self._base, secrets, found.held_back, installs=found.roots))
