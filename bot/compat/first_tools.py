"""The tools whose effects have changed, as the first release had them. Its bundles replay with these."""

from bot.agent.shorten import RESULT_LIMIT
from bot.agent.tools import editing, shell
from bot.agent.tools.tool import Output, ToolContext, ToolFault


def encoding_of(data: bytes) -> str:
    """Return UTF-8 if the data is valid as such, or else Latin-1, which decodes every byte."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return "latin-1"
    return "utf-8"


class EditFile(editing.EditFile):
    """Writes Latin-1 into any file that is not wholly UTF-8."""

    def run(self, context: ToolContext) -> Output:
        if self.old_string == self.new_string:
            raise ToolFault("old_string and new_string are the same.")
        data = context.sandbox.read(self.path, editing.LARGEST_EDITED_FILE)
        old, new = self._encoded_for(data)
        count = data.count(old)
        if not count:
            raise ToolFault(f"old_string is not in {self.path}. Read the file and copy the text exactly.")
        if count > 1 and not self.replace_all:
            raise ToolFault(
                f"old_string appears {count} times in {self.path}. Give more context, or set replace_all."
            )
        editing.save(context, self.path, data.replace(old, new))
        places = "place" if count == 1 else "places"
        return Output(f"Replaced {count} {places} in {self.path}.")

    def _encoded_for(self, data: bytes) -> tuple[bytes, bytes]:
        encoding = encoding_of(data)
        found_as_utf8 = all(line.encode() in data for line in self.old_string.splitlines())
        if not self.old_string.isascii() and found_as_utf8:
            encoding = "utf-8"
        try:
            old, new = self.old_string.encode(encoding), self.new_string.encode(encoding)
        except UnicodeEncodeError as error:
            raise ToolFault(
                f"{self.path} is not UTF-8, and Latin-1 has no {error.object[error.start]!r}."
            ) from None
        all_crlf = 0 < data.count(b"\r\n") == data.count(b"\n")
        if b"\r" not in old and (all_crlf or old not in data):
            return _crlf(old), _crlf(new)
        return old, new


def _crlf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


class RunTests(shell.RunTests):
    """Runs each command as it is, with no hooks, and returns its output."""

    def run(self, context: ToolContext) -> Output:
        commands, timeout = context.settings.test_command, context.settings.test_timeout
        if not commands:
            return super().run(context)
        before = set(context.checkout.new_files())
        share = max(RESULT_LIMIT // len(commands), 600)
        outputs = [shell.run_command(context, command, timeout, share) for command in commands]
        context.by_products.update(set(context.checkout.new_files()) - before)
        return shell.joined(commands, outputs)


FIRST_TOOLS = (EditFile, RunTests)
