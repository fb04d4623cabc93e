"""Build files and manifests, which hold the tests' configuration beside the code's."""

import json
import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from bot.guard.kinds import CHECK_SETTINGS
from bot.proof.parts.lines import lines_of

_ABOUT_TESTS = re.compile(
    r"(?<![a-z])(?:(?:py|c|g|doc|next|unit|mini)?test(?:s|ing|env)?|check|tox|jest|mocha|vitest|ava|rspec|"
    rf"{'|'.join(CHECK_SETTINGS)})(?![a-z])",
    re.I,
)
# What decides whether the tests' assertions are compiled.
_SETS_ASSERTIONS = re.compile(r"\[profile\.dev\b|\bset ?\(\s*CMAKE_BUILD_TYPE\b")
_NO_ASSERTIONS = re.compile(r"(?:[ \t]+|(?<=\())-DNDEBUG(?![^\s)])|(?<=definitions\()NDEBUG(?=\))")
_OF_THE_TESTS = re.compile(r"(\w+_)?(expected|cases)(_\w+)?", re.I)  # a variable
_NAME = re.compile(r"[\w-]+")
_EXECUTABLE = re.compile(r"^add_executable\(\s*([\w-]+)", re.I | re.M)
_FUNCTION = re.compile(r"(?:function|macro) ?\(\s*(\w+)", re.I)
_START = re.compile(r"(\w+)(?: ?\(\s*(?:APPEND )?([\w-]+))?")
_OPENS = ("if", "foreach", "while", "function", "macro", "define")
_IN_A_RAKEFILE = re.compile(r"ENV\[|task :spec\b")
_RUBY_BLOCK = re.compile(r" do( \|.*\|)?\s*$")
_CLOSES = ("else", "elif", "end")


def with_test_rules(code: str, tests: str) -> str:
    """Return the Makefile, CMake, Meson, Gradle or Rake file `code` with the test rules of `tests`."""
    ours, theirs = _rules(code if "NDEBUG" in tests else _NO_ASSERTIONS.sub("", code)), _rules(tests)
    names = _test_programs(code, tests) | _test_programs(tests, code) | _test_functions([*ours, *theirs])

    def is_test(rule: str) -> bool:
        return _is_test_rule(rule) or any(
            each in names or _OF_THE_TESTS.fullmatch(each) for each in _subjects(rule)
        )

    return _merged(ours, theirs, is_test)


def with_test_sections(code: str, tests: str) -> str:
    """Return the TOML or INI file `code` with the test sections of `tests`."""
    ours, theirs = (re.split(r"(?m)^(?=\[)", text) for text in (code, tests))
    return _merged(ours, theirs, lambda section: _is_test_rule(section.partition("\n")[0]))


def with_test_keys(code: str, tests: str) -> str:
    """Return the package.json or composer.json `code` with the test scripts and settings of `tests`."""
    try:
        ours, theirs = json.loads(code), json.loads(tests)
        merged = _swap_keys(ours, theirs)
        if scripts := _swap_keys(ours.get("scripts", {}), theirs.get("scripts", {})):
            merged["scripts"] = scripts
    except (ValueError, AttributeError, RecursionError):
        return code
    if merged == ours:
        return code
    return tests if merged == theirs else json.dumps(merged, indent=2) + "\n"


def _test_programs(text: str, other: str) -> set[str]:
    """The CMake programs that only `text` has, and that its test rules mention."""
    programs = set(_EXECUTABLE.findall(text)) - set(_EXECUTABLE.findall(other))
    return programs.intersection(_NAME.findall("".join(filter(_is_test_rule, _rules(text)))))


def _test_functions(rules: Sequence[str]) -> set[str]:
    """The CMake functions that add tests, and build nothing."""
    adding = (
        rule for rule in rules if "add_test" in rule and not re.search("add_(library|executable)", rule)
    )
    return {found[1] for found in map(_FUNCTION.match, adding) if found}


def _subjects(rule: str) -> list[str]:
    """The command or the variable that starts a rule, and the first argument of a CMake command."""
    found = _START.match(rule)
    return [name for name in found.groups() if name] if found else []


def _swap_keys(ours: dict[str, object], theirs: dict[str, object]) -> dict[str, object]:
    kept = {key: value for key, value in ours.items() if not _ABOUT_TESTS.search(key)}
    return kept | {key: value for key, value in theirs.items() if _ABOUT_TESTS.search(key)}


def _merged(ours: list[str], theirs: list[str], is_test: Callable[[str], bool]) -> str:
    blocks: list[str] = []
    for _, start, end, their_start, their_end in SequenceMatcher(None, ours, theirs).get_opcodes():
        mine, other = ours[start:end], theirs[their_start:their_end]
        if mine == other or not any(map(is_test, (*mine, *other))):
            blocks += mine
        elif len(mine) == len(other):
            blocks += [b if is_test(a) or is_test(b) else a for a, b in zip(mine, other, strict=True)]
        else:
            blocks += [*(block for block in mine if not is_test(block)), *filter(is_test, other)]
    return "".join(block.removesuffix("\n") + "\n" for block in blocks[:-1] if block) + "".join(blocks[-1:])


def _rules(text: str) -> list[str]:
    """Cut the text at each line that starts in the first column and continues nothing."""
    rules: list[list[str]] = []
    for line in lines_of(text):
        if rules and _continues(rules[-1], line):
            rules[-1].append(line)
        else:
            rules.append([line])
    return ["".join(rule) for rule in rules]


def _continues(rule: list[str], line: str) -> bool:
    if line.lower().startswith(_CLOSES):
        return rule[0].lower().startswith(_OPENS) or bool(_RUBY_BLOCK.search(rule[0]))
    return (line[0] in " \t)]}" and bool(line.strip())) or rule[-1].rstrip().endswith("\\")


def _is_test_rule(rule: str) -> bool:
    lines = [line.partition("#")[0] for line in rule.splitlines()]
    is_named = any(_ABOUT_TESTS.search(line) or _SETS_ASSERTIONS.search(line) for line in lines)
    return is_named or bool(_IN_A_RAKEFILE.match(rule))
