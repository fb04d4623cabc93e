"""A stopped program keeps its header, and fails before its first statement."""

import pytest

from bot.proof.experiments.runs_code import stopped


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
    assert stopped(path, header + code) == f"{header}raise SystemExit(1)\n{code}"
