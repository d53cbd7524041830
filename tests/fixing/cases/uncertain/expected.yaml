# Nothing here has one right answer.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: ranker}
spec:
  restartPolicy: Never  # for which role?
  runPolicy: {backoffLimit: 1}
  backoffLimit: 2  # which of the two?
  tfReplicaSpecs:
    Chief:
      securityContext: {runAsUser: 1000}  # the pod's or the container's?
      template:
        spec:
          env: [{name: A, value: b}]  # for which container?
          containers:
            - {name: tensorflow, image: example.com/a:1, imag: example.com/a:2, hostname: a}
            - {name: logs, image: example.com/b:1, arg: [a], argss: [b], hostname: b}
    Worker:
      template:
        spec:
          containers:
            - {name: tensorflow, image: example.com/a:1, resources: {limits: {memory: 4GB}}}
---
apiVersion: tfgen.dev/v1
kind: TFJobGenerator
metadata: {name: nightly}
spec:
  image: example.com/a:1
  schedule: "0 3 * * *"
  count: 4
  workers: 4
  roles: {worker: {timeout: 1h}}
