# It brings the toleration and a memory-backed /dev/shm. Add `type` to choose a model.
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: gpu
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
spec:
  gpu:
    count: 1
