# It covers sidecars and init containers, and runs as user 1000 unless the pod names another.
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: restricted
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
spec:
  security: restricted
