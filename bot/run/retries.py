"""Which verdicts give the model another attempt."""

from bot.agent import prompts
from bot.agent.loop import Declined
from bot.outcome import Outcome
from bot.proof.feedback import describe_weakness
from bot.result import Result


class Retries:
    """A blocked patch gets one more attempt, and so does a weak proof.

    Failing tests get two, as does a test that reproduces nothing.
    """

    def __init__(self) -> None:
        self._chances = {Outcome.BLOCKED: 1, Outcome.TESTS_FAILED: 2, Outcome.NOT_REPRODUCED: 2}
        self._sent_back: set[str] = set()
        self._weak: Result | None = None

    def feedback(self, result: Result) -> str | None:
        """Use up a chance and return what to tell the model, or return None if the verdict is final."""
        if result.outcome is Outcome.NOT_REPRODUCED:
            if not result.patch or result.patch.tree in self._sent_back:  # the model has given its answer
                return None
            self._sent_back.add(result.patch.tree)
        if self._chances.get(result.outcome):
            self._chances[result.outcome] -= 1
            return prompts.feedback_message(result)
        if result.proof and not self._weak and (weakness := describe_weakness(result.proof)):
            self._weak = result
            return prompts.second_try_message(weakness)
        return None

    def still_standing(self, ending: Result, error: Exception) -> Result | None:
        """Return the weak verdict if the second try failed before it changed the patch.

        That try must not cost the user a tested patch. A stop or a question still ends the run as usual.
        """
        failed = ending.outcome in (Outcome.LIMIT, Outcome.ERROR) or isinstance(error, Declined)
        weak = self._weak
        if failed and weak and weak.patch is not None and ending.patch is not None:
            return weak if weak.patch.tree == ending.patch.tree else None
        return None
