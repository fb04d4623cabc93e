import json
import re
import subprocess
import sys

import pytest

from tests.audit.bundles import V1, call, lines_of, put_lines, rehashed, started, verdict, write_bundle
from tests.audit.hostile import bundle_saying

COMMANDING = "\x1b]0;title\x07\x1b[2J\x9b1m\r\u202e\n::error::x\n  ##[group]y"


def entries(said):
    assert said.code == 0, said
    return [line[15:] for line in said.out.splitlines() if re.match(r" *\d+ \d\d:", line)]


def test_the_timeline_has_a_line_for_each_step_and_marks_refusals(audit):
    said = audit("show", V1)
    assert "Outcome: proven (11 calls, 1 refusal" in said.out
    assert "  edit_file    durations.py" in entries(said)
    (refused,) = [line for line in entries(said) if line.startswith("!")]
    assert entries(audit("show", V1, "--refused")) == [refused]


def test_filters_combine(audit):
    assert len(entries(audit("show", V1, "--tool", "edit_file", "--tool", "grep"))) == 3
    assert len(entries(audit("show", V1, "--type", "tests_ran"))) == 3
    assert len(entries(audit("show", V1, "--tool", "run_tests", "--grep", "assertionerror"))) == 1


def test_full_prints_what_the_model_saw(audit):
    assert "killed after half an hour" in audit("show", V1, "--type", "model_input", "--full").out
    assert "killed after half an hour" not in audit("show", V1).out


def test_json_gives_the_records(audit):
    logged = [json.loads(line) for line in lines_of(V1)]
    shown = json.loads(audit("show", V1, "--json").out)
    assert {it["hash"]: it["event"] for it in shown} == {it["hash"]: it["event"] for it in logged}
    (record,) = json.loads(audit("show", V1, "--json", "--refused", "--type", "call_decided").out)
    assert record["event"]["allowed"] is False
    assert json.loads(audit("show", V1, "--json", "--grep", "no such text").out) == []


def test_a_call_keeps_its_result_when_a_test_run_ends_in_between(audit, tmp_path):
    decided, finished = call(command="make", result="the result")
    write_bundle(tmp_path, [started(), decided, started(), finished, call(command="sleep 9")[0]])
    assert entries(audit("show", tmp_path, "--grep", "the result")) == ["  run_bash     make"]
    assert entries(audit("show", tmp_path))[-1] == "  run_bash     sleep 9  [no result]"


def test_an_altered_log_is_shown_up_to_its_first_bad_record(audit, bundle):
    lines = lines_of(bundle)
    put_lines(bundle, lines[:3] + lines[4:])
    said = audit("show", bundle)
    assert (said.code, len(said.out.splitlines()), "Record 4" in said.err) == (1, 3, True)


def test_many_bundles_make_one_table(audit, bundle, tmp_path):
    paid = bundle_saying("alice", tmp_path / "paid")
    killed = write_bundle(tmp_path / "killed", [started("bob"), *call(allowed=False)])
    rows = [line.split() for line in audit("show", paid, killed).out.splitlines()]
    assert rows[1][1:7] == ["limit", "alice", "0.50", "2", "3", "intact"]
    assert rows[2][1:7] == ["-", "bob", "0.00", "1", "1", "unfinished"]
    assert rows[3] == ["2", "bundles", "0.50", "3", "4"]

    (bundle / "report.md").write_text("changed")
    assert audit("show", paid, bundle).code == 1
    said = audit("show", paid, bundle, tmp_path / "absent", "--json")
    assert (said.code, [row["log"] for row in json.loads(said.out)]) == (
        2,
        ["intact", "altered", "unreadable"],
    )


@pytest.mark.parametrize(
    "words", ["verify", "show", "show --full", "show --json", "show --table", "show --table --json", "replay"]
)
def test_a_bundles_text_commands_no_terminal_and_no_runner(audit, tmp_path, repo, words):
    out = bundle_saying(COMMANDING, tmp_path / "bundle")
    (out / "\x1b[2J").touch()
    said = audit(*words.split(), out, *(["--repo", repo] if words == "replay" else []))
    text = said.out + said.err
    assert "]0;title" in text
    assert text.replace("\n", "").isprintable()
    assert not re.search(r"##\[|^\s*::", text, re.MULTILINE)


def test_nor_does_the_text_of_a_record_that_cannot_be_read(audit, bundle):
    put_lines(bundle, [rehashed(lines_of(bundle)[0], event={"type": COMMANDING})])
    said = audit("show", bundle)
    assert (said.code, said.err.replace("\n", "").isprintable()) == (2, True)


def test_html_is_made_from_the_log_and_never_written_over_the_bundle(audit, bundle, tmp_path):
    assert audit("show", bundle, "--html", tmp_path / "page.html").code == 0
    assert "test_parts_add_up" in (tmp_path / "page.html").read_text()
    assert audit("show", bundle, "--html", bundle / "report.html").code == 2
    assert audit("show", bundle, "--html", tmp_path / "absent/page.html").code == 2
    assert audit("verify", bundle).code == 0

    (bundle / "changes.patch").write_text("other")
    assert audit("show", bundle, "--html", tmp_path / "altered.html").code == 1
    assert not (tmp_path / "altered.html").exists()


@pytest.mark.parametrize("flags", ["--type call", "--table --refused", "--html x --json", "--html x --full"])
def test_flags_that_would_do_nothing_are_refused(audit, tmp_path, flags):
    assert audit("show", write_bundle(tmp_path, [started(), verdict()]), *flags.split()).code == 2


def test_a_long_timeline_can_be_piped_into_head_in_any_encoding(tmp_path):
    write_bundle(tmp_path, [started(task="فارسی"), *call(command="x" * 90) * 2000])
    show = f"'{sys.executable}' -c 'from bot.cli import main; main()' audit show '{tmp_path}' | head -n 16"
    done = subprocess.run(f"PYTHONIOENCODING=ascii {show}", shell=True, capture_output=True, text=True)
    assert ("\\u0641" in done.stdout, done.stderr) == (True, "")
