# One host of a TPU v5e slice on GKE. A larger topology sets the worker count to its hosts.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: bert, namespace: ml}
spec:
  image: registry.example.com/bert-tpu:2.18
  command: [python, /app/train.py]
  args: {tpu: local}
  resources: {cpu: 48, memory: 160Gi}
  platform: gke
  tpu: {type: v5e, topology: 2x2}
  run: {timeout: 12h}
