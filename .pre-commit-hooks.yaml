# The file names only show what is asked: a commit, or whole files. idlint finds the schemas itself, so a
# migration is judged within its folder. A name that starts with a dash would be taken for a flag.
# `verbose` shows the warnings of a run that passes.
- id: idlint
  name: idlint
  description: Review this commit's migrations and keys, and measure the advice.
  entry: idlint check --pre-commit
  language: python
  exclude: ^-
  require_serial: true
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: idlint-fast
  name: idlint (no benchmark)
  description: Review this commit's migrations and keys, with no benchmark.
  entry: idlint check --pre-commit --no-bench
  language: python
  exclude: ^-
  require_serial: true
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
