name: Glovebox sweep summary
description: Writes one table of what became of a sweep's issues. Installs nothing.

inputs:
  github-token:
    description: A token that reads this run's artifacts.
    default: ${{ github.token }}
  plan:
    description: The sweep's `plan` output.
    required: true

outputs:
  cost-usd:
    description: US dollars spent on the model, by the bundles that were uploaded.
    value: ${{ steps.summary.outputs.cost-usd }}

runs:
  using: composite
  steps:
    - id: summary
      shell: bash
      env:
        GLOVEBOX_INPUTS: ${{ toJSON(inputs) }}
      run: exec "$(PATH="/usr/bin:$PATH" command -v python3)" -I -S "$GITHUB_ACTION_PATH/../../entrypoint.py" sweep-summary
