# A Flux Kustomization that applies a rendered folder.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: training
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./rendered/prod
  interval: 10m
  prune: true
  # While Flux waits for a job, it applies no new commit. To be ready only once the jobs have
  # succeeded, run kustomize-controller with --feature-gates=CancelHealthCheckOnNewRevision=true.
  # Then set this to true, and add a `timeout` that is longer than the longest training.
  wait: false
  healthCheckExprs:
  - apiVersion: kubeflow.org/v1
    kind: TFJob
    failed: >-
      has(status.conditions) && status.conditions.exists(c, c.type == 'Failed' && c.status == 'True')
    current: >-
      has(status.conditions) && status.conditions.exists(c, c.type == 'Succeeded' && c.status == 'True')
