"""The programs that check code without running its tests."""

import re

# Django's own checks, as a pattern of the command.
DJANGO_CHECK = re.compile(r"(manage\.py|django|django-admin) (check|makemigrations( \S+)* --check)(?!\S)")

LINTERS = frozenset(
    """actionlint bandit basedpyright biome black clang-format clang-tidy codespell cppcheck cspell deptry
    detekt doc8 dprint eslint flake8 gofmt gofumpt goimports golangci-lint hadolint interrogate isort ktlint
    lint-imports markdownlint mypy oxlint php-cs-fixer phpcs phpstan pre-commit prek prettier psalm
    pycodestyle pydoclint pydocstyle pyflakes pylint pyre pyrefly pyright pytype refurb rubocop ruff rustfmt
    shellcheck shfmt standardrb staticcheck stubtest stylelint swiftlint ty typos vulture xo yamllint yapf
    zuban""".split()  # noqa: SIM905
)


def is_linters_item(test: str) -> bool:
    """Return whether this is no test, but a plugin's check of a file, such as pytest's `calc.py::ruff`."""
    file, _, rest = test.partition("::")
    name = rest.partition("::")[0].lower().removesuffix("-status").removesuffix("-check")
    is_a_class = "::test" in rest  # of tests, which may have any name
    return file.endswith((".py", ".pyi")) and name.replace("flake-8", "flake8") in LINTERS and not is_a_class
