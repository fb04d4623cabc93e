"""Recognise the caches that test runs leave behind, for repositories that do not ignore them."""

import re

# Only names that nobody writes by hand. `build` and `dist` are not among them: the base run finds those.
_CACHE = re.compile(
    r"""(?:^|/)(?:
        (?: __pycache__ | \.(?:pytest|mypy|ruff)_cache | \.hypothesis | \.tox | \.nox | \.eggs | \.venv
          | [^/]+\.egg-info | htmlcov | \.benchmarks
          | node_modules | \.nyc_output | \.vitest | \.turbo | \.parcel-cache | coverage/(?:lcov-report|tmp)
          | target/(?:debug|release|nextest|tmp|classes|test-classes|surefire-reports|maven-status)
          | \.gradle | CMakeFiles | Testing/Temporary
        )/
      | (?: [^/]+\.(?:py[co]|gcda|gcno|profraw|tsbuildinfo) | \.coverage(?:\.[^/]+)? | coverage\.xml
          | lcov\.info | coverage/coverage-final\.json | \.eslintcache | \.phpunit\.result\.cache
          | target/(?:CACHEDIR\.TAG|\.rustc_info\.json) | CMakeCache\.txt | nohup\.out | core\.\d+
        )$
    )""",
    re.VERBOSE,
)


def is_cache(path: str) -> bool:
    return bool(_CACHE.search(path))
