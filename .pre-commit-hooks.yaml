- id: tfgen-validate
  name: tfgen validate
  description: Check TFJobs, job files and the pipelines that launch them.
  entry: tfgen validate
  language: python
  files: \.(ya?ml|json)$
  # A chart's templates are not YAML until Helm renders them.
  exclude: (^|/)templates/
  # Rules compare objects, so all files go to one process.
  require_serial: true
