# One task on a schedule. It keeps one pull request up to date, and is silent when there is nothing to do.
name: Glovebox maintenance

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: glovebox-task-dependencies

env:
  GLOVEBOX_TASK_NAME: dependencies
  GLOVEBOX_TASK: |
    Update the dependencies
    They are updated already. Run the tests, and fix whatever the update broke.

jobs:
  work: # runs your code and the model, and can write nothing
    runs-on: ubuntu-latest
    timeout-minutes: 60 # keep above max-minutes (45)
    cache-mode: read
    permissions:
      contents: read # the code
      pull-requests: read # the task's pull request
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: npm ci # install your project's dependencies, as your CI does
      - uses: glovebox-dev/glovebox@v1
        with:
          publish: false
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          task-name: ${{ env.GLOVEBOX_TASK_NAME }}
          task: ${{ env.GLOVEBOX_TASK }}
          prepare: npm update # runs first, with network and no secrets

  publish: # checks the bundle and publishes it; runs none of your code
    needs: work
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 15
    cache-mode: none
    permissions:
      contents: write # the branch
      pull-requests: write # the pull request and its report
      statuses: write # the verdict
      checks: write # findings on their lines
      actions: read # the bundle
      id-token: write # to attest the bundle, in a public repository
      attestations: write # likewise
    steps:
      - uses: glovebox-dev/glovebox/publish@v1
        with:
          work-result: ${{ needs.work.result }}
          task-name: ${{ env.GLOVEBOX_TASK_NAME }}
          task: ${{ env.GLOVEBOX_TASK }}
