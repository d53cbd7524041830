"""Generate, validate and migrate Kubeflow TFJobs."""
