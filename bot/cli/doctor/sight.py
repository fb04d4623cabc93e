"""Shows by experiment that the tests run the copy's code: breaks it in a throw-away copy, and runs them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import PurePosixPath

from bot.cli.doctor.findings import Finding, setting
from bot.cli.doctor.trial import Trial, try_command
from bot.context.run_context import RunContext
from bot.guard.kinds import is_manifest
from bot.proof.parts import Layout, kinds
from bot.proof.runs import Run
from bot.settings import Settings
from bot.words import count
from sandbox.workspace.notes import listed
from sandbox.workspace.workspace import Workspace

_BROKEN = "broken by glovebox doctor"
# Each text fails when it is run or compiled. It is valid where it can be, or a linter or a coverage
# report in the command would notice it in the tests' place.
_LANGUAGES = {
    ".py": f'raise RuntimeError("{_BROKEN}")\n',
    ".js .cjs .mjs .jsx .ts .cts .mts .tsx": f'throw new Error("{_BROKEN}");\n',
    ".c .h .cc .cpp .cxx .hh .hpp": f'#error "{_BROKEN}"\n',
    ".rs": f'compile_error!("{_BROKEN}");\n',
    ".rb": f'raise "{_BROKEN}"\n',
    ".php": f'<?php throw new Exception("{_BROKEN}");\n',
    ".sh .bash": "exit 97\n",
}
_ANY_LANGUAGE = f") {_BROKEN} (\n"
_BUILD_SCRIPTS = ("build.rs", "manage.py", "versioneer.py", "hatch_build.py", "*.config.*", "*.d.ts")
_SIDE_FOLDERS = ("scripts", "tools", "ci", "vendor", "third_party", "third-party", "contrib", "fuzz")
# A build file at the top of the repository, and the command that rebuilds the project.
_REBUILDS = {
    "setup.py": "python setup.py build_ext --inplace",
    "CMakeLists.txt": "cmake --build build",
    "meson.build": "meson compile -C build",
    "Makefile": "make",
    "package.json": "npm run build",
    "pyproject.toml": "pip install --no-index --no-deps --no-build-isolation -e .",
}


def check(workspace: Workspace, context: RunContext, trials: Sequence[Trial]) -> Iterator[Finding]:
    suites = [trial for trial in trials if not trial.is_check]
    commands = [trial.command for trial in trials]
    if not suites:
        text = "Every command is a linter or a type checker, so no fix can be proven."
        edit = setting(test_command=["COMMAND THAT RUNS THE TESTS", *commands])
        yield Finding("only-checks", "note", text, "Add the tests to `test-command`.", edit)
        return
    files, test_paths = workspace.base_files, context.settings.test_paths
    main, others = context.switch.wait(lambda: sources(files, workspace.base_contents, suites, test_paths))
    if not main:
        text = "No source file was found beside the tests, so it was not shown that they run the copy's code."
        fix = "If source files were taken for tests, name the tests in `test-paths`."
        yield Finding("sees-code", "note", text, fix, setting(test_paths="tests/"))
        return
    noticed, stale_code = _break(workspace, context, suites, main)
    data = {"broken": main, "noticed": noticed}
    what = f"{listed(main, 2)} broken in a throw-away copy"
    if noticed:
        yield Finding("sees-code", "ok", f"The tests run the copy's code: with {what}, they fail.", data=data)
        return
    text = " ".join([f"With {what}, the tests give the same results.", *stale_code])
    # A command that prints nothing and reports no test may not be meant to run the code.
    is_certain = bool(stale_code) or any(trial.run.reported or trial.run.output.strip() for trial in suites)
    if not stale_code and others and _break(workspace, context, suites, others)[0]:
        text += f" They do notice when the {count(len(others), 'other source file')} are broken."
        is_certain = False
    fix = (
        "If they should test those files, they run an old install or build. Install or build in the command."
    )
    edit = setting(test_command=_with_rebuild(context.settings, suites[0].command, files, main))
    yield Finding("sees-code", "FAIL" if is_certain else "note", text, fix, edit, data)


def extensions(workspace: Workspace, context: RunContext, trials: Sequence[Trial]) -> Iterator[Finding]:
    """Change a source of each compiled extension, and see whether a command rebuilds it.

    The change is harmless, since a build that fails may fall back on the old extension without a word.
    """
    wait = context.switch.wait
    suites = [trial for trial in trials if not trial.is_check]
    paths = wait(workspace.extension_sources) if suites else ()
    if not paths:
        return
    contents = wait(lambda: workspace.base_contents(paths))
    patch = wait(lambda: workspace.overwrite({path: content + b"\n" for path, content in contents.items()}))
    for suite in suites:
        one_test = dict(islice(((name, case) for name, case in suite.run.tests.items() if case.passed), 1))
        if try_command(workspace, context, suite.command, patch, one_test or None).stale_code:
            text = f"The tests do not rebuild the extension, so a fix to {listed(paths)} is `inconclusive`."
            edit = setting(
                test_command=_with_rebuild(context.settings, suite.command, workspace.base_files, paths)
            )
            yield Finding(
                "not-rebuilt", "note", text, "Rebuild it before the tests.", edit, {"sources": paths}
            )
            return
    yield Finding("rebuilt", "ok", f"The tests rebuild the extension when {listed(paths)} changes.")


def sources(
    files: Collection[str],
    read: Callable[[Collection[str]], Mapping[str, bytes]],
    suites: Sequence[Trial],
    test_paths: Sequence[str],
) -> tuple[list[str], list[str]]:
    """Return the project's main source files, and the others.

    The main ones share a language and a top folder. They are many, since no one file is sure to be run.
    Bytes decide, since a library of one file often lies beside several small demos or tools.
    """
    layout = Layout(files, lambda _: {}, {trial.command: [trial.run] for trial in suites}, test_paths)
    tested = {_broken(case.file) for trial in suites for case in trial.run.tests.values() if case.file}
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path in sorted(files):
        if _may_be_source(path) and not layout.is_test(path):
            groups[_broken(path), path.rpartition("/")[0].partition("/")[0]].append(path)

    def rank(key: tuple[str, str]) -> tuple[bool, bool, bool, int]:
        language, folder = key
        is_script = groups[key][0].endswith((".sh", ".bash"))
        size = sum(map(len, read(groups[key]).values()))
        return folder not in _SIDE_FOLDERS, not is_script, language in tested, size

    ranked = [groups[key] for key in sorted(groups, key=rank, reverse=True)]
    return next(iter(ranked), []), [path for group in ranked[1:] for path in group]


def notices(before: Run, after: Run) -> bool:
    """Whether the run on broken code is worse than the one on the unchanged code."""
    if not (before.reported and after.reported) or after.failed_without_report:
        return not after.green
    passed, still = ({name for name, case in run.tests.items() if case.passed} for run in (before, after))
    return (
        not passed <= still
        or not set(after.failures) <= set(before.failures)
        or any(_BROKEN in after.tests[name].detail for name in after.failures)
    )


def _may_be_source(path: str) -> bool:
    if not kinds.is_program(path) or is_manifest(path) or any(map(PurePosixPath(path).match, _BUILD_SCRIPTS)):
        return False
    in_tests = any(map(kinds.is_test_folder, path.split("/")[:-1]))
    is_for_tests = in_tests or kinds.has_test_name(path) or kinds.is_expected_output(path)
    return kinds.may_be_shipped(path) and not is_for_tests and not path.startswith(".")


def _broken(path: str) -> str:
    suffix = PurePosixPath(path).suffix
    return next((text for suffixes, text in _LANGUAGES.items() if suffix in suffixes.split()), _ANY_LANGUAGE)


def _break(
    workspace: Workspace, context: RunContext, suites: Sequence[Trial], paths: Sequence[str]
) -> tuple[bool, list[str]]:
    """Return whether a command notices the broken files, and what is known to be stale."""
    patch = context.switch.wait(lambda: workspace.overwrite({path: _broken(path).encode() for path in paths}))
    stale_code: list[str] = []
    for suite in suites:
        trial = try_command(workspace, context, suite.command, patch)
        if notices(suite.run, trial.run):
            return True, []
        stale_code += trial.stale_code
    return False, list(dict.fromkeys(stale_code))


def _with_rebuild(
    settings: Settings, suite: str, files: Collection[str], changed: Sequence[str]
) -> list[str]:
    """Return the `test-command` that holds `suite`, with the step that most likely rebuilds `changed`."""
    commands = next(
        (each.test_command for each in settings.suite if suite in each.test_command), settings.test_command
    )
    step = next(
        (step for file, step in _REBUILDS.items() if file in files), "COMMAND THAT BUILDS THE PROJECT"
    )
    if changed[0].endswith(".py"):
        step = 'export PYTHONPATH="$PWD/src"' if changed[0].startswith("src/") else 'export PYTHONPATH="$PWD"'
    return [f"{step} && {command}" if command == suite else command for command in commands]
