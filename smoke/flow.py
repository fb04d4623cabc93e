"""The steps of the smoke test, and what each shows with the doubles. A test keeps those values true."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from time import monotonic, sleep

from bot.audit import events
from bot.audit.bundle import open_bundle
from bot.cli import main as glovebox
from bot.demo.script import ISSUE
from bot.forge.client import markers
from bot.forge.client.api import Json
from sandbox.errors import Unavailable
from smoke.scratch import Scratch

FOLLOW_UP = '/agent fix Add a test that parse("2h5m3s") gives 7503.'
_POLL_SECONDS = 10
_BOT = "github-actions[bot]"


@dataclass(frozen=True)
class Fact:
    name: str
    found: object
    with_doubles: object

    def __str__(self) -> str:
        if self.found == self.with_doubles:
            return f"same: {self.name}: {self.found}"
        return f"DIFFERS: {self.name}: {self.found}; with the doubles: {self.with_doubles}"


@dataclass(frozen=True)
class Flow:
    scratch: Scratch
    seconds: float  # for one run

    def facts(self) -> Iterator[Fact]:
        title, _, body = ISSUE.partition("\n\n")
        number = self.scratch.open_issue(title, body)["number"]
        comment, marker = self._ask(number, "/agent fix")
        yield Fact("The report's author", comment["user"]["login"], _BOT)
        yield Fact("The outcome", marker.outcome, "proven")
        pull = self.scratch.pull_for(number)
        yield Fact("A pull request is open", bool(pull), True)
        if not pull:
            return
        yield from self._of_pull(pull)
        yield from self._of_bundle(marker, pull["head"]["sha"])
        _, marker = self._ask(pull["number"], FOLLOW_UP)
        yield Fact("The follow-up's outcome", marker.outcome, "proven")
        head = self.scratch.github.get(f"pulls/{pull['number']}")["head"]["sha"]
        parents = [each["sha"] for each in self.scratch.github.get(f"git/commits/{head}")["parents"]]
        yield Fact("The follow-up is one more commit", parents == [pull["head"]["sha"]], True)

    def _ask(self, number: int, command: str) -> tuple[Json, markers.Marker]:
        """Comment, and wait for the report."""
        github, deadline = self.scratch.github, monotonic() + self.seconds
        asked = github.once.write("POST", f"issues/{number}/comments", {"body": command})
        print(f"Waiting for the answer to {asked['html_url']}", flush=True)
        while monotonic() < deadline:
            for comment in github.pages(f"issues/{number}/comments"):
                if (
                    comment["id"] > asked["id"]
                    and (marker := markers.read(comment["body"]))
                    and marker.outcome
                ):
                    return comment, marker
            sleep(_POLL_SECONDS)
        raise Unavailable(
            f"No report came in {self.seconds / 60:g} minutes.",
            "Read the run in the repository's Actions tab, and cancel it if it is still going.",
        )

    def _of_pull(self, pull: Json) -> Iterator[Fact]:
        github, head = self.scratch.github, pull["head"]["sha"]
        yield Fact("The pull request's author", pull["user"]["login"], _BOT)
        yield Fact("It is a draft", pull["draft"], False)
        yield Fact("Its marker is kept", bool(markers.split(pull["body"])[1]), True)
        yield Fact(
            "GitHub signed the commit", github.get(f"git/commits/{head}")["verification"]["verified"], True
        )
        yield Fact("The commit status", github.get(f"commits/{head}/status")["state"], "success")

    def _of_bundle(self, marker: markers.Marker, head: str) -> Iterator[Fact]:
        yield Fact("The report names a bundle", bool(marker.artifact and marker.head), True)
        if not marker.artifact:
            return
        scratch, file = self.scratch, self.scratch.folder / "bundle.zip"
        file.write_bytes(scratch.github.bundle(marker.artifact))
        digest = scratch.github.get(f"actions/artifacts/{marker.artifact}").get("digest")
        yield Fact(
            "Its digest is the zip's",
            digest == f"sha256:{hashlib.sha256(file.read_bytes()).hexdigest()}",
            True,
        )
        scratch.git("fetch", "--quiet", "origin", head)
        repo = f"--repo={scratch.clone}"
        yield self._audit("verify", str(file), repo, f"--head={marker.head}", f"--commit={head}")
        yield self._audit("replay", str(file), repo)
        yield from _of_model([record.event for record in open_bundle(file).records()])

    def _audit(self, *words: str) -> Fact:
        with redirect_stdout(said := io.StringIO()):
            status = glovebox(["audit", *words], self.scratch.environ)
        return Fact(f"`audit {words[0]}`", f"fails: {said.getvalue()}" if status else "passes", "passes")


def _of_model(history: list[events.Event]) -> Iterator[Fact]:
    usages = [event.usage for event in history if isinstance(event, events.ModelReplied)]
    yield Fact("Each reply has its usage", bool(usages) and not any(each.estimated for each in usages), True)
    yield Fact("Each later request read the cache", all(each.cache_read_tokens for each in usages[1:]), True)
    yield Fact(
        "Failed requests", [each.cause for each in history if isinstance(each, events.ModelRetried)], []
    )
    notes = [event.text for event in history if isinstance(event, events.Noted)]
    yield Fact("What the provider refused", [text for text in notes if "sent again" in text], [])
