# A job whose inputs a pipeline sets, and whose results reach the next step.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata:
  name: mnist
spec:
  image: registry.example.com/mnist:1.4
  command: [python, /app/train.py]
  parameters:
    workers: 2
    learning-rate: 1e-3
  args:
    data: /data/mnist
    learning-rate: ${learning-rate}
  resources: {cpu: 2, memory: 4Gi}
  roles:
    chief: 1
    worker: ${workers}
  storage:
    data: {mode: shared, mountPath: /data, size: 20Gi, storageClass: shared}
  prepare:
    - name: download
      command: [python, /app/download.py, /data/mnist]
  outputs: [accuracy, model]
  run: {timeout: 2h}
