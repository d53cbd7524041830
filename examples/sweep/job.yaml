# Six jobs that share one claim.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: tune, namespace: ml}
spec:
  image: registry.example.com/mnist:1.4
  command: [python, /app/train.py]
  resources: {cpu: 2, memory: 4Gi}
  storage:
    data: {mode: shared, mountPath: /data, size: 20Gi}
  sweep:
    args.learning-rate: [0.1, 0.01, 1e-3]
    args.batch-size: [64, 128]
  run: {timeout: 2h}
