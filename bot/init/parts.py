"""The part of a repository that a command tests, and the paths for which CI runs it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from string import Template
from typing import Any

from bot.init.ci.expressions import text_of
from bot.init.ci.jobs import Job
from bot.init.ci.programs import Kind, kind_of_program
from bot.init.lines import Command
from bot.init.project import Project
from bot.init.recipes import MANIFESTS
from bot.tables import mapping, sequence, table_in
from bot.tasks.wrappers import program_name
from sandbox.repo import glob_syntax

_FEATURES = re.compile(r"""--features[ =]("[^"]*"|'[^']*'|\S+)""")  # Cargo's `crate/feature` is no path
_LANGUAGES = {
    "Python": (
        *("pytest", "unittest", "trial", "twisted.trial", "tox", "nox", "hatch", "manage.py"),
        *("ruff", "mypy", "flake8", "black"),
    ),
    "Node": ("npm", "pnpm", "yarn", "bun", "jest", "vitest", "mocha", "node", "eslint", "tsc"),
    "Rust": ("cargo",),
    "Go": ("go", "gotestsum"),
    "Java": ("mvn", "mvnw", "gradle", "gradlew"),
    "Ruby": ("rspec", "rake", "rails"),
    "PHP": ("phpunit", "pest", "composer"),
}
_A_FEW = re.compile(r"""\bmake .*\bdoctest$|\bpytest .*-[mk] (["']?)(?!not\b|\w*unit)\w+\1( |$)""")
_SELECT_NOTHING = ("--ignore", "--deselect", "--cov", "--rootdir", "--source", "--confcutdir")
_A_SUITE = 5  # files; fewer may only test a tool
_TEST_FILES = {
    "Python": ("test_*.py", "*/test_*.py", "*_test.py", "tests.py", "*/tests.py"),
    "Node": (
        *("*.test.[jt]s", "*.spec.[jt]s", "*.test.[jt]sx", "*.spec.[jt]sx"),
        *("test/*.[jt]s", "*__tests__/*"),
    ),
    "Rust": ("*.rs",),
    "Go": ("*_test.go",),
    "Java": ("*Test.java",),
    "Ruby": ("*_spec.rb", "*_test.rb"),
    "PHP": ("*Test.php",),
}


def folder_of(project: Project, command: Command) -> str:
    """Return the innermost folder with a manifest that the command runs in or names, or "" for the top."""
    stage = command.stages[-1]
    text = _FEATURES.sub("", " ".join(stage.commands))
    text = Template(text).safe_substitute(stage.env)
    words = [word.rpartition("=")[2].strip("'\"") for word in text.split()]
    for word in ("", *words):
        path = posixpath.normpath(posixpath.join(stage.folder, word))
        while path.strip("./"):
            if project.first(*(f"{path}/{name}" for name in MANIFESTS)) and not re.search(r"\btests?$", path):
                return path
            path = posixpath.dirname(path)
    return ""


def language_of(command: Command) -> str:
    return next((name for name, programs in _LANGUAGES.items() if command.purpose.runs(*programs)), "")


def untested_language(project: Project, tests: Sequence[Command]) -> str:
    """Return the language with the most files of tests, if the commands only run those of others."""
    run = {name for name, programs in _LANGUAGES.items() for each in tests if each.purpose.runs(*programs)}
    if any(words[0].endswith(".py") for each in tests for words in each.purpose.commands):
        run.add("Python")
    files = {name: project.matching(*patterns) for name, patterns in _TEST_FILES.items()}
    files["Rust"] = [path for path in files["Rust"] if "#[test]" in project.text(path)]
    counts = {name: len(paths) for name, paths in files.items()}
    most = max(counts, key=lambda name: (counts[name], name in run))
    is_missed = counts[most] >= _A_SUITE and most not in run
    return most if is_missed and run and all(map(language_of, tests)) else ""


def select_few(project: Project, tests: Sequence[Command]) -> bool:
    """Whether they run only doctests, one marker, or paths with less than a tenth of the files of tests."""
    if not tests:
        return False
    files = project.matching(*(each for name in _TEST_FILES.keys() - {"Rust"} for each in _TEST_FILES[name]))
    reached: set[str] = set()
    for command in (each for each in tests if not _A_FEW.search(each.bare)):
        calls = [words for words in command.purpose.commands if kind_of_program(words) is Kind.TEST]
        for words in [each for each in calls if program_name(each[0]) != "tox"] or [()]:
            given = (word for option, word in pairwise(words) if option not in _SELECT_NOTHING)
            paths = tuple(posixpath.normpath(f"{command.folder}/{word}") + "/" for word in given)
            reached.update([file for file in files if f"{file}/".startswith(paths)] or files)
    return len(reached) * 10 < len(files)


def paths_of(job: Job) -> tuple[str, ...]:
    """Return globs that match at least what CI's filters for this job do, or none if it may always run."""
    event = job.events.get("pull_request", job.events.get("push"))
    filters = list(_from_filter_job(job)) or sequence(mapping(event).get("paths"))
    globs = [re.sub(r"\*\*(?=[^/])", "**/*", each) for each in filters if isinstance(each, str)]
    has_other_syntax = any(set(glob) & set("?+(") for glob in globs)
    if len(globs) < len(filters) or has_other_syntax:
        return ()
    wanted = tuple(dict.fromkeys(glob for glob in globs if not glob.startswith("!")))
    try:
        for glob in wanted:
            glob_syntax.check(glob)
    except glob_syntax.GlobError:
        return ()
    return wanted


def _from_filter_job(job: Job) -> Iterator[Any]:
    """Yield the patterns of the dorny/paths-filter output that is the job's whole condition."""
    condition = text_of(job.fields.get("if")).strip("${} \n")
    if not (needed := re.fullmatch(r"needs\.([\w-]+)\.outputs\.([\w-]+) *== *'true'", condition)):
        return
    other = mapping(job.document.content, "jobs", needed[1])
    output = text_of(mapping(other, "outputs").get(needed[2])).strip("${} ")
    for step in map(mapping, sequence(other.get("steps"))):
        if text_of(step.get("uses")).startswith("dorny/paths-filter@"):
            filters = table_in("filters.yml", text_of(mapping(step, "with").get("filters")))
            patterns = sequence(filters.get(output.removeprefix(f"steps.{step.get('id')}.outputs.")))
            # To that action, a negated pattern matches every other file.
            yield from (each if isinstance(each, str) and each[:1] != "!" else None for each in patterns)
