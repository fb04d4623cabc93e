"""One id joins a rule's code, its docs and its test."""

import re

from bot.guard.protected import protection
from bot.guard.rules import Rule
from tests.support.needs import ROOT

PAGE = (ROOT / "docs" / "security.md").read_text()


def test_the_manual_has_one_row_for_each_rule():
    assert sorted(re.findall(r'(?m)^\| <a id="([a-z.-]+)"></a>`\1` \|', PAGE)) == sorted(Rule)


def test_each_rule_is_named_by_a_test():
    tests = "\n".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    assert [rule for rule in Rule if rule not in tests and f"Rule.{rule.name}" not in tests] == []


def test_what_the_manual_calls_protected_is():
    examples = PAGE.partition("A path is protected if")[2].partition(". `bot/")[0]
    unprotected = [path for path in re.findall(r"`(.+?)`", examples) if not protection(path, (), ())]
    assert unprotected == [".gitignore"]
