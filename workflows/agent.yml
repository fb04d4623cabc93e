# Comment `/agent fix` on an issue or a pull request. `/agent help` lists the other commands.
name: Glovebox

on:
  issue_comment: # zizmor: ignore[dangerous-triggers] a stranger's code runs only in the sandbox
    types: [created]
  issues:
    types: [opened, labeled]

permissions: {}

jobs:
  gate: # lets only people with write access through; installs nothing
    if: contains(github.event.comment.body || github.event.issue.body, '/agent') || github.event.label.name == 'agent'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    cache-mode: none
    permissions:
      issues: write # the comment
      pull-requests: write # likewise
    outputs:
      run: ${{ steps.gate.outputs.run }}
    steps:
      - id: gate
        uses: glovebox-dev/glovebox/gate@v1
        with:
          comment: true

  work: # runs your code and the model, and can write nothing
    needs: gate
    if: needs.gate.outputs.run == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 60 # keep above max-minutes (45)
    concurrency:
      group: glovebox-${{ github.event.issue.number }}
      queue: max
    cache-mode: read
    permissions:
      contents: read # the code
      issues: read # the thread
      pull-requests: read # the reviews
      checks: read # failing checks
      statuses: read # likewise
      actions: read # their logs, and earlier bundles
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Install your project's dependencies here, as your CI does.
      - uses: glovebox-dev/glovebox@v1
        if: ${{ !cancelled() }}
        with:
          publish: false
          job-status: ${{ job.status }} # so that the thread hears of a failed step above
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}

  publish: # checks the bundle and publishes it; runs none of your code
    needs: [gate, work]
    if: always() && needs.gate.outputs.run == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    cache-mode: none
    permissions:
      contents: write # the branch
      pull-requests: write # the pull request
      issues: write # the comment
      statuses: write # the verdict
      checks: write # findings on their lines
      actions: read # the bundle
      id-token: write # to attest the bundle, in a public repository
      attestations: write # likewise
    steps:
      - uses: glovebox-dev/glovebox/publish@v1
        with:
          work-result: ${{ needs.work.result }}
