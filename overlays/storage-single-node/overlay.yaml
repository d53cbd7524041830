# For EBS, GCE PD and Azure Disk. Without a storageClass it takes the cluster's default.
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: storage-single-node
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
spec:
  storage:
    node-volume:
      mode: single-node
      mountPath: /mnt/node-volume
      size: 100Gi
