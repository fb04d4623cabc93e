name: Glovebox sweep
description: Chooses the labelled issues that one sweep can afford, as a matrix. Installs nothing.

inputs:
  github-token:
    description: A token that reads issues and pull requests.
    default: ${{ github.token }}
  command:
    description: fix, or reproduce to triage the issues.
    default: fix
  label:
    description: The label that puts an issue in the backlog.
    default: agent-backlog
  budget-usd:
    description: US dollars for the model in the whole sweep.
    default: "25"
  max-cost-usd:
    description: US dollars for the model on one issue.
    default: "2.50"
  max-minutes:
    description: Minutes for one issue.
    default: "20"
  max-parallel:
    description: Jobs at a time, up to 6.
    default: "4"

outputs:
  count:
    description: How many issues the sweep takes.
    value: ${{ steps.sweep.outputs.count }}
  matrix:
    description: For `strategy.matrix`. Each job gets issue, as-of, max-cost-usd and max-minutes.
    value: ${{ steps.sweep.outputs.matrix }}
  max-parallel:
    description: For `strategy.max-parallel`.
    value: ${{ steps.sweep.outputs.max-parallel }}
  plan:
    description: For the summary.
    value: ${{ steps.sweep.outputs.plan }}

runs:
  using: composite
  steps:
    - id: sweep
      shell: bash
      env:
        GLOVEBOX_INPUTS: ${{ toJSON(inputs) }}
      run: exec "$(PATH="/usr/bin:$PATH" command -v python3)" -I -S "$GITHUB_ACTION_PATH/../entrypoint.py" sweep
