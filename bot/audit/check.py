"""`glovebox audit verify`: check a bundle, and print what it records and what anchors it."""

import hashlib
import re
from pathlib import Path

from bot.audit.branch import Branch
from bot.audit.chain import Mismatch
from bot.audit.commit import Commit
from bot.audit.files import LOG, NAMES, PATCH, PUBLISH_LOG, Files, open_files
from bot.audit.text import one_line, say
from bot.audit.verify import Verified, anchored_records, verify
from bot.words import HEAD_TRAILER, count
from sandbox.errors import BadInput


def parse_head(typed: str) -> str:
    """Return the hash in text that was pasted from a comment or a trailer."""
    if not (found := re.fullmatch(r"(?:[\w-]+:\s*)?`?([0-9a-f]{64})`?", typed.strip().lower())):
        raise BadInput(
            "--head is not a SHA-256 hash of 64 hexadecimal digits.",
            "Copy the whole hash from the run's comment or job summary.",
        )
    return found[1]


def check(path: Path, head: str | None, branch: Branch | None) -> int:
    heads = [head] if head else []
    with open_files(path) as files:
        try:
            verified = verify(files, {*heads, *(branch.trailers if branch else ())})
            carrier = branch.carrier(verified.places) if branch else None
            if branch and not (head or carrier):
                raise _no_anchor(branch)
            anchors = {"--head": heads, "the commit's trailer": carrier.trailers if carrier else []}
            source = next((source for source, hashes in anchors.items() if hashes), None)
            anchored = anchored_records(verified, anchors[source], source) if source else 0
            facts = {**_facts(verified, files), "Anchor": describe_anchor(verified, source, anchored)}
            if branch:
                facts |= _match(branch, carrier, verified, files)
        except Mismatch as mismatch:
            say(f"MISMATCH. {mismatch}")
            return 1
    state = "intact" if verified.seal and not verified.publisher_killed else "intact but unfinished"
    subject = "bundle" if verified.checked else "log"
    say(f"The {subject} is {state}, and {reach(anchored, verified.count)}.", "")
    say(*(f"  {name:<8} {one_line(text, 400)}" for name, text in facts.items()))
    return 0


def reach(anchored: int, records: int) -> str:
    if not anchored:
        return "unanchored"
    if anchored < records:
        return "partly anchored"
    return "anchored"


def _facts(verified: Verified, files: Files) -> dict[str, str]:
    run, seal = verified.run, verified.seal
    facts = {"Run": f"{run.request}, at {run.began:%Y-%m-%d %H:%M:%S %Z}"}
    if run.earlier_runs:
        facts["After"] = "; ".join(f"run {each.id}, head {each.head}" for each in run.earlier_runs)
    if run.verdict:
        facts["Verdict"] = f"{run.verdict.outcome}. {run.verdict.reason}"
    if not seal:
        torn = " Half a record follows the last." if verified.torn else ""
        facts["Ending"] = f"no seal: the run was killed, or the log's end was cut off.{torn}"
    elif not run.verdict or run.verdict.outcome != seal.outcome:
        facts["Ending"] = f"{seal.outcome}. {seal.reason}"
    facts["Log"] = f"{count(verified.run_count, 'record')}, head {verified.run_head}"
    if PUBLISH_LOG in files.names:
        more = count(verified.count - verified.run_count, "more record")
        facts["Publish"] = f"{more} in {PUBLISH_LOG}, head {verified.head}"
        if verified.publisher_killed:
            facts["Publish"] += ". No seal: the job was killed, or the log's end was cut off."
    facts["Files"] = f"{', '.join(verified.checked)} match the seal" if verified.checked else "none checked"
    names = set(files.names)
    if not seal and PATCH in names:
        names.remove(PATCH)
        digest = hashlib.sha256(files.read(PATCH)).hexdigest()
        facts["Patch"] = f"{PATCH} is unsealed: the log does not vouch for it. Its SHA-256 is {digest}."
    if verified.checked:
        names.update(NAMES)
    if unchecked := sorted(names - {LOG, PUBLISH_LOG, *verified.checked}):
        facts["Ignored"] = ", ".join(unchecked)
    return facts


def describe_anchor(verified: Verified, source: str | None, anchored: int) -> str:
    if not source:
        return "none, and anyone can compute a chain. Give --head the hash in the run's comment."
    if anchored == verified.count:
        return f"{source} vouches for every record."
    if anchored >= verified.run_count:
        return (
            f"{source} vouches for the run and its files. "
            f"For all of {PUBLISH_LOG}, give --head the hash in the run's comment."
        )
    return (
        f"{source} vouches for records 1 to {anchored}, the verdict among them. "
        "For the rest and the files, give --head the hash in the run's comment."
    )


def _no_anchor(branch: Branch) -> Exception:
    what = f"No commit in the history of {branch.name} has a {HEAD_TRAILER} trailer from this log"
    give_head = "give --head the hash in the run's comment."
    if branch.shallow:
        return BadInput(f"{what}, but the clone is shallow.", f"Run `git fetch --unshallow`, or {give_head}")
    return Mismatch(
        f"{what}, so nothing anchors it. The log was rewritten, its commit was not merged there, "
        f"or the commit has no trailer.\nName a branch that has the run's commit, or {give_head}"
    )


def _match(branch: Branch, carrier: Commit | None, verified: Verified, files: Files) -> dict[str, str]:
    patch, verdict, seal = verified.run.patch, verified.run.verdict, verified.seal
    if not (patch and patch.files and patch.tree in (verdict and verdict.tree, seal and seal.tree)):
        raise Mismatch(f"The run ended with no patch, so it made no commit of {branch.name}.")
    kept = seal and seal.tree and PATCH in verified.checked
    found = branch.find(carrier, patch, files.read(PATCH) if kept else None)
    commit, comparison = found.commit, found.comparison
    if comparison.differing:
        lines = [f"The bundle is intact, but commit {commit.id[:12]} {comparison.account}, in:"]
        lines += [f"  {one_line(path, 400)}" for path in comparison.differing]
        raise Mismatch("\n".join([*lines, comparison.hint]).rstrip())
    facts = {"Commit": f"{commit.id[:12]} {comparison.account}."}
    if later := branch.commits_after(commit):
        changed = sorted(branch.tip.paths_changed_since(commit) & {file.path for file in patch.files})
        facts["Later"] = (
            f"{branch.name} has {count(later, 'later commit')}, which the run does not vouch for. "
            f"The run's files that have changed since: {', '.join(changed) or 'none'}."
        )
    return facts
