# A preempted pod fails the job unless it has run.retries, which you can add here.
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: spot
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
spec:
  scheduling:
    spot: true
