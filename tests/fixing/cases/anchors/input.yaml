apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: shared-template}
spec:
  tfReplicaSpecs:
    Chief:
      template: &pod
        nodeSelector: {pool: training}
        spec:
          containers:
            - {name: tensorflow, imag: example.com/a:1, args: [--seed, 1]}
    Worker:
      replicas: 2
      template: *pod
---
# Moving the selector out of the anchor would take it from the worker.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: shared-container}
spec:
  tfReplicaSpecs:
    Chief:
      template:
        spec:
          containers:
            - &trainer {name: tensorflow, image: example.com/a:1, nodeSelector: {pool: training}}
    Worker:
      replicas: &count "2"
      template: {spec: {containers: [*trainer]}}
