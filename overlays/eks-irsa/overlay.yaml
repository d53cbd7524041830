# It needs serviceAccount.awsRole: arn:aws:iam::ACCOUNT:role/NAME
apiVersion: tfgen.dev/v1
kind: TFJobOverlay
metadata:
  name: eks-irsa
  annotations:
    config.kubernetes.io/function: "exec: {path: tfgen-krm}"
    tfgen.dev/requires: serviceAccount.awsRole
spec:
  serviceAccount: {}
