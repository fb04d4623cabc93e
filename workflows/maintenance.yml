# One task on a schedule. It keeps one pull request up to date, and is silent when there is nothing to do.
name: Glovebox maintenance

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  dependencies:
    runs-on: ubuntu-latest
    timeout-minutes: 60 # keep above max-minutes (45)
    concurrency: glovebox-task-dependencies
    permissions:
      contents: write # the branch
      pull-requests: write # the pull request and its report
      statuses: write # the verdict
      actions: read # the bundle's expiry
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: npm ci # install your project's dependencies, as your CI does
      - uses: glovebox-dev/glovebox@v1
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          task-name: dependencies
          task: |
            Update the dependencies
            They are updated already. Run the tests, and fix whatever the update broke.
          prepare: npm update # runs first, with network and no secrets
          test-command: npm test
