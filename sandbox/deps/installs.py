"""What is installed for a commit: by earlier steps in the clone, then by `setup` and `prepare`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from sandbox.deps.build_times import COMPILED, BuildTimes
from sandbox.deps.environments import is_session_folder, is_virtual, session_environments
from sandbox.deps.host_view import HeldBack
from sandbox.deps.ignored_files import IgnoredFiles
from sandbox.deps.site_packages import Package, find_packages
from sandbox.repo.base import Base
from sandbox.repo.survey import Survey


@dataclass(frozen=True)
class Installs:
    tree: str  # the code that they were made from
    carried: IgnoredFiles
    outside: Mapping[str, tuple[Path, ...]] = field(default_factory=dict)  # layers, by absolute path
    packages: tuple[Package, ...] = ()  # installed copies of the project's own code
    times: BuildTimes | None = None
    uncommitted: frozenset[str] = frozenset()  # the clone's new files, which an install may have copied
    held_back: tuple[HeldBack, ...] = ()  # from the clone's ignored files

    def made_in(self, root: Path, found: Survey) -> Self:
        """Return these installs, with the working tree in which their builds were made."""
        paths = self.carried.paths
        untracked = {path for path in found.new if path.endswith(COMPILED)} - {*paths}
        outputs = (source for path in paths for source in self.carried.sources(path))
        return replace(self, times=BuildTimes(root, {*found.tracked, *untracked}, outputs))

    def importing_from_copy(self, base: Base, prefixes: Iterable[Path]) -> Self:
        """Return these installs, set up so that the project's Python packages are imported from the copy.

        `prefixes` are those outside the workspace from which the tests import.
        """
        root, prefixes = base.store.clone.root, list(prefixes)
        inside = (
            (source, root / path) for path in self.carried.paths for source in self.carried.sources(path)
        )
        places = [*inside, *self._outside_layers(prefixes), *((each, each) for each in prefixes)]
        packages = (*find_packages(base, places, self.uncommitted), *self._session_packages(base))
        built = {place: path for package in reversed(packages) for place, path in package.built.items()}
        carried = replace(self.carried, copies={**built, **self.carried.copies})
        return replace(self, carried=carried, packages=packages)

    def without(self, held_back: Iterable[HeldBack], spare: Path) -> Self:
        """Return these installs with a stand-in for each held-back file that an installed copy would give."""
        hidden = {os.path.realpath(held.path): held for held in held_back}
        copies = dict(self.carried.copies)
        for number, (place, source) in enumerate(self.carried.copies.items()):
            if held := hidden.get(os.path.realpath(source)):
                copies[place] = held.write_stand_in(spare / str(number))
        return replace(self, carried=replace(self.carried, copies=copies))

    @property
    def import_folders(self) -> list[str]:
        """The folders for PYTHONPATH."""
        return sorted({source for each in self.packages if not each.session for source in each.sources})

    @property
    def session_imports(self) -> dict[Path, list[str]]:
        """The folders that each tox or nox environment must import first, by its site-packages."""
        imports: dict[Path, list[str]] = {}
        for package in self.packages:
            if package.session and package.sources:
                imports.setdefault(package.site, []).extend(package.sources)
        return imports

    def _outside_layers(self, prefixes: list[Path]) -> Iterator[tuple[Path, Path]]:
        """Yield what `setup` and `prepare` could install into, other than the environments of tools."""
        for target, layers in self.outside.items():
            place = Path(target).resolve()
            is_environment = is_virtual(place) or is_virtual(place.parent)
            if not is_environment or any(map(place.is_relative_to, prefixes)):
                yield from ((layer / part, Path(target, part)) for layer in layers for part in ("", ".local"))

    def _session_packages(self, base: Base) -> Iterator[Package]:
        for session, layers in self._sessions():
            places = [(layer, base.store.clone.root / session) for layer in layers]
            yield from (
                replace(each, session=session) for each in find_packages(base, places, self.uncommitted)
            )

    def _sessions(self) -> Iterator[tuple[str, Iterable[Path]]]:
        """Yield the environments of tox and nox, each with its layers."""
        for path in self.carried.paths:
            layers = self.carried.sources(path)
            if is_session_folder(path):
                for name in sorted({each.name for layer in layers for each in session_environments(layer)}):
                    yield f"{path}/{name}", [layer / name for layer in layers]
            elif is_session_folder(path.rpartition("/")[0]):  # git tracks a file there, so each comes alone
                yield path, layers
