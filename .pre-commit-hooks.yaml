# A Cluster is judged together with its class, so both hooks take paths in `args`, and not the changed files.
- id: classnet
  name: classnet check
  description: Checks the networks of Cluster API clusters. pre-commit builds classnet with cargo.
  language: rust
  entry: classnet check
  args: [.]
  pass_filenames: false
  types_or: [yaml, json]
- id: classnet-system
  name: classnet check
  description: The same, with the classnet on your PATH.
  language: system
  entry: classnet check
  args: [.]
  pass_filenames: false
  types_or: [yaml, json]
