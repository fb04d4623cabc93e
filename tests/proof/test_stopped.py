"""A stopped program keeps its header, and fails before its first statement."""

import pytest

from bot.proof.parts.stopped import stopped_programs
from tests.proof.patches import change


@pytest.mark.parametrize(
    ("path", "header", "code"),
    [
        ("a.py", '\ufeff# MIT\r\n"""Sums."""\r\n', "x = 1"),
        ("a.py", '"""Sums."""\nfrom __future__ import (\n    annotations,\n)\n', "\nx = 1\n"),
        ("a.py", 'r"""Sums."""\n', 'TEXT = """\nfrom __future__ import annotations\n"""\n'),
        ("bin/add", "#!/bin/sh\n# Adds.\n", "echo 1\nexit 0\n"),
        ("a.js", "/* a\n b */ ", '"use strict";\n'),
        ("a.c", "/* a */\n", "#include <stdio.h>\n"),
        ("a.php", "<?php\n// MIT\n", "echo 1;\n"),
    ],
)
def test_the_error_follows_the_header(path, header, code):
    ending = "exit 1" if header.startswith("#!/bin/sh") else "raise SystemExit(1)"
    others = [change("a.txt", "", code), change("gone.py", code, None)]
    stopped = stopped_programs([change(path, "", header + code), *others], status=1)
    assert stopped == {path: f"{header}{ending}\n{code}".encode()}
