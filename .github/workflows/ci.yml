name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: Python ${{ matrix.python }} on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", runner: ubuntu-24.04 }
          - { python: "3.14", runner: ubuntu-latest } # with GitHub's newest Docker engine
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install act, actionlint and cargo-nextest
        run: >-
          "$CONDA/bin/conda" create --quiet --yes --prefix .tools --override-channels --channel conda-forge
          act=0.2.87 actionlint cargo-nextest
      - name: Allow the user namespaces that bubblewrap and nsjail need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # As root: the tests start a private Docker engine, and drop to an ordinary user themselves.
      - name: Lint and test
        env:
          VERSION: ${{ matrix.python }}
        run: |
          docker version
          pythons=("$RUNNER_TOOL_CACHE/Python/$VERSION".*/x64/bin/python3)
          sudo --preserve-env env "PATH=$PATH" "PYTHON=${pythons[-1]}" .ci/run
