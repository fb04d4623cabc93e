"""The paths that a more privileged program will later run or obey."""

import re
import unicodedata

from bot.guard.globs import compile_globs

# In lower case. A leading slash ties a glob to the repository's root.
BUILT_IN = {
    "GitHub's configuration": ("/.github",),
    "Glovebox's own settings": ("/glovebox.toml",),
    "CI configuration": (
        "/{.circleci,.buildkite,.gitlab,.gitea,.forgejo,.teamcity,.tekton,.semaphore,.azure-pipelines,.ci}",
        "/{.gitlab-ci,.travis,.drone,.cirrus,.appveyor,appveyor,bitbucket-pipelines}.{yml,yaml}",
        "/{azure-pipelines*,cloudbuild*,buildspec*,codemagic,bitrise,.readthedocs,.mergify}.{yml,yaml}",
        "/{.woodpecker*,renovate.json,renovate.json5,.renovaterc*}",
        "{jenkinsfile,jenkinsfile.*}",
    ),
    "the list of code owners": ("codeowners",),
    "one of git's own files": ("{.git,git~1,.gitmodules,.gitattributes,.gitconfig,.lfsconfig}",),
    "hook configuration": (
        "{.husky,.huskyrc*,.githooks,.git-hooks,.lefthook,.overcommit.yml,.lintstagedrc*}",
        "{.pre-commit-config,lefthook,.lefthook,lefthook-local}.{yml,yaml,toml,json}",
        "/.envrc",
    ),
    "editor configuration": (
        "{.vscode,.idea,.zed,.devcontainer,.devcontainer.json,*.code-workspace,.gitpod.yml}",
        "{.exrc,.nvim.lua,.nvimrc,.lvimrc,.dir-locals.el}",
    ),
    "an agent's configuration": (
        "{agents,agents.override,claude,claude.local,gemini}.md",
        "{.claude,.agents,.codex,.gemini,.cursor,.windsurf,.continue,.roo,.kiro,.glovebox}",
        "{.mcp.json,.claude.json,.cursorrules,.windsurfrules,.clinerules,.aider.conf.yml}",
    ),
}
_IGNORED_BY_MACOS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


def fold(path: str) -> str:
    """Normalize a path, so that spellings that name the same file on macOS or Windows are equal."""
    plain = unicodedata.normalize("NFKC", _IGNORED_BY_MACOS.sub("", path)).casefold()
    names = (name.partition(":")[0].rstrip(". ") for name in re.split(r"[/\\]", plain))
    return "/".join(names)


def protection(path: str, protected: tuple[str, ...], allowed: tuple[str, ...]) -> str | None:
    """Return why a patch may not change this path, or None if it may."""
    if _covers(allowed, path):
        return None
    lists = {**BUILT_IN, "listed in `protected-paths`": protected}
    folded = fold(path)
    return next((why for why, globs in lists.items() if _covers(globs, path) or _covers(globs, folded)), None)


def _covers(globs: tuple[str, ...], path: str) -> bool:
    return bool(compile_globs(tuple(glob.casefold() for glob in globs)).match(path.casefold()))
