# Measures Glovebox on this repository's own fixes. Start it from the Actions tab. It changes nothing.
name: Glovebox backtest

on:
  workflow_dispatch:
    inputs:
      limit:
        description: How many tasks
        default: "20"
      budget-usd:
        description: US dollars for all of them
        default: "40"

permissions: {}

concurrency: glovebox-backtest

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 360
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    cache-mode: read
    permissions:
      contents: read # the history
      issues: read # the tasks' text
      pull-requests: read # which issue a merge closed
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      # Install your project's dependencies here, as your CI does.
      - uses: glovebox-dev/glovebox/backtest@v1
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          limit: ${{ inputs.limit }}
          budget-usd: ${{ inputs.budget-usd }}
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          artifact-name: glovebox-shard-${{ matrix.shard }}

  join:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: glovebox-shard-*
          path: shards
      - uses: glovebox-dev/glovebox/backtest@v1
        with:
          join: shards
