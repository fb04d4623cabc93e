name: Glovebox gate
description: Says whether an event is a command from someone with write access. Installs nothing.

inputs:
  github-token:
    description: The job's own token, or an app's or a person's.
    default: ${{ github.token }}
  prefix:
    description: What a command starts with.
    default: /agent
  label:
    description: The label that stands for the fix command.
    default: agent
  comment:
    description: true posts the run's comment, with a link to its log, for a publishing job to finish.

outputs:
  run:
    description: true if the next job has a run to do.
    value: ${{ steps.gate.outputs.run }}

runs:
  using: composite
  steps:
    - id: gate
      shell: bash
      env:
        GLOVEBOX_INPUTS: ${{ toJSON(inputs) }}
        GLOVEBOX_IS_JOB_TOKEN: ${{ inputs.github-token == github.token }}
      run: exec "$(PATH="/usr/bin:$PATH" command -v python3)" -I -S "$GITHUB_ACTION_PATH/../entrypoint.py" gate
