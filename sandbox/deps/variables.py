"""The environment of a sandbox. Of the runner's own variables, only those that say where tools are get in."""

import os
from collections.abc import Mapping
from pathlib import Path

from sandbox.deps.credentials import BUNDLER_SETTINGS
from sandbox.deps.toolchain import FOLDER_VARIABLES, PREFIX_VARIABLES, PROGRAM_VARIABLES, Toolchain, selected

_TOOL_VARIABLES = (
    *(*PREFIX_VARIABLES, *FOLDER_VARIABLES, *PROGRAM_VARIABLES, *BUNDLER_SETTINGS),
    *("PYENV_VERSION", "UV_PYTHON", "GEM_PATH", "GRADLE_USER_HOME"),
    *("CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOPATH", "GOMODCACHE", "GOTOOLCHAIN"),
    # A build that lacks these starts again from nothing, or builds something else.
    *(
        "CARGO_INCREMENTAL",
        "CARGO_PROFILE_*",
        "CARGO_BUILD_TARGET",
        "RUSTFLAGS",
        "RUSTDOCFLAGS",
        "CGO_ENABLED",
    ),
    *("CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH"),
)
# As on a runner, there is no TERM: with `dumb`, Rich and the like print other text than the tests expect.
_ALWAYS = {
    "CI": "true",  # no watch mode and no prompt
    "LANG": "C.UTF-8",
    "PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_AUTHOR_NAME": "Glovebox",
    "GIT_AUTHOR_EMAIL": "glovebox@localhost",
    "GIT_COMMITTER_NAME": "Glovebox",
    "GIT_COMMITTER_EMAIL": "glovebox@localhost",
    "PYTHONDONTWRITEBYTECODE": "1",  # or an edit of the same size within one second reuses the .pyc
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}
_ONLINE = ("HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy")
_AUTHORITIES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "PIP_CERT", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
# Without these, each tool tries the network first and fails, often slowly.
_OFFLINE = {
    "UV_NO_SYNC": "1",
    "UV_OFFLINE": "1",
    "PIP_RETRIES": "0",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
    "MAVEN_ARGS": "--offline",
    "TOX_SKIP_PKG_INSTALL": "true",  # its environments import the project from the copy instead
    "TOX_SKIP_ENV_INSTALL": "true",  # or it installs again where pip's variables differ from the host's
    "TOX_OVERRIDE": "testenv.recreate=false",  # or it deletes the environment, and cannot fill another
    "TOX_SKIP_UV_SYNC": "true",  # the same for tox-uv's lock runner, which would build the project again
}


def variables(
    toolchain: Toolchain, environ: Mapping[str, str], home: str, online: bool, network: str
) -> dict[str, str]:
    chosen = {**_ALWAYS, "HOME": home}
    if online:  # but never a proxy's password
        chosen["PIP_BREAK_SYSTEM_PACKAGES"] = "1"  # the system is read-only, so pip installs under ~/.local
        chosen |= {name: environ[name] for name in _ONLINE if "@" not in environ.get(name, "@")}
        for name in _AUTHORITIES:
            if any(map(Path(environ.get(name, "")).is_relative_to, toolchain.paths)):
                chosen[name] = environ[name]
    elif network == "none":
        chosen |= _OFFLINE
    if toolchain.paths:  # an image has its own tools, and its own PATH
        chosen |= selected(environ, _TOOL_VARIABLES)
        chosen["SHELL"] = "/bin/bash"  # or bash looks its user up at every start
        # pip installs under ~/.local when `setup` meets a read-only interpreter.
        folders = (*toolchain.search_path, f"{home}/.local/bin", "/usr/local/bin", "/usr/bin", "/bin")
        chosen["PATH"] = os.pathsep.join(dict.fromkeys(folders))
    return chosen
