name: Glovebox publish
description: Checks the work job's bundle and publishes it. Runs none of the repository's code.

inputs:
  github-token:
    description: The job's own token, or an app's or a person's.
    default: ${{ github.token }}
  work-result:
    description: The work job's result. If it is cancelled, nothing is pushed.
  require-approval:
    description: >-
      true holds each patch for the approve command. That is the default with any token but the job's own.
  title-prefix:
    description: What a pull request's title and a commit's subject start with.
  commit-trailers:
    description: Trailers for each commit, one a line, such as Signed-off-by.
  labels:
    description: Labels for each pull request that Glovebox opens.
  reviewers:
    description: >-
      Who is asked to review it: logins, or teams as ORG/TEAM.
  retention-days:
    description: Days to keep the bundle, up to the repository's limit.

  # Give these the values that the work job's step has.
  prefix:
    description: What a command starts with.
    default: /agent
  label:
    description: The label that stands for the fix command.
    default: agent
  command:
    description: >-
      reproduce, with issue: triage it.
  task:
    description: What a scheduled or dispatched run is to do.
  task-name:
    description: Names the task's branch, so that rewording the task does not start another.
  issue:
    description: The issue that a scheduled or dispatched run fixes.
  base-branch:
    description: The branch that a new pull request goes into. By default, the one that the workflow runs on.
  branch-prefix:
    description: What the names of Glovebox's branches start with.
    default: glovebox-
  protected-paths:
    description: Globs that a patch may not change, on top of the built-in list.
  allow-paths:
    description: Globs that a patch may change though protected.

outputs:
  outcome:
    description: How the run ended, such as proven or tests_failed. Empty if the event asked for no run.
    value: ${{ steps.report.outputs.outcome }}
  ready:
    description: true if a pull request with this patch need not be a draft.
    value: ${{ steps.report.outputs.ready }}
  pull-request-url:
    description: The pull request that the run opened or added to.
    value: ${{ steps.report.outputs.pull-request-url }}
  branch:
    description: The branch that the run pushed to.
    value: ${{ steps.report.outputs.branch }}
  commit:
    description: The commit that the run pushed.
    value: ${{ steps.report.outputs.commit }}
  cost-usd:
    description: US dollars spent on the model. Empty if the run was killed.
    value: ${{ steps.report.outputs.cost-usd }}
  audit-head:
    description: The last hash of the audit log, for `glovebox audit verify --head`.
    value: ${{ steps.report.outputs.audit-head }}
  artifact-url:
    description: The uploaded bundle.
    value: ${{ steps.report.outputs.artifact-url }}
  bundle:
    description: The bundle's folder on the runner.
    value: ${{ steps.report.outputs.bundle }}

runs:
  using: composite
  steps:
    - name: Check the command and the permission
      id: gate
      shell: bash
      env:
        GLOVEBOX_PUBLISHER: "true"
        GLOVEBOX_INPUTS: ${{ toJSON(inputs) }}
        GLOVEBOX_IS_JOB_TOKEN: ${{ inputs.github-token == github.token }}
      run: exec "$(PATH="/usr/bin:$PATH" command -v python3)" -I -S "$GITHUB_ACTION_PATH/../entrypoint.py" gate

    - name: Install
      id: install
      if: steps.gate.outputs.run == 'true'
      shell: bash
      run: exec "$(PATH="/usr/bin:$PATH" command -v python3)" -I -S "$GITHUB_ACTION_PATH/../install.py"

    - name: Publish
      id: run
      if: steps.gate.outputs.run == 'true'
      shell: bash
      env:
        GLOVEBOX_PUBLISHER: "true"
        GLOVEBOX_PYTHON: ${{ steps.install.outputs.python }}
        GLOVEBOX_FOLDER: ${{ steps.gate.outputs.folder }}
        GLOVEBOX_INPUTS: ${{ toJSON(inputs) }}
        GLOVEBOX_IS_JOB_TOKEN: ${{ inputs.github-token == github.token }}
      run: exec "$GLOVEBOX_PYTHON" -I "$GITHUB_ACTION_PATH/../entrypoint.py" publish

    - name: Upload the bundle
      id: upload
      if: always() && steps.gate.outputs.run == 'true'
      continue-on-error: true # it fails over the storage quota; the report says so
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.gate.outputs.artifact-name }}
        path: ${{ steps.gate.outputs.folder }}/bundle
        retention-days: ${{ steps.run.outputs.retention-days }}
        overwrite: true # the work job could have taken the name

    - name: Report
      id: report
      if: always() && steps.gate.outputs.run == 'true'
      shell: bash
      env:
        GLOVEBOX_PUBLISHER: "true"
        GLOVEBOX_FOLDER: ${{ steps.gate.outputs.folder }}
        GLOVEBOX_INPUTS: ${{ toJSON(inputs) }}
        GLOVEBOX_IS_JOB_TOKEN: ${{ inputs.github-token == github.token }}
        GLOVEBOX_JOB_TOKEN: ${{ github.token }} # writes the comments
        GLOVEBOX_ARTIFACT_ID: ${{ steps.upload.outputs.artifact-id }}
        GLOVEBOX_ARTIFACT_URL: ${{ steps.upload.outputs.artifact-url }}
      run: exec "$(PATH="/usr/bin:$PATH" command -v python3)" -I -S "$GITHUB_ACTION_PATH/../entrypoint.py" report

    # The second log's hashes cover the whole bundle. This comes last, so that a failure loses nothing.
    - name: Attest the bundle
      id: attest
      if: always() && steps.run.outputs.attest == 'true'
      continue-on-error: true
      uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
      with:
        subject-path: ${{ steps.gate.outputs.folder }}/bundle/publish.jsonl
