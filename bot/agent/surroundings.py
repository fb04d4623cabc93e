"""What the model would otherwise spend its first turns to find out: the top folder and the tools."""

from bot.agent.working_copy import WorkingCopy
from bot.guard.characters import without_hidden
from bot.guard.untrusted import tool_result

_MOST_NAMES = 200
_SECONDS = 20
# An image's tools are not known from outside. This runs in /tmp, so that it leaves the working copy alone.
_ASK_VERSIONS = """
cd /tmp
for tool in python3 node go rustc java ruby php dotnet cc; do
  case $tool in go) flag=version ;; java) flag=-version ;; *) flag=--version ;; esac
  command -v $tool >/dev/null && $tool $flag 2>&1 | { read -r line; echo "$tool: $line"; }
done
"""


def describe_surroundings(copy: WorkingCopy) -> str:
    context = copy.tool_context
    names = sorted(_top_names(copy))
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES:] = [f"and {len(names) - _MOST_NAMES:,} more"]
    tools = "\n".join(f"{name}: {version}" for name, version in copy.workspace.describe().tools.items())
    tools = tools or context.sandbox.run(_ASK_VERSIONS, _SECONDS, 2_000).output.strip()
    listing = "\n".join(names)
    found = f"The repository's top folder:\n{listing}\n\nThe sandbox's tools include:\n{tools or 'a shell'}"
    return f"Glovebox has looked around for you:\n{tool_result(without_hidden(found)[0])}"


def _top_names(copy: WorkingCopy) -> set[str]:
    checkout = copy.tool_context.checkout
    tracked = {"".join(path.partition("/")[:2]) for path in checkout.base.entries}
    return tracked | {f"{path} (ignored by git)" for path in checkout.carried if "/" not in path}
