"""Python before 3.11.5 loses its place when a round of `(?:…)*+` fails. `(?>…)*+` is always right."""

import gc
import importlib
import pkgutil
import re
from re import _constants, _parser

import bot
import sandbox

SAFE = {_constants.ATOMIC_GROUP, _constants.LITERAL, _constants.NOT_LITERAL, _constants.IN, _constants.ANY}


def is_unsafe(node):
    if not isinstance(node, tuple | list | _parser.SubPattern):
        return False
    if isinstance(node, tuple) and node and node[0] is _constants.POSSESSIVE_REPEAT:
        body = node[1][2]
        if len(body) > 1 or body[0][0] not in SAFE:
            return True
    return any(map(is_unsafe, node))


def test_the_check_tells_the_two_forms_apart():
    assert is_unsafe(_parser.parse(r"x(?:(?!a).)*+"))
    assert not is_unsafe(_parser.parse(r"\s*+(?>(?!a).)*+"))


def test_every_possessive_group_is_atomic():
    for package in (bot, sandbox):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith("__main__") and ".hooks." not in module.name:
                importlib.import_module(module.name)
    patterns = [each for each in gc.get_objects() if type(each) is re.Pattern]
    assert len(patterns) > 100
    assert [each.pattern for each in patterns if is_unsafe(_parser.parse(each.pattern, each.flags))] == []
