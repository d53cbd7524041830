apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: configmap
  metadata:
  name: settings
  namespace: ml
  data: {EPOCHS: 10, RATE: 1e-3}
- apiVersion: kubeflow.org/v1
  kind: PytorchJob
  metadata: {name: vision}
  spec:
    nprocPerNode: 2
    pytorchReplicaSpec:
      Master:
        replicas: 1
        template:
          spec:
            containers:
            - name: pytorch
              image: example.com/a:1
              limits:
                cpu: 1
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: vision}
spec:
  maxRestarts: 3
  replicatedJobs:
  - name: node
    template:
      spec:
        parallellism: 2
        completions: 2
        template:
          spec:
            containers:
            - {name: node, image: example.com/a:1, imagePullPolicy: IfNotPresnt}
