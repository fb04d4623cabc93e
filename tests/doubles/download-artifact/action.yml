name: Stand-in for actions/download-artifact
description: Unpacks this run's artifacts from the GitHub double, each in a folder of its name.

inputs:
  pattern:
    description: A glob of names.
  path:
    description: A folder.

runs:
  using: composite
  steps:
    - shell: bash
      env:
        PATTERN: ${{ inputs.pattern }}
        FOLDER: ${{ inputs.path }}
      run: exec python3 -I -S "$GITHUB_ACTION_PATH/download.py"
