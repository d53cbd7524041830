# List it before the other overlays. `tfgen migrate --write` edits the files once and for all.
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: migrate-v1
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
migrate: true
