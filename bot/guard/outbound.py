"""The filter for all outgoing text.

It removes secrets, and disables mentions, closing keywords, images, forged markers and runner commands.
"""

from bot.guard import markup, triggers
from bot.guard.characters import without_controls
from bot.guard.secrets import Secrets


class Outbound:
    """Each method makes text safe for one kind of place. Cut a text to length before, never after."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    def markdown(self, text: str) -> str:
        """Return prose with its lists, tables, emphasis and code. Put it on lines of its own."""
        return self._finish(markup.rewrite(self._clean(text), self._clean))

    def quote(self, text: str) -> str:
        """Return prose as a block quote, so that it cannot be mistaken for the harness's verdict."""
        return markup.prefixed(self.markdown(text), "> ", "> ")

    def inline(self, text: str) -> str:
        """Return plain text as one line of Markdown, for a table cell, a list item or a sentence."""
        return self._finish(markup.as_line(markup.escape(self._line(text))))

    def code(self, text: str) -> str:
        """Return inline code, for use inside or outside a table."""
        return self._finish(markup.cell_span(self._clean(text).replace("\n", " ")))

    def block(self, text: str, language: str = "") -> str:
        """Return a fenced block. Put it on lines of its own, not indented."""
        return self._finish(markup.fence(self._clean(text), language))

    def plain(self, text: str) -> str:
        """Return text for a place on GitHub that has no Markdown, such as a commit message."""
        return triggers.without_log_commands(self._finish(triggers.without_mentions(self._clean(text))))

    def exact(self, text: str) -> str:
        """Return text that stays copyable: for a terminal or the job log, or to be cut and filtered again."""
        text = triggers.without_named_commands(self._secrets.redact(self._clean(text)))
        return triggers.without_log_commands(text)

    def for_terminal(self, markdown: str) -> str:
        """Return filtered Markdown with its mentions and keywords as written. A terminal pings nobody."""
        return self.exact(triggers.without_breaks(markdown))

    def template(self, text: str) -> str:
        """Return the project's own Markdown with its layout, but unable to close an issue or skip CI."""
        return self._finish(self._clean(text))

    def title(self, text: str) -> str:
        """Return plain text on one line, for a pull request's title or a commit's subject."""
        return self.plain(self._line(text))

    def _clean(self, text: str) -> str:
        # In this order, since dropping a character can join the halves of a secret.
        return self._secrets.scrub(without_controls(text))

    def _line(self, text: str) -> str:
        return " ".join(filter(None, self._clean(text).replace("\n", " ").replace("\t", " ").split(" ")))

    def _finish(self, text: str) -> str:
        return triggers.without_directives(self._secrets.redact(text))
