name: test
on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: ${{ matrix.python }}
      - name: Lint, check types and test
        run: .ci/run

  # The tests that need no server, no other language and no POSIX file system; then the Action itself.
  portable:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - name: Install
        run: |
          python -m pip install --quiet --require-hashes --no-deps --requirement requirements.lock
          python -m pip install --quiet --no-deps --editable .
      - name: Test
        run: >-
          python -m pytest tests/advise tests/config tests/checks/test_rules.py tests/checks/test_links.py
          tests/github/test_comment.py tests/github/test_encoding.py tests/pipeline/test_change_in_code.py
          tests/test_hooks.py
      - name: Write a schema with a name outside the code page
        run: |
          echo 'CREATE TABLE "表" (id BLOB PRIMARY KEY DEFAULT (randomblob(16)), body TEXT) WITHOUT ROWID;' > sample.sql
      - name: Run the Action on it
        id: idlint
        uses: ./ # zizmor: ignore[self-repository] this checkout is what is being tested
        with:
          paths: sample.sql
          dialect: sqlite
          budget: 20
          only-new: false
          comment: false
          fail-on: never
      - name: Check its report
        env:
          REPORT: ${{ steps.idlint.outputs.markdown-file }}
        run: grep 表 "$REPORT"
