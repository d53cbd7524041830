# For a namespace that enforces the restricted Pod Security level.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: audit, namespace: secure}
spec:
  image: registry.example.com/mnist:1.4
  command: [python, /app/train.py]
  resources: {cpu: 2, memory: 4Gi}
  roles: {worker: 2}
  security: restricted
  storage:
    cache: {mode: per-replica, mountPath: /cache, size: 50Gi}
  run: {timeout: 4h, naming: hash}
