- id: glovebox-prove
  name: glovebox prove
  description: Judge what is about to be pushed by its tests, in a sandbox with no network.
  entry: glovebox prove --hook pre-push
  language: python
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
  always_run: true
  pass_filenames: false
  require_serial: true
  verbose: true
