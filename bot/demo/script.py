"""The demo's issue, and the replies that stand in for Claude's when there is no key."""

from typing import Any

ISSUE = """\
parse("1h30m") gives 1800

I set a timeout of `1h30m` and my job was killed after half an hour. `parse("90m")` is fine.
"""

_STEPS = ("Reproduce the bug", "Add a regression test", "Fix the parser and run the tests")
_ANCHOR = "    def test_nonsense_is_refused(self):\n"
_NEW_TEST = '    def test_parts_add_up(self):\n        self.assertEqual(parse("1h30m"), 5400)\n\n'
_SUMMARY = (
    "`parse` kept only the last part of a duration, because its loop assigned to `total` instead of "
    "adding to it. It now adds the parts up, and `test_parts_add_up` covers `1h30m`."
)


def _call(name: str, **arguments: object) -> dict[str, Any]:
    return {"type": "tool_use", "name": name, "input": arguments}


def _plan(status: str) -> dict[str, Any]:
    return _call("todo", items=[{"text": step, "status": status} for step in _STEPS])


def replies() -> list[list[dict[str, Any]]]:
    return [
        [
            _plan("pending"),
            _call("read_file", path="durations.py"),
            _call("read_file", path="test_durations.py"),
        ],
        [_call("run_bash", command="""python3 -c 'import durations; print(durations.parse("1h30m"))'""")],
        [
            _call("edit_file", path="test_durations.py", old_string=_ANCHOR, new_string=_NEW_TEST + _ANCHOR),
            _call("run_tests"),
        ],
        [
            _call("edit_file", path="durations.py", old_string="total = int(", new_string="total += int("),
            _call("run_tests"),
            _plan("done"),
        ],
        [{"type": "text", "text": _SUMMARY}],
    ]
