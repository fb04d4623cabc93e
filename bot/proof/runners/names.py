"""Tell a failure that shows only a missing name from one that shows wrong behaviour.

An error that names something which the test and its helpers never mention comes from the code under test,
such as a misspelt attribute. That is behaviour.
"""

import re

from bot.proof.runners.text import mentions

_PYTHON_VALUES = "NoneType|bool|int|float|complex|str|bytes|list|tuple|dict|set|frozenset|generator|coroutine"
_PYTHON_LOAD = re.compile(r"^(?:E +)?(?:Import|ModuleNotFound|Syntax|Indentation|Tab)Error\b", re.MULTILINE)
_PYTHON = (
    r"ImportError: cannot import name '(\w+)'",
    r"ModuleNotFoundError: No module named '(?:\w+\.)*(\w+)'",
    r"NameError: name '(\w+)' is not defined",
    rf"AttributeError: (?!'(?:{_PYTHON_VALUES})' object).* (?:has no|not have the) attribute '(\w+)'",
    r"AttributeError: (\w+)$",  # a member of an enum, before Python 3.12
    r"TypeError: .* unexpected keyword arguments?:? '(\w+)'",
    r"TypeError: (?:[\w<>]+\.)*(\w+)\(\) takes (?:no arguments|.* positional arguments? but)",
    r"where False = hasattr\(.*, '(\w+)'\)",
    # A field that a model of Django, SQLAlchemy or pydantic does not have.
    r"TypeError: '(\w+)' is an invalid keyword argument",
    r"""(?:has no field(?: named)?|has no property|Cannot resolve keyword) ['"](\w+)['"]""",
)
_ROUTE_OR_COMMAND = re.compile(
    r"(?:Reverse for|build url for endpoint|Unknown command:) '([\w.-]+)'(?! with|\. Did you forget)"
)
_IN_A_FIXTURE = re.compile(r"DeserializationError: .*(?:has no field named|Invalid model identifier)")
_JAVASCRIPT_LOAD = re.compile(
    r"Cannot find (?:module|package)|Failed to (?:resolve import|load url)|\bSyntaxError: |\berror TS\d+"
)
_JAVASCRIPT = (
    r"Cannot find (?:module|package) '(?:[^'\n]*/)?([\w-]+)[^'\n/]*'",
    r"ReferenceError: ([\w$]+) is not defined",
    # `assert.throws` quotes only the message of the error that it got.
    r"(?:TypeError: |\+ +message: '|Error message:\s+).*?([\w$]+)\)?(?:\(\.\.\.\))?"
    r" is not a (?:function|constructor)",
)
_RUBY_LOAD = re.compile(r"\b(?:Load|Syntax)Error\b")
_RUBY = (
    r"uninitialized constant (?:\w+::)*(\w+)",
    r"undefined (?:local variable or )?method [`'](\w+)[?!=]?' for "
    r"(?!nil|true|false|.*\b(?:Integer|Float|String|Symbol|Array|Hash)$)",
    r"unknown keywords?: :?(\w+)",
    r"cannot load such file -- (?:.*/)?(\w+)",
    r"(?:private|protected) method [`'](\w+)",
    # A matcher's or a double's own words for it.
    r">(?: \([\w:]+\))? to respond to [`:#](?:has_)?(\w+)",
    r"does not implement the (?:instance|class) method: (\w+)",
)
_PREDICATE = re.compile(r"\b(?:be_(?:an?_)?|have_)")  # `be_empty` calls `empty?`
_PHP = (
    r"Call to undefined (?:function|method) (?:[\w\\]+(?:::|\\))?(\w+)\(",
    r"(?:Class|[Ii]nterface|Trait|Enum) [\"'](?:\w+\\)*(\w+)[\"'] (?:not found|does not exist)",
    r"Undefined property: (?!stdClass)[\w\\]+::\$(\w+)",
    r'Trying to configure method "(\w+)"',
    r"Undefined (?:class )?constant [\"']?(?:[\w\\]+::)?(\w+)",
    r"Unknown named parameter \$(\w+)",
    r"Failed opening required '(?:[^'\n]*/)?(\w+)",
)
_LINK = re.compile(
    r"\b(?:NoSuch(?:Method|Field)(?:Error|Exception)|NoClassDefFoundError|ClassNotFoundException"
    r"|Missing(?:Method|Field)Exception|TypeLoadException)\b|\bundefined symbol\b"
)
_BUILD = re.compile(
    r"^\S+:\d+(?::\d+)?: (?:fatal )?error: (?!.*(?:Failure|Expected))|undefined reference to |^error\[E\d+\]"
    r"|^error: could not compile|\[(?:build|setup) failed\]|\berror (?:TS|CS|FS|BC)\d+|COMPILATION ERROR"
    r"|^e: \S+\.kts?\b|^> Compilation (?:failed|error)|^ld(?:\.\w+)?: error|^Undefined symbols",
    re.MULTILINE,
)
_NO_PROGRAM = re.compile(
    r"^\S+: (?:line )?\d+: \S+: (?:command )?not found$|^\S*sh: (?:\d+: cannot open )?\S+: No such file"
    r"|^\S+: line \d+: \./\S+: No such file|^g?make\S*: (?:\*\*\* No rule to make target|\S+: No such file)"
    r"|^(?:cc1\w*|\S*(?:cc|\+\+|clang)): (?:fatal )?error: .*[Nn]o such file|^\S*python\S*: can't open file"
    r"|^(?:\S+: (?:line )?\d+: )?(?:cd|pushd|cp|mv|ln|touch|chmod): .*(?:No such file|can't cd to)",
    re.MULTILINE,
)
# As argparse, Click and clap refuse one, or as a home-made runner prints Python's error.
_NO_SUCH_NAME = re.compile(
    r"error: (?:argument .*: invalid choice|unrecognized (?:arguments|subcommand)|unexpected argument)"
    r"|Error: No such (?:command|option)|\bmodule '[\w.]+' has no attribute"
)
# As argparse, clap, Cobra and the like name an option that they do not have.
_REFUSED_OPTION = re.compile(
    r"(?i)(?:unexpected argument|unrecognized (?:arguments|option)|(?:unknown|no such) (?:flag|option)"
    r"|flag provided but not defined):? '?(--?[a-z][\w-]*)"
)
_BEHAVIOUR = re.compile(r"\bAssertion(?:Error|Failed)|Assertion .* failed|panicked at|^\s*--- FAIL", re.M)
_LONGEST_LINE = 500


def in_python(error: str, test_text: str, loading: bool) -> bool:
    if (loading and _PYTHON_LOAD.search(error)) or _IN_A_FIXTURE.search(_short_lines(error)):
        return True
    return _named(_PYTHON, error, test_text, loading) or _lacks_a_route(error, test_text)


def _lacks_a_route(error: str, test_text: str) -> bool:
    """The test must quote its whole name, which is often a common word."""
    quoted = (rf"""['":]{re.escape(name)}['"]""" for name in _ROUTE_OR_COMMAND.findall(error))
    return any(not test_text or re.search(each, test_text) for each in quoted)


def in_javascript(error: str, test_text: str, loading: bool) -> bool:
    if loading and _JAVASCRIPT_LOAD.search(error):
        return True
    return _named(_JAVASCRIPT, error, test_text, loading)


def in_ruby(error: str, test_text: str, loading: bool) -> bool:
    if loading and _RUBY_LOAD.search(error):
        return True
    counts = re.search(
        r"wrong number of arguments \(given (\d{1,3}), expected (?:\d+\.\.)?(\d{1,3})\)", error
    )
    is_parameter = bool(counts and int(counts[1]) > int(counts[2]))
    return is_parameter or _named(_RUBY, error, test_text + _PREDICATE.sub("", test_text), loading)


def in_php(error: str, test_text: str, loading: bool) -> bool:
    return _named(_PHP, error, test_text, loading)


def in_linking(error: str) -> bool:
    """Return whether a compiled test failed to find a class, member or symbol when it ran."""
    return bool(_LINK.search(error.partition("\n")[0]))


def refuses_option(error: str, test_text: str) -> bool:
    """Return whether a program lacks an option that the test passes, and not one that the code does."""
    refusals = (each for each in _REFUSED_OPTION.finditer(error) if each[0] not in test_text)  # or expected
    return any(mentions(test_text, each[1]) for each in refusals)


def missing_members(error: str) -> list[str]:
    """Return the names that an error misses in a module, a class or an object. A variable is none."""
    patterns = (each for each in (*_PYTHON, *_JAVASCRIPT, *_RUBY, *_PHP) if "is not defined" not in each)
    return [name for each in patterns for name in re.findall(each, _short_lines(error), re.MULTILINE)]


def is_build_error(output: str) -> bool:
    return bool(_BUILD.search(_short_lines(output)))


def in_output(output: str) -> bool:
    """Return whether the output of a command with no results by test shows only missing names."""
    if _BEHAVIOUR.search(output := _short_lines(output)):
        return False
    readers = (in_python, in_javascript, in_ruby, in_php)
    signs = (_LINK, _NO_PROGRAM, _NO_SUCH_NAME, _REFUSED_OPTION)
    if is_build_error(output) or any(each.search(output) for each in signs):
        return True
    return any(reader(output, "", True) for reader in readers)


def _named(patterns: tuple[str, ...], error: str, test_text: str, loading: bool) -> bool:
    error = _short_lines(error)
    names = [name for pattern in patterns for name in re.findall(pattern, error, re.MULTILINE)]
    if loading or not test_text:
        return bool(names)
    return any(mentions(test_text, name) for name in names)


def _short_lines(text: str) -> str:
    """Cut long lines, on which these patterns would be slow."""
    return "\n".join(line[:_LONGEST_LINE] for line in text.splitlines())
