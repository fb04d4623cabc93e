"""Tools that change files, inside the sandbox. A file is replaced whole or not at all."""

from typing import Annotated

from pydantic import Field

from bot.agent.tools.reading import encoding_of
from bot.agent.tools.tool import KB, Output, Short, Tool, ToolContext, ToolFault, at_most
from bot.guard.calls import Intent

Content = Annotated[str, at_most(KB * KB)]
_LARGEST_EDITED_FILE = 8 * KB * KB


def _save(context: ToolContext, path: str, data: bytes) -> None:
    resolved = context.sandbox.locate(path).path
    context.sandbox.write(resolved, data)
    if relative := context.relative(resolved):
        context.written.add(relative)


def _crlf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


class WriteFile(Tool):
    """Create a file, with its folders, or replace all of one. To change part of a file use edit_file."""

    name = "write_file"
    kind = "edit"

    path: Short
    content: Content

    def intent(self, context: ToolContext) -> Intent:
        place = context.sandbox.locate(self.path)
        blanks = place.kind == "file" and place.size > 0 and not self.content.strip()
        return Intent(self.name, self.kind, path=place.path, content=self.content, blanks=blanks)

    def run(self, context: ToolContext) -> Output:
        data = self.content.encode()
        _save(context, self.path, data)
        return Output(f"Wrote {len(data):,} bytes to {self.path}.")


class EditFile(Tool):
    """Replace exact text in a file. `old_string` must appear once, unless `replace_all` is set.
    The file keeps its line endings and encoding."""

    name = "edit_file"
    kind = "edit"

    path: Short
    old_string: Annotated[str, Field(min_length=1), at_most(KB * KB)]
    new_string: Content
    replace_all: bool = False

    def intent(self, context: ToolContext) -> Intent:
        return Intent(
            self.name, self.kind, path=context.sandbox.locate(self.path).path, content=self.new_string
        )

    def run(self, context: ToolContext) -> Output:
        if self.old_string == self.new_string:
            raise ToolFault("old_string and new_string are the same.")
        data = context.sandbox.read(self.path, _LARGEST_EDITED_FILE)
        old, new = self._encoded_for(data)
        count = data.count(old)
        if not count:
            raise ToolFault(f"old_string is not in {self.path}. Read the file and copy the text exactly.")
        if count > 1 and not self.replace_all:
            raise ToolFault(
                f"old_string appears {count} times in {self.path}. Give more context, or set replace_all."
            )
        _save(context, self.path, data.replace(old, new))
        places = "place" if count == 1 else "places"
        return Output(f"Replaced {count} {places} in {self.path}.")

    def _encoded_for(self, data: bytes) -> tuple[bytes, bytes]:
        """Return both strings in the file's own encoding and line endings."""
        encoding = encoding_of(data)
        if not self.old_string.isascii() and self._is_utf8_in(data):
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

    def _is_utf8_in(self, data: bytes) -> bool:
        """Return whether the file has `old_string` as UTF-8, whatever other bytes it holds."""
        return all(line.encode() in data for line in self.old_string.splitlines())
