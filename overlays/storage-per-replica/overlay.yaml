# For caches and shards. Without a storageClass it takes the cluster's default.
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: storage-per-replica
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
spec:
  storage:
    replica-volume:
      mode: per-replica
      mountPath: /mnt/replica-volume
      size: 100Gi
