apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: mnist-pipeline
rules:
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  verbs:
  - get
  - create
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
- apiGroups:
  - ""
  resources:
  - pods/log
  verbs:
  - get
- apiGroups:
  - argoproj.io
  resources:
  - workflows/finalizers
  verbs:
  - update
- apiGroups:
  - argoproj.io
  resources:
  - workflowtaskresults
  verbs:
  - create
  - patch
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
  - create
  - patch
  - list
  - delete
- apiGroups:
  - kubeflow.org
  resources:
  - tfjobs
  verbs:
  - get
  - create
  - patch
  - list
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: mnist-pipeline
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: mnist-pipeline
subjects:
- kind: ServiceAccount
  name: steps
