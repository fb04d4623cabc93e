"""Maven's pom.xml, which holds the tests' settings beside the code's."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, SubElement, canonicalize, fromstring, tostring

_SETTING = re.compile(r"testResources|argLine|skip(Tests|ITs)|(maven\.test|surefire|failsafe)\..*")
_RUNNERS = ("maven-surefire-plugin", "maven-failsafe-plugin")

_Place = tuple[tuple[str, str | None], ...]  # the tag and the `id` of each element around a setting


def with_test_settings(code: str, tests: str) -> str:
    """Return the pom `code` with the test settings of `tests`."""
    try:
        ours, theirs = _parsed(code), _parsed(tests)
        own, wanted = [*_take_settings(ours)], [*_take_settings(theirs)]
    except (ParseError, RecursionError):
        return code
    if [(place, _text(each)) for place, each in own] == [(place, _text(each)) for place, each in wanted]:
        return code
    if _text(ours) == _text(theirs):
        return tests
    for place, setting in wanted:
        _element_at(ours, place).append(setting)
    return tostring(ours, encoding="unicode")


def without_test_settings(text: str) -> str:
    try:
        root = _parsed(text)
        list(_take_settings(root))
    except (ParseError, RecursionError):
        return text
    return _text(root)


def _parsed(text: str) -> Element:
    """Maven reads a pom without its namespace too. The declared encoding no longer applies."""
    return fromstring(re.sub(r"""<\?xml[^>]*>|\sxmlns=["'][^"']*["']""", "", text).encode(errors="replace"))


def _text(element: Element) -> str:
    return canonicalize(tostring(element), strip_text=True)


def _take_settings(parent: Element, place: _Place = ()) -> Iterator[tuple[_Place, Element]]:
    """Remove the test settings, and the elements that held nothing else."""
    for child in list(parent):
        if _SETTING.fullmatch(child.tag) or child.findtext("artifactId", "").strip() in _RUNNERS:
            parent.remove(child)
            yield place, child
        elif len(child):
            yield from _take_settings(child, (*place, (child.tag, child.findtext("id"))))
            if not len(child):
                parent.remove(child)


def _element_at(root: Element, place: _Place) -> Element:
    for tag, id in place:
        found = next((each for each in root.findall(tag) if each.findtext("id") == id), None)
        root = SubElement(root, tag) if found is None else found
    return root
