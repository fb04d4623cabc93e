"""Mocha. hooks/mocha.cjs listens to its runner, so the project's reporter is left as it is."""

import json
from collections.abc import Sequence
from functools import partial

from bot.proof.runners import names, node
from bot.proof.runners.records import read_records
from bot.proof.runners.runner import Runner


def selection(selectors: Sequence[str]) -> str:
    return json.dumps({"ids": selectors, "files": [selector.partition("::")[0] for selector in selectors]})


RUNNER = Runner(
    "mocha",
    partial(read_records, lacks_name=names.in_javascript),
    suffixes=node.SUFFIXES,
    declaration=node.DECLARATION,
    config=(".mocharc", ".mocharc.*", "mocha.opts"),
    selection=selection,
)
