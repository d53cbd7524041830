# It needs serviceAccount.azureClientId, the identity's client id.
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: azure-workload-identity
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
    tfgen.dev/requires: serviceAccount.azureClientId
spec:
  serviceAccount: {}
