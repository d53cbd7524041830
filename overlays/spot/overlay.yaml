# Add run.retries here. A TFJob fails on eviction even so, and a JobSet does not: see tfgen.dev/api.
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: spot
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
spec:
  scheduling:
    spot: true
