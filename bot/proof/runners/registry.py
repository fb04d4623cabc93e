"""The supported runners."""

from bot.proof.runners import (
    cargo,
    ctest,
    dotnet,
    go,
    gradle,
    jest,
    maven,
    meson,
    mocha,
    nextest,
    node,
    phpunit,
    pytest,
    rspec,
    unittest,
    vitest,
)

_MODULES = (
    *(pytest, unittest, go, cargo, nextest, node, jest, mocha, vitest),
    *(ctest, meson, maven, gradle, rspec, phpunit, dotnet),
)
RUNNERS = {module.RUNNER.name: module.RUNNER for module in _MODULES}
