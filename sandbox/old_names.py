"""An import hook that keeps the names in `sandbox.moves` working. It needs only the standard library."""

import functools
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from sandbox.moves import MOVES

Edit = Callable[[ModuleType], None]


def install() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def __init__(self) -> None:
        self._edits = _edits_by_module()

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name in MOVES:
            return ModuleSpec(name, _MovedModule())  # type: ignore[arg-type]
        spec = PathFinder.find_spec(name, path) if name in self._edits else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_edit(module: ModuleType) -> None:
                execute(module)
                for edit in self._edits[name]:
                    edit(module)

            spec.loader.exec_module = execute_and_edit  # type: ignore[method-assign]
        return spec


class _MovedModule:
    """Loads an old path as the same module object as its new one, so that patching either patches both."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVES[module.__name__])


def _edits_by_module() -> dict[str, list[Edit]]:
    """What to add to each current module once it has loaded."""
    edits: dict[str, list[Edit]] = defaultdict(list)
    elsewhere: dict[str, dict[str, str]] = defaultdict(dict)
    for old, new in MOVES.items():
        module, _, path = old.partition(":")
        if not path:
            continue
        owner, _, argument = path.removesuffix(")").partition("(")
        name, _, member = owner.partition(".")
        if not (argument or member):
            elsewhere[MOVES.get(module, module)][name] = new
            continue
        home, _, name = MOVES.get(f"{module}:{name}", name).rpartition(":")
        if argument:
            edit = functools.partial(_accept_argument, name, member, argument, new)
        else:
            edit = functools.partial(_add_member, name, member, new)
        edits[home or MOVES.get(module, module)].append(edit)
    for module, names in elsewhere.items():
        edits[module].append(functools.partial(_add_names, names))
    return dict(edits)


def _find(place: str, module: ModuleType) -> Any:
    other, _, name = place.rpartition(":")
    return getattr(import_module(other) if other else module, name)


def _add_names(names: Mapping[str, str], module: ModuleType) -> None:
    """The lookup is lazy, so nothing in `bot.compat` loads until a program asks for it."""

    def look_up(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return _find(names[name], module)

    vars(module)["__getattr__"] = look_up


class _MovedMethod:
    """A method that is now a function in another module."""

    def __init__(self, place: str, module: ModuleType) -> None:
        self._place, self._module = place, module

    def __get__(self, instance: object, owner: type) -> Any:
        return _find(self._place, self._module).__get__(instance, owner)


def _add_member(class_name: str, old: str, new: str, module: ModuleType) -> None:
    owner = getattr(module, class_name)
    if ":" in new:
        setattr(owner, old, _MovedMethod(new, module))
    elif inspect.isfunction(method := inspect.getattr_static(owner, new, None)):
        setattr(owner, old, method)
    else:
        setattr(owner, old, property(lambda it: getattr(it, new), lambda it, value: setattr(it, new, value)))


def _accept_argument(name: str, member: str, old: str, new: str, module: ModuleType) -> None:
    """Wrap a function, method or constructor so that it takes the keyword `old` as well as `new`."""
    owner: object = module
    if member or inspect.isclass(getattr(module, name)):
        owner, name = getattr(module, name), member or "__init__"
    function = getattr(owner, name)

    @functools.wraps(function)
    def accepting(*args: Any, **keywords: Any) -> Any:
        if old in keywords:
            keywords[new] = keywords.pop(old)
        return function(*args, **keywords)

    signature = inspect.signature(function)
    released = [it.replace(name=old) if it.name == new else it for it in signature.parameters.values()]
    vars(accepting)["__signature__"] = signature.replace(parameters=released)
    setattr(owner, name, accepting)
