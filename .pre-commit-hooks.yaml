- id: tfgen-validate
  name: tfgen validate
  description: Check TFJobs, job files and the pipelines that launch them.
  entry: tfgen validate --changed
  language: python
  files: (?i)\.(ya?ml|json)$
  # Rules compare objects, so all files go to one process.
  require_serial: true
