"""Which programs outside the test folders only serve the tests, by what they import and who imports them."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname, splitext

from bot.proof.parts import kinds
from bot.proof.parts.build_files import with_test_keys
from bot.proof.parts.imports import is_imported, is_plugin, name_of, set_up_files
from bot.proof.parts.mentions import Mentions
from bot.proof.runners import is_runner_config

Read = Callable[[Collection[str]], Mapping[str, str]]

_PYTESTS_SETTINGS = (
    "conftest.py",
    "pytest.ini",
    "pytest.toml",
    "tox.ini",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
)
_USES_FRAMEWORK = re.compile(
    r"^(?:import|from) (?:pytest\w*|hypothesis|unittest|django\.test|polyfactory|model_bakery)\b"
    r"|\b(?:DjangoModelFactory|SQLAlchemyModelFactory|factory\.Factory)\):"
    r'|^\s*(?:import )?"testing"$'
    r"""|(?:from |require\()["'](?:chai|vitest|@jest/globals)["']""",
    re.M,
)
_STEP_FOLDER = re.compile(r"(.*/|)(?:steps|step_definitions)/")
_STEP = re.compile(
    r"(?m)^\s*(?:@(?:\w+\.)?(?i:given|when|then|step)\(|(?:Given|When|Then|defineStep)[( ])"
    r"""\s*(?:[ruf]?["'/`]|parsers\.)"""
)


def looks_like_a_helper(path: str, text: str) -> bool:
    return kinds.may_be_helper(path) or bool(_USES_FRAMEWORK.search(text))


@dataclass(frozen=True)
class Importers:
    files: Collection[str]
    read: Read
    commands: Collection[str]
    test_files: Collection[str]
    in_tests: Mentions  # those files, with their helpers and scripts
    programs: Mentions  # all, the tests' too

    def are_only_tests(self, path: str) -> bool:
        """A file that has tests of its own is what they test."""
        if basename(path) == "__init__.py" and f"{dirname(dirname(path))}/__init__.py" not in self.files:
            return False  # the project's own top package
        is_loaded = is_imported(path, self.in_tests.texts) or self._is_plugin(path)
        return is_loaded and not (self.include_code(path) or self._has_own_tests(path))

    def is_loaded_first(self, path: str) -> bool:
        """Whether it is a set-up file of a runner, or a neighbour that only such a file imports."""
        if path in self._set_up_files:
            return not (self.include_code(path) or self._has_own_tests(path))
        beside = [each for each in self._set_up_files if dirname(each) == dirname(path)]
        if not beside or basename(dirname(path)) in ("", "src", "lib", "app"):
            return False
        others = [each for each in self.programs.of(name_of(path)) if each not in beside]
        return is_imported(path, self.read(beside)) and not is_imported(path, self.read(others))

    @cached_property
    def _set_up_files(self) -> set[str]:
        settings = self.read([each for each in self.files if is_runner_config(each)])
        manifests = self.read([each for each in self.files if basename(each) == "package.json"])
        texts = {**settings, **{path: with_test_keys("{}", text) for path, text in manifests.items()}}
        texts[""] = "\n".join(self.commands)
        named = {each for path, text in texts.items() for each in set_up_files(dirname(path), text)}
        return {path for path in self.files if path in named or splitext(path)[0] in named}

    def include_code(self, path: str) -> bool:
        others = (other for other in self.programs.of(name_of(path)) if other not in self.in_tests.texts)
        if kinds.may_be_helper(path):  # one app's factories import another's
            others = (other for other in others if basename(other) != basename(path))
        return is_imported(path, self.read(list(others)))

    def _is_plugin(self, path: str) -> bool:
        """A project that installs a plugin of pytest has that for its code."""
        settings = self.read([each for each in self.files if basename(each) in _PYTESTS_SETTINGS]).values()
        is_product = any("pytest11" in text for text in settings)
        return not is_product and is_plugin(path, (*settings, *self.commands))

    def _has_own_tests(self, path: str) -> bool:
        """A double has the name of what it stands for, and Go keeps a file's tests beside it."""
        if path.endswith(".go") or kinds.is_among_doubles(path):
            return dirname(path) in map(dirname, self.test_files)
        name = name_of(path) + splitext(path)[1]
        return name in (kinds.subject_of(f"/{basename(each)}")[1:] for each in self.test_files)


def step_places(files: Collection[str], read: Read) -> tuple[str, ...]:
    """Return how the paths of the code behind behave's and Cucumber's scenarios start."""
    if not any(path.endswith(".feature") for path in files):
        return ()
    folders = {path: found for path in files if (found := _STEP_FOLDER.match(path))}
    steps = {folders[path].group(0, 1) for path, text in read(folders).items() if _STEP.search(text)}
    return tuple(each for own, above in steps for each in (own, f"{above}support/", f"{above}environment.py"))
