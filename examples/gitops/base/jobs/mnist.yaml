# yaml-language-server: $schema=../../.tfgen.schema.json
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: mnist}
spec:
  image: registry.example.com/mnist:1.4
  command: [python, /app/train.py]
  args: {learning-rate: 1e-3, epochs: 10}
  envFrom: [{configMapRef: {name: settings}}]
  resources: {cpu: 2, memory: 8Gi}
  storage:
    data: {mode: shared, mountPath: /data, size: 100Gi}
  # Each change gives the job a new name, and so trains once. A `ttl` would train again and again.
  run: {timeout: 6h, naming: hash}
