# Judges each pull request by its tests, with no model, no secret and a read-only token.
# A pull request can edit this file. It cannot edit what `/agent prove` runs.
name: Glovebox prove

on:
  pull_request:

permissions: {}

jobs:
  prove:
    runs-on: ubuntu-latest
    timeout-minutes: 60 # keep above max-minutes (45)
    concurrency:
      group: glovebox-prove-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: read # the code
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }} # the pull request runs only in the sandbox
          persist-credentials: false
      # Install your project's dependencies here, as your CI does.
      - uses: glovebox-dev/glovebox@v1
        with:
          command: prove
          fail-on: tests_failed # add inconclusive to be stricter, and tests_passed to ask for proof
          test-command: pytest
