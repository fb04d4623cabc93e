# Tries to reproduce the issues labelled `agent-triage`, oldest first, as many each time as the budget allows.
# It comments only where a test shows that the bug is there, or was fixed. It pushes nothing and closes nothing.
name: Glovebox triage

on:
  schedule:
    - cron: "43 5 * * *" # at most once an hour: each sweep may use most of GitHub's hourly limits
  workflow_dispatch:

permissions: {}

concurrency: glovebox-triage

jobs:
  plan: # installs nothing
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      issues: read # the backlog
      pull-requests: read # which issues have a fix
    outputs:
      count: ${{ steps.sweep.outputs.count }}
      matrix: ${{ steps.sweep.outputs.matrix }}
      max-parallel: ${{ steps.sweep.outputs.max-parallel }}
      plan: ${{ steps.sweep.outputs.plan }}
    steps:
      - id: sweep
        uses: glovebox-dev/glovebox/sweep@v1
        with:
          command: reproduce
          label: agent-triage
          budget-usd: 10 # for the whole sweep
          max-cost-usd: 1 # for each issue
          max-minutes: 20 # for each issue
          max-parallel: 4

  work: # runs your code and the model, and can write nothing
    name: "work on #${{ matrix.issue }}"
    needs: plan
    if: needs.plan.outputs.count > 0
    runs-on: ubuntu-latest
    timeout-minutes: 35 # keep above max-minutes
    strategy:
      fail-fast: false
      max-parallel: ${{ fromJSON(needs.plan.outputs.max-parallel) }}
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    concurrency:
      group: glovebox-${{ matrix.issue }} # shared with commands on that issue
      queue: max
    cache-mode: read
    permissions:
      contents: read # the code and its history
      issues: read # the thread
      actions: read # whether an earlier command has been published
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Install your project's dependencies here, as your CI does.
      - uses: glovebox-dev/glovebox@v1
        if: ${{ !cancelled() }}
        with:
          publish: false
          job-status: ${{ job.status }} # so that the table shows a failed step above
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          command: reproduce
          issue: ${{ matrix.issue }}
          as-of: ${{ matrix.as-of }}
          max-cost-usd: ${{ matrix.max-cost-usd }}
          max-minutes: ${{ matrix.max-minutes }}

  publish: # checks each bundle and publishes it; runs none of your code
    name: "publish #${{ matrix.issue }}"
    needs: [plan, work]
    if: always() && needs.plan.outputs.count > 0
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      fail-fast: false
      max-parallel: ${{ fromJSON(needs.plan.outputs.max-parallel) }}
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    cache-mode: none
    permissions:
      issues: write # the comment, and the label `glovebox:triaged`
      pull-requests: read # the one that merged the commit
      actions: read # the bundle
      id-token: write # to attest the bundle, in a public repository
      attestations: write # likewise
    steps:
      - uses: glovebox-dev/glovebox/publish@v1
        with:
          work-result: ${{ needs.work.result }}
          command: reproduce
          issue: ${{ matrix.issue }}

  summary:
    needs: [plan, publish]
    if: always() && needs.plan.result == 'success'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read # the bundles
    steps:
      - uses: glovebox-dev/glovebox/sweep/summary@v1
        with:
          plan: ${{ needs.plan.outputs.plan }}
