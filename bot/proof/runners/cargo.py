"""cargo test. hooks/cargo.sh adds `--no-fail-fast`, selects, and logs the text that libtest prints."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from bot.proof.junit import Entry
from bot.proof.runners import crates
from bot.proof.runners.crates import Target
from bot.proof.runners.records import UNFINISHED
from bot.proof.runners.runner import Call, Runner, Written, as_lines
from bot.proof.runners.sources import Sources
from bot.proof.runs import Case

_HEADER = re.compile(
    r"^ +(?:Running (?:unittests )?(\S.*\.rs) \(.*/([^/]+)-\w+\)|Doc-tests \S+)$", re.MULTILINE
)
_CALL = re.compile(r"glovebox: (.*)")
_PACKAGE_OPTIONS = ("-p", "--package", "--exclude", "--manifest-path")
_TEST = re.compile(
    r"\btest (\S.{0,999}?)(?: - (?:should panic|compile|compile fail))? \.\.\. (ok|FAILED|ignored.*|)"
)
_STARTED = re.compile(r"^running \d+ tests?$", re.MULTILINE)
_SUMMARY = re.compile(
    r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;.*?(?:in (\d+\.\d+)s)?$", re.M
)
_OUTPUT = re.compile(r"^---- (.+) stdout ----$", re.MULTILINE)
_DOCTEST = re.compile(r"(.+?) - (.*?) ?\(line (\d{1,9})\)(?: #\d+)?")

Results = dict[str, dict[str, Any]]  # the fields of each test's Case, by its name in the binary


def read(written: Written) -> Iterator[Call]:
    for log in written.logs():
        if _HEADER.search(log) or not _STARTED.search(log):  # Cargo before 1.51 does not name the files
            yield _call(log, written.sources, bool(written.selected))
    # Cargo was called by its path, or by another tool, so it may have stopped at the first failure.
    if not written.results and _HEADER.search(written.output) and _STARTED.search(written.output):
        call = _call(written.output, written.sources, narrowed=False)
        stopped = "error: test failed" in written.output
        call.incomplete = stopped and not re.search(r"error: \d+ targets? failed", written.output)
        yield call


def _call(log: str, sources: Sources, narrowed: bool) -> Call:
    building, *parts = _HEADER.split(log)
    call = Call(crates.build_failure(building), narrowed=narrowed)
    unused = _meant_first(crates.targets(sources), building)
    for path, binary, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        results, finished = _binary(text, doctests=not path)
        call.finished &= finished
        if not path:
            call.entries += _doctests(results, sources)
            continue
        target = _target(path, binary, results, unused, sources)
        call.entries += [target.case(name, fields, sources) for name, fields in results.items()]
        # A binary counts as one test if it has a harness of its own, or fails after its tests have passed.
        none_failed = all(fields["state"] != "failed" for fields in results.values())
        if "error: test failed" in text and finished and none_failed:
            call.entries.append((target.root, Case("failed", text, target.root, inline=target.has_code)))
        elif not _STARTED.search(text):
            call.entries.append((target.root, Case("passed", "", target.root, inline=target.has_code)))
    return call


def _meant_first(targets: list[Target], log: str) -> list[Target]:
    """The call may name a target's package or its manifest, or else be made in its folder."""
    folder, *words = re.split("[ =@]", found[1]) if (found := _CALL.match(log)) else [""]
    given = {option: {b for a, b in pairwise(words) if a == option} for option in _PACKAGE_OPTIONS}
    packages = given["-p"] | given["--package"]
    manifest = posixpath.join(folder, min(given["--manifest-path"], default="Cargo.toml"))
    top = posixpath.normpath(posixpath.dirname(manifest)).rstrip("/") + "/"

    def is_meant(target: Target) -> bool:
        if packages:
            return target.package in packages
        return f"/{target.root}".startswith(top) and target.package not in given["--exclude"]

    return sorted(targets, key=lambda target: not is_meant(target))


def _binary(text: str, doctests: bool) -> tuple[Results, bool]:
    """Return a binary's results, and whether they agree with its own count."""
    results: Results = {}
    finished = True
    # Doctests run in two batches since the 2024 edition. Elsewhere a second start is a test's own output.
    for batch in _STARTED.split(text, maxsplit=0 if doctests else 1)[1:]:
        progress, _, failures = batch.partition("\nfailures:\n")
        summaries = _SUMMARY.findall(batch)
        found = _results(progress, failures, ended=bool(summaries))
        *counts, seconds = summaries[-1] if summaries else ("", "")
        if _counts(found) != counts:  # some tests print lines like libtest's, with a file for a name
            found = {name: fields for name, fields in found.items() if "." not in name or " - " in name}
        finished &= _counts(found) == counts
        # libtest times only the whole binary.
        results |= {
            name: {**fields, "seconds": float(seconds or 0) / len(found)} for name, fields in found.items()
        }
    return results, finished


def _results(progress: str, failures: str, ended: bool) -> Results:
    parts = _OUTPUT.split(failures.rpartition("\nfailures:\n")[0])
    details = dict(zip(parts[1::2], parts[2::2], strict=True))
    failed = {line.strip() for line in f"\n{failures}".rpartition("\nfailures:\n")[2].splitlines()}
    results: Results = {}
    for name, word in _numbered(_TEST.findall(progress)):
        if word == "FAILED" or name in failed or not (word or ended):
            detail = details.get(name.partition(" #")[0], "").strip() or ("" if word else UNFINISHED)
            unbuilt = "Couldn't compile the test." in detail
            summary = crates.panic_message(detail)
            results[name] = {"state": "failed", "detail": detail, "summary": summary, "lacks_name": unbuilt}
        elif word.startswith("ignored"):
            results[name] = {"state": "skipped", "detail": word.partition(", ")[2]}
        else:
            results[name] = {"state": "passed"}
    for name in re.findall(r"^thread '(\S+)' .*has overflowed its stack", progress, re.MULTILINE):
        if not ended:
            results[name] = {"state": "failed", "detail": "The test overflowed its stack."}
    return results


def _numbered(lines: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """A macro gives several doctests one name. They end in any order, so the failures are put first."""
    seen: Counter[str] = Counter()
    shared = {name for name, times in Counter(name for name, _ in lines).items() if times > 1}
    for name, word in sorted(lines, key=lambda line: line[0] in shared and line[1] != "FAILED"):
        seen[name] += 1
        yield f"{name} #{seen[name]}" if seen[name] > 1 and _DOCTEST.fullmatch(name) else name, word


def _counts(results: Results) -> list[str]:
    counts = Counter(fields["state"] for fields in results.values())
    return [str(counts[state]) for state in ("passed", "failed", "skipped")]


def _target(path: str, binary: str, results: Results, unused: list[Target], sources: Sources) -> Target:
    """Find a binary's package, which Cargo does not print. Two packages can both have `tests/api.rs`."""
    matches = [
        target
        for target in unused
        if f"/{target.root}".endswith(f"/{path}")
        and target.name.replace("-", "_") == binary.replace("-", "_")
    ]
    words = {name.partition("::")[0] for name in results}
    if not matches:
        return Target("", "any", "", path)
    target = max(matches, key=lambda each: len(words & set(re.findall(r"\w+", sources.text(each.root)))))
    unused.remove(target)
    return target


def _doctests(results: Results, sources: Sources) -> Iterator[Entry]:
    """Name each doctest by its item and its position there, since its line moves with any edit above it."""
    matches = filter(None, map(_DOCTEST.fullmatch, results))
    numbers: Counter[str] = Counter()
    for match in sorted(matches, key=lambda match: int(match[3])):
        path = sources.relative(match[1]) or match[1]
        file = path if sources.text(path) else next(iter(sources.named(path)), None)
        name = f"{file or path}::{crates.without_generics(match[2] or 'crate')}"
        numbers[name] += 1
        selector = f"doc||{(match[2] or match[1]).partition(' ')[0]}"
        case = Case(file=file, inline=True, selector=selector, **results[match[0]])
        yield f"{name} (doctest {numbers[name]})", case


RUNNER = Runner(
    "cargo",
    read,
    suffixes=(".rs",),
    config=(".cargo/config", ".cargo/config.toml"),
    declaration=crates.DECLARATION,
    shims={"cargo": "cargo.sh", "rustup": "rustup.sh"},
    selection=as_lines,
    locate=crates.locate,
)
