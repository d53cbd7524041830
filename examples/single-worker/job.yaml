# The smallest useful job: one worker.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: mnist}
spec:
  image: registry.example.com/mnist:1.4
  command: [python, /app/train.py]
  resources: {cpu: 2, memory: 4Gi}
