# A Flux Kustomization that applies a rendered folder, and is ready when its jobs have succeeded.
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
  wait: true
  # Longer than the longest training.
  timeout: 12h
  healthCheckExprs:
  - apiVersion: kubeflow.org/v1
    kind: TFJob
    failed: >-
      has(status.conditions) && status.conditions.exists(c, c.type == 'Failed' && c.status == 'True')
    current: >-
      has(status.conditions) && status.conditions.exists(c, c.type == 'Succeeded' && c.status == 'True')
