"""The promises of docs/audit.md. If the schema is out of step: python -m tests.audit.test_format"""

import json
import re
import subprocess
from typing import get_args

import jsonschema
import pytest

from bot.audit import events
from bot.audit.record import Record
from tests.audit.bundles import (
    RELEASED,
    V1,
    call,
    hash_of,
    lines_of,
    put_lines,
    started,
    verdict,
    write_bundle,
)
from tests.audit.hostile import bundle_saying
from tests.support.needs import ROOT, program

SCHEMA = ROOT / "docs/audit.schema.json"
MANUAL = ROOT / "docs/audit.md"
TYPES = {event.model_fields["type"].default for event in get_args(events.Event)}


def json_schema():
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Record.model_json_schema()}


def test_the_published_schema_is_the_codes():
    assert json.loads(SCHEMA.read_text()) == json_schema()


def test_records_of_every_type_meet_the_published_schema(tmp_path):
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA.read_text()))
    records = [json.loads(line) for line in lines_of(bundle_saying("text", tmp_path)) + lines_of(V1)]
    assert {record["event"]["type"] for record in records} == TYPES
    for record in records:
        validator.validate(record)
    assert not validator.is_valid(records[0] | {"event": {"type": "noted"}})


def test_the_manual_has_every_type_of_record():
    assert not [name for name in TYPES if f"`{name}`" not in MANUAL.read_text()]


@pytest.mark.parametrize("kept", RELEASED, ids=lambda path: path.name)
def test_each_releases_bundle_opens(audit, tmp_path, kept):
    assert {json.loads(line)["v"] for line in lines_of(kept)} == {1}
    assert audit("verify", kept, "--head", hash_of(kept)).code == 0
    assert audit("show", kept, "--full").code == 0
    assert audit("show", kept, "--html", tmp_path / "page.html").code == 0


def by_hand(folder):
    program("jq")
    recipe = re.search(r"## Check it without Glovebox.*?```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    return subprocess.run(["sh", "-c", recipe], cwd=folder, capture_output=True, text=True)


@pytest.fixture
def small(tmp_path):
    return write_bundle(tmp_path, [started(), *call(text='é \\ %s ,"hash":"x"\n', hash="y"), verdict()])


def test_the_manuals_recipe_gives_the_head(small):
    done = by_hand(small)
    assert (done.returncode, done.stdout.split()[-1]) == (0, hash_of(small)), done


@pytest.mark.parametrize("damage", ["edit", "drop", "report.md", "result.json"])
def test_the_manuals_recipe_notices_a_change(small, damage):
    lines = lines_of(small)
    if damage == "edit":
        put_lines(small, [lines[0].replace(b"Fix", b"Nix"), *lines[1:]])
    elif damage == "drop":
        put_lines(small, lines[:1] + lines[2:])
    else:
        (small / damage).write_text((small / damage).read_text().replace("proven", "limit").replace("#", ""))
    done = by_hand(small)
    assert (done.returncode, hash_of(small) in done.stdout) == (1, False), done


if __name__ == "__main__":
    SCHEMA.write_text(json.dumps(json_schema(), indent=1) + "\n")
