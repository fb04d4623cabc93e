"""Build files and manifests, which hold the tests' configuration beside the code's."""

import json
import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from bot.guard.kinds import CHECK_SETTINGS
from bot.proof.parts.lines import lines_of

_ABOUT_TESTS = re.compile(
    r"(?<![a-z])(?:(?:py|c|g|doc|next|unit)?test(?:s|ing|env)?|check|tox|jest|mocha|vitest|ava|"
    rf"{'|'.join(CHECK_SETTINGS)})(?![a-z])",
    re.I,
)
# What decides whether the tests' assertions are compiled.
_SETS_ASSERTIONS = re.compile(r"\[profile\.dev\b|\bset ?\(\s*CMAKE_BUILD_TYPE\b")
_NO_ASSERTIONS = re.compile(r" ?(?:-D)?(?<![A-CE-Z_])NDEBUG\b(?:=\w+)?")
_NAME = re.compile(r"[\w-]+")
_EXECUTABLE = re.compile(r"^add_executable\(\s*([\w-]+)", re.I | re.M)
_FUNCTION = re.compile(r"(?:function|macro) ?\(\s*(\w+)", re.I)
_ASSIGNMENT = re.compile(r"(?:set ?\(|list ?\(APPEND )?\s*(\w+)\s*(?:[:+?]?=|\s)(.*)", re.I | re.S)
_FOR_THE_COMPILER = re.compile(r"(?<![\w/])-[A-Za-z]|\.(?:c|cc|cpp|cxx|o|a)\b|\$")
_START = re.compile(r"(\w+)(?: ?\(\s*(?:APPEND )?([\w-]+))?")
_OPENS = ("if", "foreach", "while", "function", "macro", "define")
_CLOSES = ("else", "elif", "end")


def with_test_rules(code: str, tests: str) -> str:
    """Return the Makefile, CMake, Meson or Gradle file `code` with the test rules of `tests`."""
    if not _NO_ASSERTIONS.search(tests):
        code = _NO_ASSERTIONS.sub("", code)
    names = _test_programs(code, tests) | _test_programs(tests, code)
    for rules in (_rules(code), _rules(tests)):
        names |= _test_functions(rules) | _test_variables(rules)
    return _merged(
        _rules(code), _rules(tests), lambda rule: _is_test_rule(rule) or not names.isdisjoint(_subjects(rule))
    )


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
    """The CMake functions that add tests, and no library."""
    found = (_FUNCTION.match(rule) for rule in rules if "add_test" in rule and "add_library" not in rule)
    return {each[1] for each in found if each}


def _test_variables(rules: Sequence[str]) -> set[str]:
    """The variables that only test rules read, less any that may say how the code is compiled for them."""
    assigned = [each for each in map(_ASSIGNMENT.match, rules) if each]
    names = {each[1] for each in assigned} - {
        each[1] for each in assigned if _FOR_THE_COMPILER.search(each[2])
    }
    of_tests, others = set[str](), set[str]()
    for rule in rules:
        is_test = _is_test_rule(rule)
        for in_a_definition, name in re.findall(r"(=?)\$[({](\w+)", rule):
            (of_tests if is_test and not in_a_definition else others).add(name)
    return names & of_tests - others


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
        return rule[0].lower().startswith(_OPENS)
    return (line[0] in " \t)]}" and bool(line.strip())) or rule[-1].rstrip().endswith("\\")


def _is_test_rule(rule: str) -> bool:
    lines = [line.partition("#")[0] for line in rule.splitlines()]
    return any(_ABOUT_TESTS.search(line) or _SETS_ASSERTIONS.search(line) for line in lines)
