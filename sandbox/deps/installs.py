"""What is installed for a commit: by earlier steps in the clone, then by `setup` and `prepare`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from sandbox.deps.build_times import COMPILED, BuildTimes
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

    def made_in(self, root: Path, found: Survey) -> Self:
        """Return these installs, with the working tree in which their builds were made."""
        paths = self.carried.paths
        untracked = {path for path in found.new if path.endswith(COMPILED)} - {*paths}
        outputs = (source for path in paths for source in self.carried.sources(path))
        return replace(self, times=BuildTimes(root, {*found.tracked, *untracked}, outputs))

    def importing_from_copy(self, base: Base, prefixes: Iterable[Path]) -> Self:
        """Return these installs, set up so that the project's Python packages are imported from the copy."""
        inside = (source for path in self.carried.paths for source in self.carried.sources(path))
        outside = (
            path for layers in self.outside.values() for top in layers for path in (top, top / ".local")
        )
        packages = find_packages(base, [*inside, *outside, *prefixes])
        built = {place: path for package in packages for place, path in package.built.items()}
        carried = replace(self.carried, copies={**built, **self.carried.copies})
        return replace(self, carried=carried, packages=packages)

    @property
    def import_folders(self) -> list[str]:
        return sorted({package.source for package in self.packages if package.source is not None})
