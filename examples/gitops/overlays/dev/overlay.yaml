# yaml-language-server: $schema=../../.tfgen.schema.json
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: dev
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
spec:
  args: {epochs: 1}
  run: {timeout: 30m}
