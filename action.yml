name: foreshock
description: Says which part of a pull request needs attention, and why.
branding:
  icon: activity
  color: orange

inputs:
  fail-above:
    description: Fail above this percentile of risk. Empty leaves it to foreshock.toml on the target branch.
    default: ""
  fail-on:
    description: Fail on a finding of this severity or worse, `error` or `warning`. Empty leaves it to foreshock.toml.
    default: ""
  plan:
    description: Files with the output of `terraform show -json` or `tofu show -json`, one on each line.
    default: ""
  comment:
    description: Whether to keep one comment on the pull request.
    default: "true"
  sarif-file:
    description: Where to write SARIF as well, for a later upload step.
    default: ""
  working-directory:
    description: Where the repository is checked out.
    default: .
  token:
    description: Fetches the history and writes the comment.
    default: ${{ github.token }}

outputs:
  level:
    description: low, medium, high or not-assessed.
    value: ${{ steps.score.outputs.level }}
  risk:
    description: The probability of a later fix, from 0 to 1. Empty if not assessed.
    value: ${{ steps.score.outputs.risk }}
  percentile:
    description: The risk's rank among recent changes, from 0 to 100. Empty if not assessed.
    value: ${{ steps.score.outputs.percentile }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.15"
        update-environment: false

    - id: install
      name: Install foreshock
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        ACTION_SCRIPTS: ${{ github.action_path }}/integrations/github
      # Without -I, a `venv.py` or `pip.py` in the pull request would be run.
      run: |
        source "$ACTION_SCRIPTS/environment.sh"
        "$PYTHON" -I -m venv "$RUNNER_TEMP/foreshock"
        "$RUNNER_TEMP/foreshock/bin/python" -I -m pip install --quiet --no-compile "$GITHUB_ACTION_PATH"

    - id: history
      name: Fetch the history
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        FORESHOCK_TOKEN: ${{ inputs.token }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha }}
      run: bash "$GITHUB_ACTION_PATH/integrations/github/fetch-history.sh"

    - id: restore
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/foreshock-store
        key: foreshock-${{ steps.history.outputs.mainline }}
        restore-keys: foreshock-

    - name: Read the history
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        source "$GITHUB_ACTION_PATH/integrations/github/environment.sh"
        "$RUNNER_TEMP/foreshock/bin/foreshock" mine --store "$RUNNER_TEMP/foreshock-store"

    # Saved now, because a failed gate would skip a save at the end of the job.
    - if: steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/foreshock-store
        key: foreshock-${{ steps.history.outputs.mainline }}

    # Skipped in a merge queue. Each entry has passed the gate, and its waiver label is not visible there.
    - id: score
      name: Score the pull request
      if: github.event.pull_request.head.sha != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        FORESHOCK_TOKEN: ${{ inputs.token }}
        PYTHON: ${{ steps.python.outputs.python-path }}
        FAIL_ON: ${{ inputs.fail-on }}
        PLAN_FILES: ${{ inputs.plan }}
        FAIL_ABOVE: ${{ inputs.fail-above }}
        COMMENT: ${{ inputs.comment }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: bash "$GITHUB_ACTION_PATH/integrations/github/score.sh"
