name: idlint
description: Run a pull request's migrations and show what they lose. Find costly keys, and comment with the measured fix.
branding:
  icon: database
  color: blue

inputs:
  paths:
    description: Schema files or migration folders, one a line. With none, they are discovered.
    default: ""
  dialect:
    description: sqlite, mysql or postgres. With none, it is detected.
    default: ""
  fail-on:
    description: "The least severity that fails the job: error, warning, note or never. With none, the settings decide, else error."
    default: ""
  rows:
    description: Expected rows of a table whose size is not declared. With none, the settings decide, else a million.
    default: ""
  bench:
    description: Measure the advice, at the expected rows.
    default: "true"
  budget:
    description: Seconds to spend on measuring, worst findings first.
    default: "300"
  comment:
    description: Keep one comment on the pull request. It needs the permission to write to pull requests.
    default: "true"
  only-new:
    description: Report only the findings that the change introduces.
    default: "true"
  sarif-file:
    description: Where to write a SARIF report, from the working directory. With none, there is no such report.
    default: ""
  working-directory:
    description: The folder to run in.
    default: "."
  token:
    description: The token with which to comment.
    default: ${{ github.token }}

outputs:
  errors:
    description: How many errors were reported.
    value: ${{ steps.check.outputs.errors }}
  warnings:
    description: How many warnings were reported.
    value: ${{ steps.check.outputs.warnings }}
  notes:
    description: How many notes were reported.
    value: ${{ steps.check.outputs.notes }}
  known:
    description: How many findings were left out because the base commit has them too.
    value: ${{ steps.check.outputs.known }}
  json-file:
    description: The path of the JSON report.
    value: ${{ steps.check.outputs.json-file }}
  markdown-file:
    description: The path of the Markdown report, at its full length.
    value: ${{ steps.check.outputs.markdown-file }}
  sarif-file:
    description: The path of the SARIF report, if one was asked for.
    value: ${{ steps.check.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - name: Find a Python for idlint
      id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.13"
        update-environment: false

    # -I keeps the checked project, and the job's PYTHONPATH, out of what Python imports.
    - name: Install idlint
      id: install
      shell: bash
      env:
        BASE_PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        venv="$RUNNER_TEMP/idlint-venv"
        python="$venv/bin/python"
        if [ "$RUNNER_OS" = Windows ]; then python="$venv/Scripts/python.exe"; fi
        # Outside GitHub's own tool folder, as on a self-hosted runner, this Python cannot find libpython.
        if [ "$RUNNER_OS" = Linux ]; then
          export LD_LIBRARY_PATH="${BASE_PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
          echo "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"
        fi
        "$BASE_PYTHON" -I -m venv --without-pip "$venv"
        # The locked versions, without their hashes, with which pip would refuse to install a folder.
        sed -n 's/ *\\.*//; /^[A-Za-z0-9].*==/p' "$GITHUB_ACTION_PATH/requirements.lock" > "$venv/pins.txt"
        "$BASE_PYTHON" -I -m pip --python "$python" install --quiet --disable-pip-version-check --no-compile \
          --constraint "$venv/pins.txt" "$GITHUB_ACTION_PATH"
        echo "python=$python" >> "$GITHUB_OUTPUT"

    - name: Restore earlier measurements
      if: inputs.bench == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/idlint-cache
        key: idlint-${{ runner.os }}-
        restore-keys: idlint-${{ runner.os }}-

    - name: Check the schema
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        LIBRARIES: ${{ steps.install.outputs.libraries }}
        IDLINT_CACHE_DIR: ${{ runner.temp }}/idlint-cache
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_DIALECT: ${{ inputs.dialect }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ROWS: ${{ inputs.rows }}
        INPUT_BENCH: ${{ inputs.bench }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_ONLY_NEW: ${{ inputs.only-new }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: |
        if [ -n "$LIBRARIES" ]; then export LD_LIBRARY_PATH="$LIBRARIES"; fi
        "$PYTHON" -I -X utf8 -m idlint.github

    # A run that fails on its findings is the one most likely to be repeated, so it saves too.
    - name: Keep the new measurements
      if: ${{ !cancelled() && steps.check.outputs.cache-digest != '' }}
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/idlint-cache
        key: idlint-${{ runner.os }}-${{ steps.check.outputs.cache-digest }}
