# yaml-language-server: $schema=../../.tfgen.schema.json
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: prod
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
spec:
  roles: {worker: 4}
  run: {retries: 12}  # three failures, each of which restarts all four pods
