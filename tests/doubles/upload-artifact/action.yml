name: Stand-in for actions/upload-artifact
description: The real action fails against act's artifact server. This one sends the zip to the GitHub double.

inputs:
  name:
    description: The artifact's name.
  path:
    description: A folder.
  retention-days:
    description: Ignored.
  overwrite:
    description: Ignored.

outputs:
  artifact-id:
    description: Empty if there was nothing to upload.
    value: ${{ steps.upload.outputs.id }}
  artifact-url:
    description: Likewise.
    value: ${{ steps.upload.outputs.url }}

runs:
  using: composite
  steps:
    - id: upload
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.path }}
      run: exec python3 -I -S "$GITHUB_ACTION_PATH/upload.py"
