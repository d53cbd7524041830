# It needs serviceAccount.gcpServiceAccount: NAME@PROJECT.iam.gserviceaccount.com
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: gke-workload-identity
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
    tfgen.dev/requires: serviceAccount.gcpServiceAccount
spec:
  serviceAccount: {}
