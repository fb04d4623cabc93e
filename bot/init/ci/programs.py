"""What a simple command is for, by its program and arguments."""

import re
from collections.abc import Sequence
from enum import Enum

from bot.init.ci.variables import TOP
from bot.tasks.linters import DJANGO_CHECK, LINTERS
from bot.tasks.wrappers import program_name


class Kind(Enum):
    """A statement with commands of several kinds has the first of them in this order."""

    TEST = "runs tests"
    PUBLISH = "uploads, deploys or publishes"
    COVERAGE = "reports coverage"
    TOKEN = "needs GitHub's token"
    FETCH = "fetches another ref"
    DELETE = "would delete or move files of the repository"
    DAEMON = "leaves a process running"
    DATABASE = "prepares a service"
    DOWNLOAD = "downloads"
    INSTALL = "installs"
    BUILD = "builds"
    LINT = "is a linter"
    UNNEEDED = "is not needed by the tests"
    OTHER = "sets something up"
    FILES = "makes files in the repository"
    WAIT = "only waits"
    STATE = "changes the shell's folder or variables"
    PRINT = "only prints"


REFUSED = (Kind.PUBLISH, Kind.COVERAGE, Kind.TOKEN, Kind.FETCH, Kind.DELETE, Kind.DAEMON)
BUILDS_A_PACKAGE = r"(uv|hatch|poetry|pdm|flit) build"
IN_REPOSITORY = rf"(?:{TOP}/(?!\.\.)|[^\s/~$])"  # how such a path starts

_LINT_NAME = re.compile(
    r"lint|style|format|fmt|typ(e|ing)|mypy|pyright|flake8|pep8|ruff|black|isort|pre.?commit|clippy|spell|tidy"
    r"|rubocop|phpstan|psalm|prettier|\b(vet|cs)\b|^check:"
)
_UNNEEDED_NAME = re.compile(
    r"(?<![a-z])(doc(s|set|umentation)?|html|man|bench[a-z]*|(dist)?clean|fuzz[a-z]*)(?![a-z])"
)
_PUBLISH_NAME = re.compile(r"(?<![a-z])(publish|deploy|upload)(?![a-z])")
_COVERAGE_NAME = re.compile(r"^cov(erage)?.?(report|xml|combine)|^(report|combine).?cov")
_TEST_NAME = re.compile(
    r"^(?!(build|compile|generate|get|fetch|download|update|patch|create|copy|convert)[-_:](?!and))"
    r".*((?<!la)test|(?<![a-z\d])(specs?|(dist)?check)(.all)?(\.\w+)?$)"
)
_INSTALL_NAME = re.compile(r"install|(?<![a-z])(deps|dependencies|setup|prepare|requirements)(?![a-z])")
_BUILD_NAME = re.compile(r"build|compile|configure|autogen|bootstrap|generate|codegen")
_NOT_TESTING = (
    r"(?!.* (--no-run|--notest|--install-only|--collect-only|--list\S*|--help|-DskipTests\S*|-x test)( |$))"
)

# The first rule that matches the start of the command decides. `end` is the end of a word.
_RULES = (
    (Kind.PRINT, r"(cargo (\+\S+ )?)?\S+ (-- )?(--version|-V|-vV|version|--help)$"),
    (Kind.PRINT, r"(node|npm|ruby|gcc|clang) -v$|go env$|rustup show"),
    (
        Kind.PRINT,
        r"(uv )?pip (list|freeze|show)|uv tree|npm ls|(echo|printf|cat|ls|pwd|which|uname|nproc)$end",
    ),
    (
        Kind.PRINT,
        r"(true|false|:|\[\[?|test|for|case|exit|command|type|printenv|lscpu|df|free|sleep|env)$end",
    ),
    (Kind.PRINT, r"tox (.* )?(-[al]v*|--listenvs\S*|--showconfig)$end|tox (list|config)$end"),
    (Kind.PRINT, r"(sort|head|tail|wc|grep|cut|tr|tree)$end"),
    (Kind.STATE, r"(cd|pushd|popd|export|unset|source|\.|set|shopt|ulimit|umask)$end"),
    (Kind.TOKEN, r"gh "),
    (
        Kind.FETCH,
        r"git (-[cC] \S+ )*(fetch|pull|checkout|switch|merge|rebase|cherry-pick|worktree|reset)$end",
    ),
    (Kind.FETCH, r"git submodule .*--remote|git config .*remote\.\S+\.fetch"),
    (Kind.TEST, r"coverage run( |$)"),  # with no program, it starts the `command_line` of its settings
    (Kind.COVERAGE, r"(codecov\w*|coveralls|goveralls|php-coveralls|cc-test-reporter|sonar-scanner)$end"),
    (Kind.COVERAGE, r"(coverage|lcov|genhtml|gcovr?|grcov|diff-cover)$end|(curl|wget) .*(codecov|coveralls)"),
    (Kind.PUBLISH, r"twine upload|(git|docker|podman|gem|helm|dotnet nuget) (push|login)|mkdocs gh-deploy"),
    (Kind.PUBLISH, r"(cargo|npm|pnpm|yarn|uv|poetry|pdm|hatch|flit|maturin) (.* )?(publish|upload)$end"),
    (Kind.PUBLISH, r"(mvnw?|gradlew?) (.* )?\S*(deploy|publish)|setup.py .*upload"),
    (Kind.PUBLISH, r"(aws|gcloud|gsutil|az|kubectl|terraform|scp|ssh|netlify|vercel|wrangler|flyctl)$end"),
    (Kind.PUBLISH, r"(goreleaser|semantic-release)$end|curl (.* )?(-T|--upload-file|-F|-X ?(POST|PUT))$end"),
    (
        Kind.DAEMON,
        r"(nohup|setsid|disown|Xvfb|pg_ctl\w*|redis-server|mongod|mysqld\w*|start-stop-daemon)$end",
    ),
    (Kind.DAEMON, r"(systemctl|service|pm2|npm|yarn|minikube) (.* )?(re)?start$end"),
    (
        Kind.DAEMON,
        r"(docker|podman)[ -]compose .*\b(up|start)$end|(docker|podman) start|.* --daemon(ize)?$end",
    ),
    (Kind.DAEMON, r"(docker|podman) run (.* )?(-[it]*d[it]*|--detach)$end|(tmux|screen|ssh-agent)$end"),
    (Kind.DATABASE, r"(psql|createdb|createuser|pg_isready|mysql|mysqladmin|mongosh|redis-cli|alembic)$end"),
    (
        Kind.DATABASE,
        r"(manage.py|artisan|prisma|sqlx|diesel) (migrat|database)|(rake|rails) db:|flask (.* )?db ",
    ),
    (Kind.TEST, r"npm (install-ci-test|install-test|c?it)$end"),
    (Kind.INSTALL, r"pixi (add|install)$end"),
    (Kind.DOWNLOAD, r"(curl|wget|git clone)$end"),
    (
        Kind.INSTALL,
        r"(apt|apt-get|add-apt-repository|dpkg|pip|pipx|rustup|corepack|gem|conda|mamba|brew)$end",
    ),
    (
        Kind.INSTALL,
        r"(uv|poetry|pdm|pipenv|bundle|composer|cargo|go|npm|pnpm|yarn|bun|cmake|meson) (--)?install",
    ),
    (
        Kind.INSTALL,
        r"uv (sync|pip|venv|tool|python)|(npm|bun) (ci|i)$end|(yarn|bundle)( -\S+)*$|go (mod|get)$end",
    ),
    (
        Kind.INSTALL,
        r"cargo fetch|composer (update|require)|(pnpm|yarn) (add|i)$end|setup.py (.* )?(develop|install)",
    ),
    (Kind.INSTALL, r"poetry (env use|config|self)$end"),
    (Kind.LINT, f"({'|'.join(sorted(LINTERS))})$end"),
    (Kind.LINT, DJANGO_CHECK.pattern),
    (Kind.LINT, r"go vet|cargo (\+\S+ )?(fmt|clippy)|tsc .*--noEmit|hatch fmt"),
    (
        Kind.TEST,
        r"$testing(pytest|py\.test|unittest|nose2|nosetests|(twisted.)?trial|stestr|doctest|behave|tox|nox)$end",
    ),
    (Kind.TEST, r"(jest|vitest|mocha|ava|tap|karma|rspec|phpunit|pest|ctest|gotestsum|bats|prove)$end"),
    (Kind.TEST, r"$testing(cargo|cross) (\+\S+ |-\S+ )*((hack|miri) (.* )?)?(t|test|nextest run)$end"),
    (Kind.TEST, r"cargo (\+\S+ )?(tarpaulin|llvm-cov(?! (report|clean|show-env))|test-all-features)$end"),
    (
        Kind.TEST,
        r"(go|meson|dotnet|swift|mix|deno|bun|hatch|rails|artisan|manage(.py)?|setup.py|sbt) test$end",
    ),
    (Kind.TEST, r"(bazel|dart|flutter|stack|cabal|django|django-admin|playwright|zig build) test$end"),
    (Kind.TEST, r"node .*--test$end|cmake --build .* (--target|-t) (test|check)$end|cmake --workflow"),
    (Kind.TEST, r"$testing(?!.*maven.test.skip)mvnw? (.* )?(test|verify|package|install)$end"),
    (Kind.TEST, r"$testing(gradlew?) (.* )?\S*(test|Test|check|build)$end|rake$"),
    (Kind.UNNEEDED, r"cargo (\+\S+ )?(hack |miri )?(check|doc|bench|clean|run|package|audit|deny|tree)$end"),
    (
        Kind.UNNEEDED,
        r"(sphinx\S*|mkdocs|doxygen|twine|check-manifest|docker|podman|cpack|git (diff|status|clean))$end",
    ),
    (
        Kind.UNNEEDED,
        r"(pip.audit|safety|semgrep|zizmor|pyroma|check-wheel-contents|validate-pyproject|build --\w+)$end",
    ),
    (Kind.BUILD, r"(cmake|meson|autoreconf|autoconf|automake|aclocal|libtoolize|gcc|g\+\+|cc|c\+\+)$end"),
    (Kind.BUILD, r"(clang|clang\+\+|tsc|protoc|cython|cythonize|msgfmt|pybabel|configure|scons)$end"),
    (Kind.BUILD, r"setup.py (build|build_ext)$end|maturin develop|go generate|buf generate|prisma generate"),
    (Kind.BUILD, r"(manage.py|django|django-admin) collectstatic$end"),
    (Kind.OTHER, f"{BUILDS_A_PACKAGE}$end"),
    (Kind.FILES, rf"(mkdir|cp|touch|chmod)( {IN_REPOSITORY}\S*)+$"),
)
_COMPILED = [
    (kind, re.compile(rule.replace("$end", "(?: |$)").replace("$testing", _NOT_TESTING)))
    for kind, rule in _RULES
]


def kind_of_program(words: Sequence[str]) -> Kind | None:
    """Return the kind of an unwrapped command, or None if its program is not a known one."""
    program = "service" if words[0].startswith("/etc/init.d/") else program_name(words[0])
    line = " ".join([program, *words[1:]])
    kind = next((kind for kind, rule in _COMPILED if rule.match(line)), None)
    if kind is Kind.PRINT and "/" in words[0] and program_name(words[0]) == "test":
        return Kind.TEST
    return kind


def kind_of_name(name: str) -> Kind | None:
    """Return what the name of a script, a make target or a tox environment suggests."""
    patterns = (
        (Kind.PUBLISH, _PUBLISH_NAME),
        (Kind.COVERAGE, _COVERAGE_NAME),
        (Kind.LINT, _LINT_NAME),
        (Kind.UNNEEDED, _UNNEEDED_NAME),
        (Kind.INSTALL, _INSTALL_NAME),
        (Kind.TEST, _TEST_NAME),
        (Kind.BUILD, _BUILD_NAME),
    )
    return next((kind for kind, pattern in patterns if pattern.search(name.lower())), None)
