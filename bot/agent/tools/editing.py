"""Tools that change files, inside the sandbox. A file is replaced whole or not at all."""

from typing import Annotated

from pydantic import Field

from bot.agent.tools import excerpts
from bot.agent.tools.source_text import SourceText
from bot.agent.tools.tool import KB, Output, Short, Tool, ToolContext, ToolFault, at_most
from bot.guard.calls import Intent
from bot.words import count

Content = Annotated[str, at_most(KB * KB)]
_LARGEST_EDITED_FILE = 8 * KB * KB
_MOST_LISTED = 30


def _save(context: ToolContext, path: str, data: bytes) -> None:
    resolved = context.sandbox.locate(path).path
    context.sandbox.write(resolved, data)
    if relative := context.relative(resolved):
        context.written.add(relative)


class WriteFile(Tool):
    """Create a file, with its folders, or replace all of one. To change part of a file use edit_file.
    A file in /tmp is scratch, and never joins the patch."""

    name = "write_file"
    kind = "edit"

    path: Short
    content: Content

    def intent(self, context: ToolContext) -> Intent:
        place = context.sandbox.locate(self.path)
        has_work = place.kind == "file" and place.size > 0 and context.relative(place.path) is not None
        blanks = has_work and not self.content.strip()
        return Intent(self.name, self.kind, path=place.path, content=self.content, blanks=blanks)

    def run(self, context: ToolContext) -> Output:
        data = self.content.encode()
        _save(context, self.path, data)
        return Output(f"Wrote {len(data):,} bytes to {self.path}.")


class EditFile(Tool):
    """Replace exact text in a file. `old_string` must appear once, unless `replace_all` is set.
    The file keeps its line endings and encoding. Shows the changed lines."""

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
        source = SourceText(context.sandbox.read(self.path, _LARGEST_EDITED_FILE))
        old, new = source.with_line_endings(self.old_string, self.new_string)
        starts = source.find(old)
        if not starts:
            raise ToolFault(self._missed(source.text))
        if len(starts) > 1 and not self.replace_all:
            raise ToolFault(self._ambiguous(source.text, starts))
        try:
            data = source.replaced(starts, old, new)
        except UnicodeEncodeError as error:
            lacking = error.object[error.start]
            raise ToolFault(
                f"{self.path} is not UTF-8, and Windows-1252 has no {lacking!r}. Write it as an escape."
            ) from None
        _save(context, self.path, data)
        text = source.text.replace(old, new)
        moved = [start + earlier * (len(new) - len(old)) for earlier, start in enumerate(starts)]
        shown = excerpts.around(text, excerpts.line_numbers(text, moved), new)
        return Output(f"Replaced {count(len(starts), 'place')} in {self.path}:\n{shown}")

    def _missed(self, text: str) -> str:
        missing = f"old_string is not in {self.path}"
        line = excerpts.nearest(text, self.old_string)
        if line is None:
            return f"{missing}, nor is anything like it. Read the file and copy the text exactly."
        if "".join(self.old_string.split()) in "".join(text.split()):
            missing += ": the white space differs"
        return f"{missing}. The nearest text is:\n{excerpts.around(text, [line], self.old_string)}"

    def _ambiguous(self, text: str, starts: list[int]) -> str:
        lines = excerpts.line_numbers(text, starts)
        listed = ", ".join(map(str, lines[:_MOST_LISTED]))
        if len(lines) > _MOST_LISTED:
            listed += " and more"
        return (
            f"old_string appears {len(starts)} times in {self.path}, at lines {listed}. "
            f"Give more context, or set replace_all.\n{excerpts.around(text, lines, self.old_string)}"
        )
