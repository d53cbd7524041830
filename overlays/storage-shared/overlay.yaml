# Name a storageClass of file storage, such as EFS, Filestore or Azure Files: most default
# classes are block disks, which cannot be shared.
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: storage-shared
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
spec:
  storage:
    shared-volume:
      mode: shared
      mountPath: /mnt/shared-volume
      size: 100Gi
