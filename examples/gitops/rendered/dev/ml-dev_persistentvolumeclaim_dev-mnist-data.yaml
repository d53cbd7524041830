# `tfgen generate` wrote ml-dev_persistentvolumeclaim_dev-mnist-data.yaml and will replace it. Edit its source instead.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: dev-mnist-data
  namespace: ml-dev
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 100Gi
