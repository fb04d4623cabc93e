import json
import shutil
import tracemalloc

import pytest
from hypothesis import assume, given, seed, settings
from hypothesis import strategies as st

from bot.audit import events
from bot.audit.check import check
from bot.audit.files import NAMES, open_files
from bot.audit.verify import verify
from sandbox.errors import BadInput
from tests.audit.bundles import (
    V1,
    call,
    ending,
    forge,
    hash_of,
    lines_of,
    put_lines,
    rechained,
    rehashed,
    started,
    verdict,
    write_bundle,
    zipped,
)

HEAD = hash_of(V1)
NOTE = {"type": "noted", "text": "added"}


def test_a_folder_a_zip_and_a_log_all_verify(audit, bundle, tmp_path):
    alone = shutil.copy(bundle / "audit.jsonl", tmp_path / "saved.jsonl")
    zips = zipped(bundle, tmp_path / "a.zip"), zipped(bundle, tmp_path / "download", "folder/")
    for path in (bundle, *zips, bundle / "audit.jsonl", alone):
        said = audit("verify", path, "--head", HEAD)
        assert (said.code, "intact, and anchored" in said.out) == (0, True)
        assert ("none checked" in said.out) == (path == alone)


def test_a_forgery_passes_only_as_unanchored(audit, tmp_path):
    forged = forge(
        V1, tmp_path, lambda event: started("someone else") if event.type == "run_started" else event
    )
    said = audit("verify", forged)
    assert (said.code, "unanchored" in said.out) == (0, True)
    assert audit("verify", forged, "--head", HEAD).code == 1


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda lines: [lines[0].replace(b"maintainer", b"intruder"), *lines[1:]], "Record 1 was edited"),
        (lambda lines: [*lines[:4], lines[4].replace(b",", b", ", 1), *lines[5:]], "Record 5 was edited"),
        (lambda lines: [*lines[:4], rehashed(lines[4], event=NOTE), *lines[5:]], "Record 5 or the next"),
        (lambda lines: [*lines[:4], b"\n", *lines[4:]], "Record 5 was edited"),
        (lambda lines: lines[1:], "Record 1 was dropped"),
        (lambda lines: lines[:4] + lines[5:], "Record 5 was dropped"),
        (lambda lines: [*lines[:4], lines[5], lines[4], *lines[6:]], "Record 5 was dropped or moved"),
        (lambda lines: lines[:5] + lines[4:], "Record 6 was inserted"),
        (lambda lines: lines[:9], "Record 10 was dropped"),
        (lambda lines: rechained([*lines, rehashed(lines[0], event=NOTE)]), "appended after the seal"),
    ],
)
def test_the_first_bad_record_is_named(audit, bundle, damage, named):
    put_lines(bundle, damage(lines_of(bundle)))
    said = audit("verify", bundle)
    assert (said.code, named in said.out) == (1, True), said


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_changed_or_missing_file_is_named(audit, bundle, name):
    with (bundle / name).open("a") as file:
        file.write(" ")
    for path in (bundle, bundle / "audit.jsonl"):
        assert audit("verify", path)[:2] == (
            1,
            f"MISMATCH. {name} was changed: it is not what the seal gives.\n",
        )
    (bundle / name).unlink()
    assert audit("verify", bundle)[:2] == (1, f"MISMATCH. {name} is missing.\n")


def test_a_file_that_is_no_part_of_the_bundle_is_pointed_out(audit, bundle):
    (bundle / "notes.txt").touch()
    said = audit("verify", bundle)
    assert (said.code, "Ignored  notes.txt" in said.out) == (0, True)


@st.composite
def single_changes(draw):
    """One file of the kept bundle, with one change; None if it was removed."""
    name = draw(st.sampled_from((NAMES[0], NAMES[0], *NAMES)))
    data = (V1 / name).read_bytes()
    lines = data.splitlines(keepends=True)
    at, line, other = (draw(st.integers(0, size - 1)) for size in (len(data), len(lines), len(lines)))
    byte = draw(st.binary(min_size=1, max_size=1))
    rest = lines[:line] + lines[line + 1 :]
    by_line = [
        rest,
        [*lines[:other], lines[line], *lines[other:]],
        [*rest[:other], lines[line], *rest[other:]],
    ]
    if name == NAMES[0]:  # by someone who knows the format
        by_line += [[*lines[:line], rehashed(lines[line], event=NOTE), *lines[line + 1 :]], lines[:line]]
        by_line += [rechained(changed) for changed in by_line]
    if draw(st.booleans()):
        changed = b"".join(by_line[draw(st.integers(0, len(by_line) - 1))])
    else:
        before, after = data[:at], data[at + 1 :]
        by_byte = [
            before + byte + after,
            before + after,
            before + byte + data[at:],
            before,
            data + byte,
            None,
        ]
        changed = by_byte[draw(st.integers(0, len(by_byte) - 1))]
    assume(changed != data)
    return name, changed


def test_no_single_change_gets_past_the_head(bundle):
    @seed(6)
    @settings(max_examples=600, deadline=None, database=None)
    @given(single_changes())
    def is_noticed(change):
        name, changed = change
        if changed is None:
            (bundle / name).unlink()
        else:
            (bundle / name).write_bytes(changed)
        try:
            code = check(bundle, HEAD, None)
        except BadInput as problem:
            code = problem.exit_code
        shutil.copy(V1 / name, bundle)
        assert code in (1, 2)

    is_noticed()
    assert check(bundle, HEAD, None) == 0


def test_a_killed_runs_log_is_intact_but_unfinished(audit, tmp_path):
    killed = write_bundle(tmp_path, [started(), *call()])
    said = audit("verify", killed)
    assert (said.code, "intact but unfinished" in said.out) == (0, True)


def test_the_head_shows_a_log_that_was_cut_short_or_added_to(audit, tmp_path):
    killed = write_bundle(tmp_path, [started(), *call()])
    lines, head = lines_of(killed), hash_of(killed)
    assert audit("verify", killed, "--head", head).code == 0
    for changed in (lines[:-1], rechained([*lines, rehashed(lines[0], event=NOTE)])):
        put_lines(killed, changed)
        assert audit("verify", killed, "--head", head).code == 1


def test_a_head_from_after_the_verdict_anchors_the_records_up_to_it(audit):
    said = audit("verify", V1, "--head", f"Glovebox-Audit-Head: {hash_of(V1, -2).upper()}")
    assert (said.code, "partly anchored" in said.out) == (0, True)
    assert audit("verify", V1, "--head", hash_of(V1, -3)).code == 1


def test_what_follows_such_a_head_cannot_improve_the_verdict(audit, tmp_path):
    failed = [started(), verdict("tests_failed")]
    for name, history, seal, code in [
        ("honest", failed, ending(verdict("error")), 0),
        ("seal", failed, ending(verdict("proven")), 1),
        ("verdict", [*failed, verdict("proven")], None, 1),
    ]:
        out = write_bundle(tmp_path / name, history, seal=seal)
        assert audit("verify", out, "--head", hash_of(out, 1)).code == code


@pytest.mark.parametrize("head", ["", HEAD[:12], "z" * 64])
def test_a_head_that_is_no_hash_is_refused(audit, head):
    assert audit("verify", V1, "--head", head).code == 2


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (lambda text: text.encode("utf-8-sig"), "BOM"),
        (lambda text: text.encode("utf-16"), "BOM"),
        (lambda text: text.replace("\n", "\r\n").encode(), "CRLF"),
        (lambda text: b"", "holds no record"),
        (lambda text: b"Dear reader,\nhello.\n", "not a Glovebox audit log"),
        (lambda text: rehashed(text.split("\n")[0], v=2), "upgrade Glovebox"),
    ],
)
def test_a_log_that_cannot_be_judged_gets_its_cause(audit, bundle, saved, cause):
    put_lines(bundle, [saved((bundle / "audit.jsonl").read_text())])
    said = audit("verify", bundle)
    assert (said.code, cause in said.err) == (2, True), said


def test_memory_does_not_grow_with_the_log(tmp_path):
    def peak(count):
        out = write_bundle(tmp_path / str(count), [events.Noted(text="x" * 500)] * count)
        tracemalloc.start()
        with open_files(zipped(out, out.with_suffix(".zip"))) as files:
            tracemalloc.reset_peak()
            assert verify(files).count == count
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(5000) < peak(500) + 100_000


def test_the_result_holds_the_seal_and_the_head():
    result, seal = json.loads((V1 / "result.json").read_text()), json.loads(lines_of(V1)[-1])["event"]
    assert result | {"type": "sealed"} == seal | {"v": 1, "audit_head": HEAD}
