"""The programs that check code without running its tests."""

LINTERS = frozenset(
    """actionlint bandit basedpyright biome black clang-format clang-tidy codespell cppcheck cspell deptry
    detekt doc8 dprint eslint flake8 gofmt gofumpt goimports golangci-lint hadolint interrogate isort ktlint
    lint-imports markdownlint mypy oxlint php-cs-fixer phpcs phpstan pre-commit prek prettier psalm
    pycodestyle pydoclint pydocstyle pyflakes pylint pyre pyrefly pyright pytype refurb rubocop ruff rustfmt
    shellcheck shfmt standardrb staticcheck stubtest stylelint swiftlint ty typos vulture xo yamllint yapf
    zuban""".split()  # noqa: SIM905
)
