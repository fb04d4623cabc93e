name: Glovebox
description: Claude fixes issues in an offline sandbox; Glovebox tests the patch and keeps the evidence.
branding:
  icon: box
  color: green

inputs:
  # GitHub only: docs/github.md
  anthropic-api-key:
    description: The model's key. Without it, ANTHROPIC_API_KEY is read.
  github-token:
    description: The job's own token, or an app's or a person's.
    default: ${{ github.token }}
  publish:
    description: false writes nothing to GitHub, and leaves the bundle to a publishing job.
    default: "true"
  bot-login:
    description: Whose pull requests are Glovebox's, if the publishing job has another token.
  prefix:
    description: What a command starts with.
    default: /agent
  label:
    description: The label that stands for the fix command.
    default: agent
  task:
    description: What a scheduled or dispatched run is to do.
  task-name:
    description: Names the task's branch, so that rewording the task does not start another.
  command:
    description: >-
      prove, on the pull_request event: judge the pull request, with no model.
      reproduce, with issue: triage it.
  fail-on:
    description: >-
      The verdicts that fail the job, in place of the usual ones. A run that is blocked, stopped or cut short always does.
  issue:
    description: The issue that a scheduled or dispatched run fixes.
  as-of:
    description: >-
      With issue: when a maintainer confirmed its text, such as 2026-01-31T12:00:00Z.
  require-approval:
    description: >-
      true holds each patch for the approve command. That is the default with any token but the job's own.
  trusted-workflows:
    description: Other workflow files whose bundles the continue and approve commands accept.
  retention-days:
    description: Days to keep the bundle, up to the repository's limit.
  job-status:
    description: The job's status so far. If it is failure, the run only reports that.
  repo-path:
    description: The checkout's folder, as in the path input of actions/checkout.
  base-branch:
    description: The branch that a new pull request goes into. By default, the one that is checked out.
  setup-from:
    description: checkout, or pull-request to run setup on a same-repository pull request.
    default: checkout
  branch-prefix:
    description: What the names of Glovebox's branches start with.
    default: glovebox-
  title-prefix:
    description: What a pull request's title and a commit's subject start with.
  commit-trailers:
    description: Trailers for each commit, one a line, such as Signed-off-by.
  labels:
    description: Labels for each pull request that Glovebox opens.
  reviewers:
    description: >-
      Who is asked to review it: logins, or teams as ORG/TEAM.

  # The settings, each also a flag of `glovebox fix`. A blank value means that of glovebox.toml, or the default.
  test-command:
    description: The commands that test the repository, one a line. Each is judged alone.
  test-report:
    description: Globs of the JUnit XML files that the tests write. Common runners need none.
  test-paths:
    description: Globs of the files that are tests, in place of those that the runner reports.
  model:
    description: The model's id.
    default: claude-sonnet-5-6
  provider:
    description: >-
      Who serves the model: anthropic, bedrock, vertex or foundry.
    default: anthropic
  effort:
    description: >-
      How hard the model thinks: low, medium, high, xhigh or max.
  price:
    description: >-
      US dollars per million tokens, for a model that the built-in table lacks: INPUT,OUTPUT or
      INPUT,OUTPUT,CACHE_WRITE,CACHE_READ.
  permission-mode:
    description: auto, read-only, or at a terminal accept-edits or ask.
    default: auto
  protected-paths:
    description: Globs that a patch may not change, on top of the built-in list.
  allow-paths:
    description: Globs that a patch may change though protected.
  web-domains:
    description: Domains that the model may fetch pages from. With none, it has no such tool.
  max-turns:
    description: Model replies in one run.
    default: "150"
  max-tool-calls:
    description: Tool calls in one run.
    default: "400"
  max-cost-usd:
    description: US dollars for the model in one run.
    default: "5"
  max-minutes:
    description: Minutes for one run.
    default: "45"
  llm-timeout:
    description: The longest silence in a model's reply, in seconds.
    default: "300"
  sandbox:
    description: >-
      The backend: docker, gvisor, bubblewrap, firejail or nsjail.
    default: docker
  image:
    description: A container image to use in place of the runner's own toolchain.
  setup:
    description: >-
      A script that installs dependencies: run once on the checked-out commit, with network and no
      secrets.
  prepare:
    description: >-
      A script that starts the change, such as a dependency bump: run before the model, with network and no
      secrets. Its edits join the model's patch.
  services:
    description: Sidecars on each sandbox's own loopback, one IMAGE [port=N] [NAME=value ...] a line.
  mounts:
    description: >-
      Extra read-only files and folders: PATH or PATH:TARGET.
  env:
    description: Variables for the sandbox, as NAME=value lines. Secrets in them are redacted.
  network:
    description: none, or the name of an internal Docker network.
    default: none
  memory:
    description: Each sandbox's memory, such as 4g.
  cpus:
    description: Each sandbox's processors, such as 2.
  pids:
    description: Each sandbox's processes and threads.
  disk:
    description: How much each sandbox may write, such as 10g.
  tool-timeout:
    description: Seconds for one tool call, unless it asks for more.
    default: "120"
  proof-minutes:
    description: Minutes for repeating tests and for the advice, in one proof.
  test-timeout:
    description: Seconds for one test command.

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

# What leads PATH may be the project's environment, whose `.pth` files are the project's code: hence the
# system's Python, with -I -S. The runner signals only a step's first process: hence `exec`.
runs:
  using: composite
  steps:
    - name: Check the command and the permission
      id: gate
      shell: bash
      env:
        GLOVEBOX_INPUTS: ${{ toJSON(inputs) }}
        GLOVEBOX_IS_JOB_TOKEN: ${{ inputs.github-token == github.token }}
      run: exec "$(PATH="/usr/bin:$PATH" command -v python3)" -I -S "$GITHUB_ACTION_PATH/entrypoint.py" gate

    - name: Install
      id: install
      if: steps.gate.outputs.run == 'true'
      shell: bash
      env:
        PROVIDER: ${{ inputs.provider }}
      run: exec "$(PATH="/usr/bin:$PATH" command -v python3)" -I -S "$GITHUB_ACTION_PATH/install.py" --provider="$PROVIDER"

    # Not `always()`: the runner would then send this step no signal when the job is cancelled.
    - name: Run
      id: run
      if: steps.gate.outputs.run == 'true'
      shell: bash
      env:
        GLOVEBOX_PYTHON: ${{ steps.install.outputs.python }}
        GLOVEBOX_FOLDER: ${{ steps.gate.outputs.folder }}
        GLOVEBOX_INPUTS: ${{ toJSON(inputs) }}
        GLOVEBOX_IS_JOB_TOKEN: ${{ inputs.github-token == github.token }}
      run: exec "$GLOVEBOX_PYTHON" -I "$GITHUB_ACTION_PATH/entrypoint.py" run

    - name: Upload the bundle
      id: upload
      if: always() && steps.gate.outputs.run == 'true'
      continue-on-error: true # it fails on Enterprise Server and over the storage quota; the report says so
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.gate.outputs.artifact-name }}
        path: ${{ steps.gate.outputs.folder }}/bundle
        retention-days: ${{ steps.run.outputs.retention-days }}

    - name: Report
      id: report
      if: always() && steps.gate.outputs.run == 'true'
      shell: bash
      env:
        GLOVEBOX_FOLDER: ${{ steps.gate.outputs.folder }}
        GLOVEBOX_INPUTS: ${{ toJSON(inputs) }}
        GLOVEBOX_IS_JOB_TOKEN: ${{ inputs.github-token == github.token }}
        GLOVEBOX_JOB_TOKEN: ${{ github.token }} # reports if an app's token has expired
        GLOVEBOX_ARTIFACT_ID: ${{ steps.upload.outputs.artifact-id }}
        GLOVEBOX_ARTIFACT_URL: ${{ steps.upload.outputs.artifact-url }}
      run: exec "$(PATH="/usr/bin:$PATH" command -v python3)" -I -S "$GITHUB_ACTION_PATH/entrypoint.py" report
