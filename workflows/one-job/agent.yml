# Comment `/agent fix` on an issue or a pull request. `/agent help` lists the other commands.
# One job both works and publishes, as Enterprise Server needs. So your install steps run beside a token that can push.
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
    permissions:
      issues: write # react, and answer `help`
      pull-requests: write # likewise
    outputs:
      run: ${{ steps.gate.outputs.run }}
    steps:
      - id: gate
        uses: glovebox-dev/glovebox/gate@v1

  agent:
    needs: gate
    if: needs.gate.outputs.run == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 60 # keep above max-minutes (45)
    concurrency: glovebox-${{ github.event.issue.number }}
    permissions:
      contents: write # the branch
      pull-requests: write # the pull request
      issues: write # the comment
      statuses: write # the verdict
      actions: read # failing logs, earlier bundles
      checks: write # failing checks, and findings on their lines
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Install your project's dependencies here, as your CI does.
      - uses: glovebox-dev/glovebox@v1
        if: ${{ !cancelled() }}
        with:
          job-status: ${{ job.status }} # so that the thread hears of a failed step above
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
