- id: foreshock
  name: foreshock
  description: Says which part of the staged change needs attention. Blocks only with --fail-on or --fail-above.
  entry: python -P -m foreshock.cli.hook
  language: python
  language_version: python3.15
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
