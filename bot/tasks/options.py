"""Which options take the next word as their value, so that it is not read as a program or a task."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

# Each takes a value in every launcher and task runner that has it.
LONG = frozenset(
    """--cache-dir --color --config-file --cwd --default-index --dir --directory --env-file --exclude-newer
    --extra --extra-index-url --file --filter --from --group --include --index --index-url --justfile
    --link-mode --manifest-path --no-extra --no-group --omit --only-group --package --prefix --prerelease
    --project --python --python-preference --rcfile --reinstall-package --resolution --source --spec
    --taskfile --upgrade-package --with --with-editable --with-requirements
    --working-directory""".split()  # noqa: SIM905
)
_BY_PROGRAM = {
    ("uv", "uvx"): "-c -f -p -w",
    ("poetry",): "-C -P",
    ("pdm", "npx", "bunx", "yarn", "cargo"): "-p",
    ("pixi",): "-e --environment",
    ("hatch",): "-e --env",
    ("conda",): "-n -p",
    ("python",): "-W -X",
    ("php",): "-d",
    ("sudo", "env"): "-C -u",
    ("xargs",): "-d -I -n",
    ("xvfb-run",): "-n -w",
    ("make", "gmake", "ninja", "rake", "poe", "go"): "-C -f -o",
    ("just", "task", "mage"): "-d -f -t",
    ("invoke", "inv"): "-c -f -r",
    ("npm",): "-C -p -w --workspace",
    ("pnpm", "bun"): "-C -F",
    ("mvn", "mvnw", "gradle", "gradlew"): "-c -f -P -p -pl -s -T -x",
    ("git",): "-b -C -c -o --branch --config --depth --origin",
}
_OWN = {program: options.split() for programs, options in _BY_PROGRAM.items() for program in programs}


def takes_a_value(program: str, option: str) -> bool:
    return option in LONG or option in _OWN.get(program, ())


def operands(program: str, arguments: Sequence[str]) -> list[str]:
    """Return the arguments that are neither an option, nor its value, nor an assignment."""
    return [
        word
        for option, word in pairwise(["", *arguments])
        if not (takes_a_value(program, option) or word.startswith(("-", "+")) or "=" in word)
    ]


def value_of(words: Sequence[str], *options: str) -> str:
    """Return what follows the first of these options, also after `=`; or ""."""
    return next((value for option, value in pairwise(separated(words)) if option in options), "")


def separated(words: Iterable[str]) -> list[str]:
    """Return the words with each `--option=value` as two."""
    return [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
