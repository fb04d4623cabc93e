"""Recognize, by path, the kinds of file whose changes need extra review."""

import configparser
import json
import tomllib
from pathlib import PurePosixPath
from typing import Any

from bot.guard.globs import compile_globs
from sandbox.patch import Change

# In lower case, as paths are folded before they are matched.
_MANIFESTS = (
    "{pyproject.toml,setup.py,setup.cfg,pipfile,pixi.toml,environment.yml,environment.yaml,uv.toml}",
    "{requirements*,*-requirements,*_requirements,constraints*}.{txt,in}",
    "**/requirements/*.{txt,in}",
    "{package.json,pnpm-workspace.yaml,deno.json,deno.jsonc,.npmrc,.yarnrc,.yarnrc.yml,.pnpmfile.cjs}",
    "{cargo.toml,go.mod,go.work,gemfile,*.gemspec,composer.json,mix.exs,pubspec.yaml,package.swift,podfile}",
    "**/.cargo/{config,config.toml}",
    "{pom.xml,build.sbt,libs.versions.toml,gradle-wrapper.properties,deps.edn,project.clj}",
    "{build,settings}.{gradle,gradle.kts}",
    "{*.csproj,*.fsproj,*.vbproj,directory.packages.props,packages.config,nuget.config}",
    "{*.cabal,stack.yaml,vcpkg.json,conanfile.txt,conanfile.py,module.bazel,build.zig.zon,flake.nix}",
)
_LOCK_FILES = (
    "{uv,poetry,pdm,pipfile,pixi,yarn,bun,deno,cargo,gemfile,composer,mix,pubspec,podfile,flake,conan}.lock",
    "{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,bun.lockb,conda-lock.yml,pylock*.toml}",
    "{go.sum,go.work.sum,package.resolved,packages.lock.json,gradle.lockfile,module.bazel.lock}",
    "{requirements*.lock,stack.yaml.lock,cabal.project.freeze,.terraform.lock.hcl}",
)
_TEST_CONFIG = (
    "{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,tox.toml,noxfile.py,.coveragerc}",
    "{sitecustomize.py,usercustomize.py}",
    "{jest,vitest,playwright,cypress,ava}.{config,setup,workspace}.*",
    "{karma.conf.*,.mocharc*,.nycrc*,.rspec,phpunit.xml,phpunit.xml.dist,phpunit.dist.xml}",
    "{nextest.toml,junit-platform.properties,testng.xml,*.runsettings}",
)
_CHECK_CONFIG = (
    "{ruff.toml,.ruff.toml,.flake8,mypy.ini,.mypy.ini,pylintrc,.pylintrc,pyrightconfig.json,.isort.cfg}",
    "{.eslintrc*,eslint.config.*,.eslintignore,.prettier*,prettier.config.*,biome.json*,.stylelintrc*}",
    "{.golangci.*,staticcheck.conf,clippy.toml,.clippy.toml,rustfmt.toml,.rustfmt.toml,.clang-*}",
    "{.rubocop*.yml,phpstan*.neon*,psalm*.xml,.php-cs-fixer*,checkstyle*.xml,.shellcheckrc}",
)
# The sections and keys of a manifest that configure a linter, a formatter or a type checker.
CHECK_SETTINGS = (
    *("ruff", "mypy", "flake8", "pylint", "pyright", "black", "isort", "pycodestyle", "pydocstyle"),
    *("lint", "lints", "eslintConfig", "eslintIgnore", "prettier", "stylelint"),
)
_JS_RUNNERS = ("jest", "mocha", "ava", "vitest")


def _matches(globs: tuple[str, ...], path: str) -> bool:
    return bool(compile_globs(globs).match(path.lower()))


def is_manifest(path: str) -> bool:
    """Return whether the file declares dependencies, or where they come from."""
    return _matches(_MANIFESTS, path)


def is_lock_file(path: str) -> bool:
    return _matches(_LOCK_FILES, path)


def is_test_config(path: str) -> bool:
    """Return whether the file decides which tests run, or how they are judged."""
    return _matches(_TEST_CONFIG, path)


def is_check_config(path: str) -> bool:
    """Return whether the file configures a linter, a formatter or a type checker."""
    return _matches(_CHECK_CONFIG, path)


def changes_only_checks(change: Change) -> bool:
    """Return whether a manifest in TOML changes in nothing but its linters' rules."""
    if not change.path.endswith(".toml") or change.status != "modified":
        return False
    try:
        before, after = (tomllib.loads(data.decode("utf-8-sig")) for data in (change.before, change.content))
        return before != after and _less_checks(before) == _less_checks(after)
    except (ValueError, AttributeError, RecursionError):
        return False


def _less_checks(manifest: dict[str, Any]) -> dict[str, Any]:
    tools = {key: value for key, value in manifest.get("tool", {}).items() if key not in CHECK_SETTINGS}
    return manifest | {"tool": tools, "lints": None}


def changes_test_config(change: Change) -> bool:
    """Return whether the change is to a test configuration file, or to the test settings in a manifest."""
    name = PurePosixPath(change.path).name.lower()
    if name not in ("pyproject.toml", "setup.cfg", "package.json"):
        return is_test_config(change.path)
    try:
        return _test_settings(name, change.before) != _test_settings(name, change.content)
    except (ValueError, AttributeError, RecursionError, configparser.Error):
        return True  # a file that does not parse may hide any change


def _test_settings(name: str, content: bytes) -> dict[str, object]:
    text = content.decode("utf-8-sig")
    if name == "pyproject.toml":
        tools = tomllib.loads(text).get("tool", {})
        return {key: value for key, value in tools.items() if key in ("pytest", "tox")}
    if name == "setup.cfg":
        parser = configparser.RawConfigParser()
        parser.read_string(text)
        return {key: dict(parser[key]) for key in parser if "pytest" in key or "tox" in key}
    package = json.loads(text or "{}")
    scripts = {key: value for key, value in package.get("scripts", {}).items() if "test" in key}
    return scripts | {key: package[key] for key in _JS_RUNNERS if key in package}
