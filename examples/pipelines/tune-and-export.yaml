# Prepares data, tries six settings two at a time, and exports the best model if it is good enough.
# Use it with `--maximize accuracy`.
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata:
  name: tune
spec:
  image: registry.example.com/mnist:1.4
  command: [python, /app/train.py]
  args: {out: "/data/${sweep.id}"}
  resources: {cpu: 2, memory: 4Gi}
  storage:
    data: {mode: shared, mountPath: /data, size: 20Gi, storageClass: shared}
  sweep:
    args.learning-rate: [0.1, 0.01, 1e-3]
    args.batch-size: [32, 64]
  trials: {parallel: 2, maxFailed: 1}
  outputs: [accuracy]
  prepare:
    - name: download
      command: [python, /app/download.py, /data/mnist]
  after:
    - name: export
      when: accuracy > 0.8
      command: [python, /app/export.py, "/data/${sweep.id}"]
