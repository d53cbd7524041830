# The Secret must exist and hold <secret>.json, or the file that gcpKeyFile names. Prefer
# gke-workload-identity, which has no key to leak.
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: gcp-key-secret
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
spec:
  serviceAccount:
    gcpKeySecret: user-gcp-sa
