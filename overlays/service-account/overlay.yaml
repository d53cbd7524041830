# It is the account that the pods already name, else one named after the job. Add `name` to choose.
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: service-account
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
spec:
  serviceAccount: {}
