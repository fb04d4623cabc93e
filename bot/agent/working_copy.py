"""The copy that the model works on: its sandbox for each attempt, and the patch that it holds."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from bot.agent.tools.tool import ToolContext
from bot.agent.tools.toolbox import TOOLS_VERSION
from bot.audit import events
from bot.context.run_context import RunContext
from bot.guard.patch import MAX_BYTES, MAX_FILES
from bot.proof.caches import is_cache
from bot.proof.runners import sandbox_files
from bot.proof.runs import Run
from sandbox.box import Sandbox
from sandbox.errors import SandboxDied, Unavailable
from sandbox.patch import Patch, PatchTooLarge
from sandbox.workspace.checkout import Checkout
from sandbox.workspace.workspace import Workspace

_DIFF_SO_FAR = """
git --no-pager diff {base}
git ls-files --others --exclude-standard | head -n 200 | while IFS= read -r file; do
  git --no-pager diff --no-index -- /dev/null "$file"
done
"""


class WorkingCopy:
    tool_context: ToolContext  # from the first attempt on

    def __init__(
        self,
        workspace: Workspace,
        context: RunContext,
        start: Patch,
        files: Mapping[str, bytes],
        read_only: bool,
    ) -> None:
        self.workspace = workspace
        self.start = start
        self.read_only = read_only
        self.base_runs: Callable[[], Mapping[str, Run]] = dict  # for `run_tests`; it must not wait
        self._context = context
        self._files = {**files, **sandbox_files()}
        self._attempts = 0
        self._revived = False
        self._noted: set[str] = set()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Start a new sandbox on the same files, and close it when the block ends."""
        self._context.log.append(
            events.AttemptStarted(number=self._attempts + 1, tools_version=TOOLS_VERSION)
        )
        if self._attempts:
            self.tool_context.sandbox = self._new_sandbox(self.tool_context.checkout)
        else:
            self.tool_context = self._new_tool_context()
        self._attempts += 1
        try:
            yield
        finally:
            self.tool_context.sandbox.close()

    def revive(self, death: SandboxDied) -> None:
        """Restart a dead sandbox, once in a run. After a second failure, more turns would only cost money."""
        if self._revived:
            raise Unavailable(f"The sandbox died for the second time. {death.what}", death.fix) from None
        self._revived = True
        self._context.log.append(events.Restarted(what="sandbox", cause=death.what))
        self.tool_context.sandbox.close()
        self.tool_context.sandbox = self._new_sandbox(self.tool_context.checkout)

    def diff_so_far(self) -> str:
        """Return the diff as the sandbox reports it. It is untrusted, and only for reminding the model."""
        command = _DIFF_SO_FAR.format(base=self.workspace.base_commit)
        timeout = self._context.settings.tool_timeout
        return self._context.switch.wait(lambda: self.tool_context.sandbox.run(command, timeout)).output

    def unexplained_files(self) -> bool:
        """Return whether there are new files that no tool is known to have made."""
        if not self._attempts:
            return False
        known = self.tool_context.written | self.tool_context.by_products
        return any(
            path not in known and not is_cache(path) for path in self.tool_context.checkout.new_files()
        )

    def take_patch(self, by_products: Collection[str]) -> tuple[Patch, list[str]]:
        """Return the patch, and the new files left out of it because test runs made them."""
        if self.read_only:
            return self.workspace.subset(self.start, ()), []
        if not self._attempts:
            return self.start, []
        left_out = []

        def leave_out(path: str) -> bool:
            if self._made_by_tests(path, by_products):
                left_out.append(path)
                return True
            return False

        return self._take(leave_out), left_out

    def take_edits(self) -> Patch:
        """Return an oversized patch without the files that commands made, or else an empty patch."""
        try:
            return self._take(lambda path: path not in self.tool_context.written)
        except PatchTooLarge:
            return self.workspace.subset(self.start, ())

    def peek_patch(self, by_products: Collection[str]) -> Patch:
        """Return the patch while the sandbox goes on. If it is too large, keep what `take_edits` would."""
        if self.read_only or not self._attempts:
            return self.take_patch(())[0]
        peek = partial(self.tool_context.checkout.peek_patch, max_files=MAX_FILES, max_bytes=MAX_BYTES)
        try:
            return peek(leave_out=lambda path: self._made_by_tests(path, by_products))
        except PatchTooLarge:
            return peek(leave_out=lambda path: path not in self.tool_context.written)

    def note_ignored(self, patch: Patch) -> None:
        """Log each file that the model wrote and git ignores, since the patch will lack it."""
        written = self.tool_context.written if self._attempts else set()
        lacking = written - set(patch.paths) - self._noted
        self._noted |= lacking
        for path in sorted(lacking):
            if path not in self.tool_context.checkout.base.entries and self.tool_context.checkout.holds(path):
                self._context.note(f"The model wrote `{path}`, which git ignores, so the patch lacks it.")

    def _made_by_tests(self, path: str, by_products: Collection[str]) -> bool:
        made = path in by_products or path in self.tool_context.by_products or is_cache(path)
        return made and path not in self.tool_context.written

    def _take(self, leave_out: Callable[[str], bool]) -> Patch:
        return self.tool_context.checkout.take_patch(
            leave_out=leave_out, max_files=MAX_FILES, max_bytes=MAX_BYTES
        )

    def _new_tool_context(self) -> ToolContext:
        context = self._context
        checkout = context.switch.wait(lambda: self.workspace.copy(self.start, committed=False))
        ask = context.terminal.ask if context.terminal else None
        sandbox, written = self._new_sandbox(checkout), set(self.start.paths)
        return ToolContext(
            context.settings,
            self.workspace.path,
            checkout,
            sandbox,
            ask,
            written=written,
            base_runs=self.base_runs,
        )

    def _new_sandbox(self, checkout: Checkout) -> Sandbox:
        return self._context.switch.wait(
            lambda: self.workspace.start(checkout, "agent", read_only=self.read_only, files=self._files)
        )
