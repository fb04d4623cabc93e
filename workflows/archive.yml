# Artifacts expire. This keeps the verified audit bundles of each merged pull request on the branch glovebox-archive.
name: Glovebox archive

on:
  pull_request:
    types: [closed]
  workflow_dispatch: # for a merge that started no workflow
    inputs:
      pull-request:
        description: The number of a merged pull request
        required: true

permissions: {}

jobs:
  archive: # checks out nothing, and runs none of the repository's code
    name: Archive
    if: >-
      github.event_name == 'workflow_dispatch' ||
      (github.event.pull_request.merged && github.event.pull_request.head.repo.full_name == github.repository)
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency:
      group: glovebox-archive-${{ github.event.number || inputs.pull-request }}
      cancel-in-progress: true # the later job does the same work
    permissions:
      contents: write # the archive branch
      pull-requests: read # the comments that name each artifact and its head
      actions: read # the artifacts
    steps:
      - uses: glovebox-dev/glovebox/archive@v1
        with:
          pull-request: ${{ inputs.pull-request }}
