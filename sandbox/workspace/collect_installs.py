"""Gathers installs from where they were made: the user's clone, or an online sandbox."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sandbox.deps import later_code
from sandbox.deps.credential_search import find_credentials
from sandbox.deps.host_view import HeldBack, is_let_in, not_let_in
from sandbox.deps.ignored_files import IgnoredFiles, allowed, allowed_inside, carry
from sandbox.deps.installs import Installs
from sandbox.deps.originals import Original, decrypted_files, private_files
from sandbox.deps.packaged import in_package
from sandbox.deps.secret_copies import find_copies
from sandbox.repo.base import Base
from sandbox.repo.folder import Folder, User
from sandbox.repo.git import split
from sandbox.repo.store import LINK, SUBMODULE
from sandbox.repo.survey import survey
from sandbox.spec import Bind, SandboxSpec
from sandbox.workspace.checkout import Checkout

_TEST_KEY_BYTES = 100_000


class LeftOut(NamedTuple):
    """What the clone has and copies do not get."""

    uncommitted: list[str]
    ignored: list[str]
    secrets: list[Original]


def from_clone(
    base: Base, user: User, spare: Path, extras: Sequence[Bind] = (), *, hide_later: bool = False
) -> tuple[Installs, LeftOut]:
    store, root = base.store, base.store.clone.root
    tree = store.tree(store.head) if store.head else base.tree
    entries = base.entries if tree == base.tree else store.entries(tree)
    submodules = {path for path, entry in entries.items() if entry.mode == SUBMODULE}
    found = survey(store, root, entries.keys() - submodules, skip=submodules, spot_installs=True)
    paths = allowed(found)
    paths += allowed_inside(root, found.ignored.keys() - {*paths})
    later: list[HeldBack] = []
    if hide_later:
        paths = later_code.without_builds(base, paths)
        later += later_code.hidden_in_ignored(base, [root / path for path in paths])
    sources = [root / path for path in paths]
    edited = {*_edited(base), *found.new} if store.head == base.commit else set()
    held_back = not_let_in([*_credentials(base, sources), *later], extras)
    private = [root / path for path in sorted({*found.ignored, *found.new, *edited} - {*paths})]
    originals = _originals(base, tree, private, held_back, extras)
    held_back += not_let_in(find_copies(base, originals, held_back, builds=sources, installs=sources), extras)
    carried = carry(root, paths, user, spare, held_back)
    new = frozenset(path for path in found.new if not later_code.VERSION_FILES.match(path))
    installs = Installs(tree, carried, uncommitted=new, held_back=tuple(sorted(held_back)))
    return installs.made_in(root, found), LeftOut(
        sorted(edited - {*carried.paths}), sorted(found.ignored.keys() - {*carried.paths}), originals
    )


def from_sandbox(checkout: Checkout, spec: SandboxSpec, tree: str, *, unignored: bool) -> Installs:
    """Collect everything that an online sandbox left. It had no secret, so no allowlist applies."""
    found = checkout.survey(spot_installs=True)
    new = (*found.new, *found.repositories) if unignored else ()
    paths = {*found.ignored, *found.installs, *new, *filter(checkout.holds, checkout.carried)}
    carried = carry(checkout.root, sorted(paths - checkout.overlays.keys()), checkout.user, checkout.folder)
    layers = {path: (overlay.upper, *overlay.lower) for path, overlay in checkout.overlays.items()}
    outside = {
        **{bind.target: (bind.source,) for bind in spec.binds if bind.writable},
        **{overlay.target: (overlay.upper, *overlay.lower) for overlay in spec.overlays},
    }
    outside = {
        path: lower for path, lower in outside.items() if not Path(path).is_relative_to(spec.workspace)
    }
    installs = Installs(tree, IgnoredFiles(carried.copies, {**carried.layers, **layers}), outside)
    return installs.made_in(checkout.root, found)


def _credentials(base: Base, sources: Sequence[Path]) -> Iterator[HeldBack]:
    """Yield the credential files in these paths, but not a build's copy of a tracked test key."""
    for held in (held for source in sources if not source.is_symlink() for held in find_credentials(source)):
        with suppress(OSError):
            if _is_tracked(base, Folder(Path(held.path).parent).read(Path(held.path).name, _TEST_KEY_BYTES)):
                continue
        yield held


def _originals(
    base: Base, tree: str, private: Sequence[Path], held_back: Sequence[HeldBack], extras: Sequence[Bind]
) -> list[Original]:
    """Return the secrets in the `private`, held-back and decrypted files."""
    root = base.store.clone.root
    own = (Path(held.path) for held in held_back if not in_package(os.path.relpath(held.path, root)))
    return [
        original
        for original in (*private_files([*private, *own]), *decrypted_files(base, tree))
        if not is_let_in(original.path, extras) and not _is_tracked(base, original.content)
    ]


def _is_tracked(base: Base, content: bytes) -> bool:
    blob = base.store.blob_id(content)
    return bool(content) and any(entry.blob == blob for entry in base.entries.values())


def _edited(base: Base) -> Iterator[str]:
    """Yield the tracked files that differ in the clone. `git status` would run the clone's own filters."""
    store, clone = base.store, base.store.clone
    if not os.path.exists(index := clone.git_dir / "index"):
        return
    arguments = ("diff-index", "--name-only", "-z", "--ignore-submodules", base.tree)
    touched = split(store.run(*arguments, index=index, work_tree=clone.root, ok=(0, 128)))
    differing, folder = {}, Folder(clone.root)
    for path in touched:
        if path in base.lfs:
            continue
        content = _content(base, folder, path)
        if content is None:
            yield path
        elif store.blob_id(content) != base.entries[path].blob:
            differing[path] = content
    # A file may differ only in the line endings or the encoding that a checkout gave it.
    added = base.as_added({path: base.entries[path] for path in differing}, differing)
    yield from (path for path in differing if added.get(path) != base.entries[path].blob)


def _content(base: Base, folder: Folder, path: str) -> bytes | None:
    """Return a tracked file's content in the clone, or None if it is new, gone or of another type."""
    with suppress(OSError, KeyError):
        return folder.link(path) if base.entries[path].mode == LINK else folder.read(path, 100_000_000)
    return None
