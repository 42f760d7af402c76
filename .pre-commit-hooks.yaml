- id: hookpm-verify
  name: hookpm verify
  description: Check that the installed agent hooks match hookpm.toml and hookpm.lock.
  entry: hookpm verify
  language: python
  pass_filenames: false
  # A deleted file, or a package's own folder, would match no pattern of files.
  always_run: true
