# `tfgen generate` wrote ml-prod_persistentvolumeclaim_mnist-data.yaml and will replace it. Edit its source instead.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: mnist-data
  namespace: ml-prod
spec:
  accessModes:
  - ReadWriteMany
  resources:
    requests:
      storage: 100Gi
