"""What ctest and Meson share. Each of their tests is a program, and neither names its source file."""

import re

from bot.proof.runners.sources import Sources

SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".m", ".mm")
DECLARATION = r"^[ \t]*(?:TEST(?:_[FP]|_CASE)?|TYPED_TEST|SCENARIO|BOOST_AUTO_TEST_CASE)\("

_FAILURE = re.compile(r"^.*(?:: Failure$|: FAILED:|: ERROR: |: error: |Assertion .* failed)", re.MULTILINE)
_MACRO = re.compile(r'\bTEST(?:_[FP])?\(\s*(\w+),\s*(\w+)|\b(?:TEST_CASE|SCENARIO)\(\s*"([^"\n]+)"')


def failure_in(printed: str) -> str:
    """Return the output from the first failed assertion on, or "" if none is recognised."""
    failure = _FAILURE.search(printed)
    return printed[failure.start() :].partition("\n[  FAILED")[0] if failure else ""


def files_by_test(sources: Sources) -> dict[str, str]:
    """Return the source file of each test that is named after its file or declared with a usual macro."""
    files: dict[str, str] = {}
    for path in sources.find(*(f"**/*{suffix}" for suffix in SUFFIXES)):
        if "test" in path.lower() and "CMakeFiles/" not in path:
            stem = path.rpartition("/")[2].partition(".")[0]
            bare = stem.removeprefix("test_").removesuffix("_test")
            macros = (title or f"{suite}.{test}" for suite, test, title in _MACRO.findall(sources.text(path)))
            for test in (stem, bare, *macros):
                files.setdefault(test, path)
    return files


def locate(name: str, file: str, sources: Sources) -> list[str]:
    return [test for test, path in files_by_test(sources).items() if name in (test, path)]
