name: Glovebox archive
description: Copies the verified audit bundles of a merged pull request to a branch, before they expire.

inputs:
  github-token:
    description: A token that writes contents, and reads pull requests and actions.
    default: ${{ github.token }}
  branch:
    description: The branch that keeps the bundles. It is made if need be, with no history in common with the code.
    default: glovebox-archive
  pull-request:
    description: The pull request's number, if the event has none.
  bot-login:
    description: Whose comments name the bundles, if Glovebox runs with another token than this one.

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      run: exec "$(PATH="/usr/bin:$PATH" command -v python3)" -I -S "$GITHUB_ACTION_PATH/../install.py"

    - shell: bash
      env:
        GLOVEBOX_PYTHON: ${{ steps.install.outputs.python }}
        GLOVEBOX_INPUTS: ${{ toJSON(inputs) }}
        GLOVEBOX_IS_JOB_TOKEN: ${{ inputs.github-token == github.token }}
      run: exec "$GLOVEBOX_PYTHON" -I "$GITHUB_ACTION_PATH/../entrypoint.py" archive
