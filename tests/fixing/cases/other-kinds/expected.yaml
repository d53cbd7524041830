apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
    namespace: ml
  data: {EPOCHS: "10", RATE: "1e-3"}
- apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  metadata: {name: vision}
  spec:
    nprocPerNode: "2"
    pytorchReplicaSpecs:
      Master:
        replicas: 1
        template:
          spec:
            containers:
            - name: pytorch
              image: example.com/a:1
              resources:
                limits:
                  cpu: 1
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: vision}
spec:
  failurePolicy:
    maxRestarts: 3
  replicatedJobs:
  - name: node
    template:
      spec:
        parallelism: 2
        completions: 2
        template:
          spec:
            containers:
            - {name: node, image: example.com/a:1, imagePullPolicy: IfNotPresent}
