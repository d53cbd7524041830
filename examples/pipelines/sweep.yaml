# Three jobs side by side. With `--maximize accuracy`, the best one's model is passed on.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata:
  name: mnist-sweep
spec:
  image: registry.example.com/mnist:1.4
  command: [python, /app/train.py]
  resources: {cpu: 2, memory: 4Gi}
  sweep:
    args.learning-rate: [0.1, 0.01, 1e-3]
  outputs: [accuracy, model]
  run: {timeout: 2h}
