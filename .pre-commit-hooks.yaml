- id: baton-lint
  name: baton lint
  description: Check Tekton pipelines, tasks and runs
  language: python
  # The whole tree, since a changed Task can break a Pipeline in another file.
  entry: baton lint
  args: [.]
  pass_filenames: false
  types_or: [yaml, json]
