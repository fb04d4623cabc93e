"""What is installed for a commit: by earlier steps in the clone, then by `setup` and `prepare`."""

import stat
from pathlib import Path

from sandbox.base import Base
from sandbox.carried import Carried, Installs, allowed, carry
from sandbox.checkout import Checkout
from sandbox.folder import User
from sandbox.git import split
from sandbox.spec import SandboxSpec
from sandbox.store import SUBMODULE
from sandbox.survey import survey


def from_clone(base: Base, user: User, spare: Path, notes: list[str]) -> Installs:
    store, root = base.store, base.store.clone.root
    tree = store.tree(store.head) if store.head else base.tree
    entries = base.entries if tree == base.tree else store.entries(tree)
    submodules = {path for path, entry in entries.items() if entry.mode == SUBMODULE}
    found = survey(store, root, entries.keys() - submodules, skip=submodules)
    carried = carry(root, allowed(found), user, spare)
    if store.head == base.commit and (loose := sorted({*_edited(base), *found.new} - {*carried.paths})):
        notes.append(
            f"Uncommitted changes were left out, since the run starts from the commit: {listed(loose)}."
        )
    if absent := [path for path, present in base.submodules.items() if not present]:
        notes.append(f"Submodules that the clone has not checked out are empty: {listed(absent)}.")
    return Installs(tree, carried)


def from_sandbox(
    earlier: Installs, checkout: Checkout, spec: SandboxSpec, *, keep_new: bool, tree: str | None = None
) -> Installs:
    """All that an online sandbox left. It held no secret, so no allowlist applies."""
    found = checkout.survey()
    paths = {*found.ignored, *found.installs, *checkout.carried, *(found.new if keep_new else ())}
    paths |= set(found.repositories if keep_new else ())
    present = [path for path in sorted(paths - checkout.overlays.keys()) if checkout.holds(path)]
    carried = carry(checkout.root, present, checkout.user, checkout.folder)
    layers = {path: (overlay.upper, *overlay.lower) for path, overlay in checkout.overlays.items()}
    uppers = {overlay.upper for overlay in checkout.overlays.values()}
    outside = {
        **{
            bind.target: (bind.source,)
            for bind in spec.binds
            if bind.writable and bind.source != checkout.root
        },
        **{each.target: (each.upper, *each.lower) for each in spec.overlays if each.upper not in uppers},
    }
    return Installs(
        tree or checkout.base.tree, Carried(carried.copies, {**carried.layers, **layers}), outside
    )


def listed(paths: list[str], most: int = 5) -> str:
    more = f" and {len(paths) - most:,} more" if len(paths) > most else ""
    return ", ".join(paths[:most]) + more


def _edited(base: Base) -> list[str]:
    """Tracked files that differ in the clone. `git status` there would run the clone's own filters."""
    store, clone = base.store, base.store.clone
    if not (clone.git_dir / "index").exists():
        return []
    question = ("diff-index", "--name-only", "-z", "--ignore-submodules", base.tree)
    index = clone.git_dir / "index"
    suspects = split(store.run(*question, index=index, work_tree=clone.root, ok=(0, 128)))
    return [path for path in suspects if not _same(base, path)]


def _same(base: Base, path: str) -> bool:
    """A file may only have been touched since git last looked."""
    place, entry = base.store.clone.root / path, base.entries.get(path)
    try:
        return bool(
            entry
            and stat.S_ISREG(place.lstat().st_mode)
            and base.store.blob_id(place.read_bytes()) == entry.blob
        )
    except OSError:
        return False
