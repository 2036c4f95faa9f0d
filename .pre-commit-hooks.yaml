# A migration means nothing apart from its folder, and pre-commit hands out files shuffled and in batches.
# So no names are passed: idlint asks git what is staged, and leaves at once if none of it matters.
# `verbose` shows the warnings of a run that passes.
- id: idlint
  name: idlint
  description: Review this commit's migrations and keys, and measure the advice.
  entry: idlint check --staged
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: idlint-fast
  name: idlint (no benchmark)
  description: Review this commit's migrations and keys, with no benchmark.
  entry: idlint check --staged --no-bench
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
