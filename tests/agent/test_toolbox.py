import pytest

from bot.agent.tools.toolbox import InvalidCall, Toolbox

MB = 1024 * 1024


def errors(name, arguments):
    try:
        Toolbox(web=True).parse(name, arguments)
    except InvalidCall as invalid:
        return invalid.errors
    return []


@pytest.mark.parametrize(
    ("name", "rest", "field", "good", "bad"),
    [
        ("read_file", {"path": "a"}, "offset", [1, 1_000_000], [0, 1_000_001, "1", 1.5, True, None]),
        ("read_file", {"path": "a"}, "limit", [1, 2_000], [0, 2_001]),
        ("read_file", {}, "path", ["é/a b"], ["", "a\0b", 7, "\ud800"]),
        ("write_file", {"path": "a"}, "content", ["", "x" * MB], ["x" * (MB + 1), "é" * MB, "\ud800"]),
        ("edit_file", {"path": "a", "new_string": ""}, "old_string", ["x" * MB], ["", "x" * (MB + 1)]),
        ("edit_file", {"path": "a", "old_string": "a"}, "new_string", ["x" * MB], ["x" * (MB + 1)]),
        (
            "edit_file",
            {"path": "a", "old_string": "a", "new_string": "b"},
            "replace_all",
            [True],
            ["true", 1],
        ),
        ("run_bash", {}, "command", ["x", "x" * 102_400], ["", "x" * 102_401, ["ls"]]),
        ("run_bash", {"command": "x"}, "timeout", [0.5, 600, 120_000, None], [0, "9", True]),
        ("grep", {"pattern": "a"}, "context", [0, 500], [-1, 501]),
        ("run_tests", {}, "tests", [[], ["a.py::test[$(x) y]"]], ["a.py", [""]]),
        ("webfetch", {}, "url", ["x" * 4096], ["x" * 4097]),
        ("glob_files", {}, "pattern", ["**/*.py", "a..b"], ["/etc/*", "../*", "a/../../*", "~/*"]),
        ("grep", {"pattern": "a"}, "include", ["*.py"], ["/etc/*"]),
        (
            "todo",
            {},
            "items",
            [[], [{"text": "a", "status": "done"}]],
            [["a"], [{"text": "a", "status": "?"}]],
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_bound_refuses_only_what_is_past_it(name, rest, field, good, bad):
    assert not any(errors(name, {**rest, field: value}) for value in good)
    assert all(errors(name, {**rest, field: value})[0].startswith(field) for value in bad)


def test_all_faults_come_together():
    found = errors("read_file", {"offset": 0, "limit": "9", "colour": "red"})
    assert sorted(error.split(":")[0] for error in found) == ["colour", "limit", "offset", "path"]


def test_a_long_command_points_to_write_file():
    assert "write_file" in errors("run_bash", {"command": "x" * 200_000})[0]


@pytest.mark.parametrize(("name", "arguments"), [("rm_rf", {}), ("run_tests", []), ("run_tests", None)])
def test_an_unknown_tool_or_an_input_that_is_no_object_is_refused(name, arguments):
    assert errors(name, arguments)


def test_editing_and_web_tools_exist_only_where_they_may_be_used():
    def names(**options):
        return {spec.name for spec in Toolbox(**options).specs()}

    assert names() - names(read_only=True) == {"write_file", "edit_file"}
    assert names(web=True) - names() == {"webfetch"}
    with pytest.raises(InvalidCall):
        Toolbox(read_only=True).parse("write_file", {"path": "a", "content": "b"})
