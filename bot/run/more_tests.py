"""Gives the model one attempt to test what the advice found untested. It never costs the user a result."""

from collections.abc import Callable
from dataclasses import replace

from bot.agent import prompts
from bot.agent.loop import Declined
from bot.outcome import Outcome
from bot.proof.feedback import describe_gaps
from bot.result import Result
from bot.run.judge import Judge

_NOT_USED = "The model's attempt to add the missing tests is not used. {}"


def ask_for_tests(earlier: Result, attempt: Callable[[str], str], judge: Judge) -> Result:
    """`attempt` gives the model a message, and returns its summary."""
    patch, proof = earlier.patch, earlier.proof
    if not (patch and proof and earlier.green) or patch.merge:  # a merge commit is no place for new tests
        return earlier
    if not (gaps := describe_gaps(proof, patch.paths)):
        return earlier
    try:
        with judge.keeping_the_saved_patch():
            summary = attempt(prompts.more_tests_message(gaps)) or earlier.summary
        later = judge.judge()
        if not later.patch or _is_worse(later, earlier):
            why = "It made the verdict worse."
        elif objection := judge.did_more_than_add_tests(proof, later.patch):
            why = f"It {objection}."
        else:
            judge.note_ignored(later.patch)
            return replace(judge.advise(later), summary=summary)
    except Exception as error:
        ending = judge.salvage(error)
        if ending.outcome is Outcome.STOPPED and not isinstance(error, Declined):
            judge.go_back(patch, _NOT_USED.format(ending.reason))
            return replace(ending, patch=patch, findings=earlier.findings, summary=earlier.summary)
        why = ending.reason
    judge.go_back(patch, _NOT_USED.format(why))
    return earlier


def _is_worse(later: Result, earlier: Result) -> bool:
    lost_proof = earlier.outcome is Outcome.PROVEN and later.outcome is not Outcome.PROVEN
    return lost_proof or not later.green or len(later.findings) > len(earlier.findings)
