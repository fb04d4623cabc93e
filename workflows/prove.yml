# Judges each pull request by its tests, with no model, no secret and a read-only token.
# The job fails if the pull request breaks, removes or rewrites a test that passed. If it is meant to
# remove or rewrite one, give it the label `glovebox:accept-changed-tests`.
# A pull request can edit this file. It cannot edit what `/agent prove` runs.
name: Glovebox prove

on:
  pull_request:
    # Every label starts the job again: a job that is skipped would count as passed.
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions: {}

jobs:
  prove:
    # A bump cannot be judged here, since the dependencies are installed from the default branch.
    if: >-
      github.event.pull_request.user.login != 'dependabot[bot]' &&
      github.event.pull_request.user.login != 'renovate[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 60 # keep above max-minutes (45)
    concurrency:
      group: glovebox-prove-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: read # the code
      pull-requests: read # the labels, as they are now
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.repository.default_branch }} # the pull request runs only in the sandbox
          persist-credentials: false
      # Install your project's dependencies here, as your CI does.
      - uses: glovebox-dev/glovebox@v1
        with:
          command: prove
