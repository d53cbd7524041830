# This slice suits one worker or two; `tfgen explain tpu` has the other choices.
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: tpu
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
spec:
  tpu:
    type: v5e
    topology: 2x4
