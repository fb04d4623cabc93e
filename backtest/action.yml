name: Glovebox backtest
description: Measures Glovebox on the repository's own history. Runs one shard, or joins the shards' results.

inputs:
  anthropic-api-key:
    description: The model's key. Without it, ANTHROPIC_API_KEY is read.
  github-token:
    description: A token that reads issues and pull requests.
    default: ${{ github.token }}
  limit:
    description: How many tasks to take, in all shards together.
  since:
    description: The oldest commit's date, such as 2026-01-31.
  budget-usd:
    description: US dollars for the model, in all shards together.
  shard:
    description: I/N, such as 2/4.
  join:
    description: A folder of downloaded shards to join, in place of a run.
  artifact-name:
    description: The name under which the results are uploaded.
    default: glovebox-backtest
  repo-path:
    description: The checkout's folder, as in the path input of actions/checkout.

  # The settings of the main action that a backtest most often needs. docs/settings.md describes them.
  test-command:
    description: As in the main action.
  test-report:
    description: As in the main action.
  test-paths:
    description: As in the main action.
  test-timeout:
    description: As in the main action.
  model:
    description: As in the main action.
  provider:
    description: As in the main action.
  effort:
    description: As in the main action.
  max-cost-usd:
    description: As in the main action.
  max-minutes:
    description: As in the main action.
  sandbox:
    description: As in the main action.
  image:
    description: As in the main action.
  setup:
    description: As in the main action.
  services:
    description: As in the main action.
  env:
    description: As in the main action.
  mounts:
    description: As in the main action.

outputs:
  tasks:
    description: How many tasks there were.
    value: ${{ steps.run.outputs.tasks }}
  solved:
    description: How many were solved.
    value: ${{ steps.run.outputs.solved }}

runs:
  using: composite
  steps:
    - name: Install
      id: install
      shell: bash
      env:
        PROVIDER: ${{ inputs.provider }}
      run: exec "$(PATH="/usr/bin:$PATH" command -v python3)" -I -S "$GITHUB_ACTION_PATH/../install.py" --provider="$PROVIDER"

    - name: Run
      id: run
      shell: bash
      env:
        GLOVEBOX_PYTHON: ${{ steps.install.outputs.python }}
        GLOVEBOX_FOLDER: ${{ runner.temp }}/glovebox-backtest
        GLOVEBOX_INPUTS: ${{ toJSON(inputs) }}
      run: exec "$GLOVEBOX_PYTHON" -I "$GITHUB_ACTION_PATH/../entrypoint.py" backtest

    - name: Upload the results
      if: always()
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ runner.temp }}/glovebox-backtest
        overwrite: true
