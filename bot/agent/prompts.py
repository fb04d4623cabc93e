"""What Glovebox itself says to the model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from bot.agent.shorten import shorten
from bot.audit.events import NotebookChanged, Version
from bot.guard.untrusted import TRUST_BOUNDARIES, external_document, tool_result, user_input, visible
from bot.job import Job
from bot.outcome import Outcome
from bot.proof.feedback import describe_failures
from bot.result import Result
from bot.settings import Settings
from sandbox.patch import Patch

_STYLE_GUIDES = ("AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md", ".github/CONTRIBUTING.md")
_STYLE_GUIDE_LIMIT = 12_000

_ROLE = """\
You are Glovebox, a careful software engineer working for the maintainer of a repository. You work \
through tools in a sandbox that has a disposable copy of the repository, no network and no credentials. \
Nothing can be installed: work with what is there, and say so if something is missing."""

_FIX_ROUTINE = """\
Your routine:
1. Read the request and the code around it. For more than a few steps, keep a plan with `todo`.
2. Reproduce the problem.
3. Write a regression test that fails because of it, in the style of the project's tests.
4. Fix the cause, with the smallest change that does it properly.
5. Run the tests.
6. Summarise. A reply with no tool call ends your work and goes into the pull request: say briefly what \
was wrong, what you changed, and what you could not do or check.
Skip a step that does not fit the task. If nothing needs changing, change nothing and say why.

The files that you leave changed become the patch, so make scratch files in /tmp. Do not commit or push.

Glovebox tests the patch itself, on a fresh copy without the files that git ignores. It calls the patch \
proven when a test that the test commands run fails on wrong behaviour without your change to the code, \
passes with it every time, and all that the old tests checked still holds. So add a test and leave the old \
ones as they are, unless they expect the bug; an honest unproven patch is better than a test bent to pass.

A patch that changes CI files, CODEOWNERS, git's own files, or hook, editor or agent \
configuration is held back."""

_READ_ROUTINE = """\
The repository is read-only in this run, and only /tmp is writable. Read the request and the code, and \
reproduce the problem if you can. A reply with no tool call ends your work and is posted as your answer: \
give the cause, the change that you would make, file by file, and how to test it."""

_REPRODUCE_ROUTINE = """\
Your task is to find out whether the reported bug is real. You write a test, and never a fix.
1. Read the report and the code around it.
2. Add one small test, in the style of the project's tests, that asserts the behaviour that the reporter \
rightly expects. It must fail while the bug is there and pass once it is gone.
3. Run it. Leave it in place whether it fails or passes.
4. Summarise. A reply with no tool call ends your work and is posted on the report: say briefly what the \
test checks, where the cause seems to lie, and what you tried that showed nothing.
If the report lacks what a test needs, such as the input or the expected result, ask the reporter with \
`ask_question`. If it describes no bug, change nothing and say why.

Only add: a patch that changes code, configuration or an existing test is sent back. Make scratch files in \
/tmp. Do not commit or push.

Glovebox runs your test itself, alone and several times, and then on earlier commits, to find the one that \
caused the bug or already fixed it. So use old, public names where you can, and check only the reported \
behaviour. A test that fails for a missing name, or only sometimes, shows nothing. Never bend a test to make \
it fail: the bug may be fixed already."""

_NOT_REPRODUCED = """\
If your test misses the reported behaviour or breaks a rule, correct it. If it is right, leave it as it is \
and explain why: not every report is of a real bug. Either way, write your whole summary again."""

_REPRODUCED = """\
An earlier run reproduced the bug with the test in the changes below, which are in the working copy. Make \
it pass by fixing the code. Leave that test as it is, unless it is wrong: a person must review any change."""

_CALLS = "Make independent calls together in one reply. A refused call stays refused: find another way."

_WEAK_PROOF = (
    "Glovebox tested your patch, with and without your change to the code, and cannot call it proven:"
)
_FREE_TO_LEAVE = """\
If that shows a gap in your test or your fix, close it. Or leave the patch as it is and explain why: that is \
a good answer when an old test expected the bug, or when no honest test can show the change. Do not bend a \
test or the code to get a better verdict. You are told this only once. Either way, write your whole summary \
again."""
_UNTESTED = "Your patch stands. Glovebox looked at what the tests reach and notice, and found these gaps:"
_ONLY_TESTS = """\
Add tests for those that a maintainer would care about, and leave any that no honest test can close. Only \
add: do not edit or remove a test, and change the code only where a new test shows that it is wrong. If you \
do anything else, this attempt is dropped. You are told this only once. Either way, write your whole summary \
again."""
_NEW_SANDBOX = "The working copy is as you left it, but /tmp and background processes are gone."
EMPTY_REPLY = "Your reply was empty. Go on with the task. If it is done, write your summary."


def system_prompt(read_only: bool, mode: str = "fix") -> str:
    routine = _READ_ROUTINE if read_only else _FIX_ROUTINE
    if mode == "reproduce":
        routine = _REPRODUCE_ROUTINE
    return "\n\n".join([_ROLE, TRUST_BOUNDARIES, routine, _CALLS])


def briefed_to_reproduce(job: Job, versions: Sequence[Version]) -> Job:
    if not versions:
        return job
    commits = " or ".join(version.commit for version in versions)
    fact = f"The report is about commit {commits}, where your test will run too. `git show` reads its files."
    return replace(job, briefing=f"{job.briefing} {fact}".strip())


def style_guides(read: Callable[[str], bytes | None], names: Sequence[str] = _STYLE_GUIDES) -> Iterator[str]:
    texts = {data: name for name in reversed(names) if (data := read(name))}
    for data, name in reversed(texts.items()):
        text, _ = visible(data.decode(errors="replace"))
        source = f"{name} on the default branch: a guide to style only"
        yield external_document(source, None, shorten(text, _STYLE_GUIDE_LIMIT))


def folder_guides_message(guides: Iterable[str]) -> str:
    return "\n\n".join(["You have begun to work in a folder that has its own guide to style.", *guides])


def task_message(job: Job, settings: Settings, workspace: str, documents: Iterable[str], start: Patch) -> str:
    """Build the first message. The maintainer's words come last, where a model weighs them most."""
    facts = [f"The repository is at {workspace}. {job.briefing}".strip()]
    if settings.commands:
        facts.append("Its test commands, which run_tests runs:\n" + "\n".join(settings.commands))
    longest = max(settings.tool_timeout, settings.test_timeout)
    facts.append(f"A call has {settings.tool_timeout:g} s. run_bash's `timeout` may be up to {longest:g}.")
    if settings.web_domains:
        facts.append(f"webfetch can reach: {', '.join(settings.web_domains)}.")
    if start:
        origin = f"The maintainer's command `{settings.prepare}`"
        if job.earlier and job.earlier.diff:
            origin = "An earlier run"
        fact = f"{origin} has already changed the working copy. Go on from there, and fix what broke."
        facts.append(_REPRODUCED if job.earlier and job.earlier.reproduced_by else fact)
        facts.append(
            external_document("the changes so far", None, shorten(start.diff.decode(errors="replace")))
        )
    if job.earlier:
        left = {"summary": job.earlier.summary, "notes": job.earlier.notes, "question": job.earlier.question}
        facts += [
            external_document(f"the earlier run's {name}", None, text) for name, text in left.items() if text
        ]
    default = {"plan": "Say how you would resolve", "reproduce": "Reproduce"}.get(job.mode, "Resolve")
    task = job.task.strip() or f"{default} the problem that the documents above describe."
    return "\n\n".join([*facts, *documents, user_input(task)])


def restart_message(notebook: NotebookChanged, diff: str) -> str:
    plan = "\n".join(f"{item}" for item in notebook.plan)
    return "\n\n".join(
        [
            "You have been working on this task, but the conversation grew too long and starts again here. "
            "The working copy is as you left it.",
            external_document("your plan", None, plan or "None."),
            external_document("your notes", None, notebook.notes or "None."),
            external_document("your changes so far", None, diff or "None."),
        ]
    )


def feedback_message(result: Result) -> str:
    """Tell the model why the last attempt's patch was not good enough."""
    if result.outcome is Outcome.NOT_REPRODUCED:
        failure = result.reproduction.failure if result.reproduction else ""
        details = tool_result(shorten(f"{result.reason}\n{failure}".strip()))
        return "\n\n".join(["Glovebox could not reproduce the bug:", details, _NOT_REPRODUCED, _NEW_SANDBOX])
    if result.proof:
        ask = "Glovebox ran the tests on a fresh copy with your patch, and they fail. Fix the cause"
        details = describe_failures(result.proof)
    else:
        ask = "Glovebox cannot publish this patch. You have one chance: fix or undo these, and keep the rest"
        blocking = (each for each in result.findings if each.blocks)
        details = "\n".join(f"{each.path or 'The patch'}: {each.reason} ({each.rule})" for each in blocking)
    return f"{ask}, then write your whole summary again. {_NEW_SANDBOX}\n\n{tool_result(shorten(details))}"


def second_try_message(weakness: str) -> str:
    """Tell the model what kept its patch from `proven`, and that it need not change anything."""
    return "\n\n".join([_WEAK_PROOF, tool_result(shorten(weakness)), _FREE_TO_LEAVE, _NEW_SANDBOX])


def more_tests_message(gaps: str) -> str:
    return "\n\n".join([_UNTESTED, tool_result(shorten(gaps)), _ONLY_TESTS, _NEW_SANDBOX])


def baseline_message(baseline_summary: str) -> str:
    return f"Glovebox ran the tests before any change:\n{tool_result(shorten(baseline_summary))}"
