name: Stand-in for actions/attest
description: Signing needs GitHub's identity service. This one prints the subject's hash, and fails.

inputs:
  subject-path:
    description: A file.

runs:
  using: composite
  steps:
    - shell: bash
      env:
        SUBJECT: ${{ inputs.subject-path }}
      run: echo "Would attest $(sha256sum < "$SUBJECT")"; exit 1
