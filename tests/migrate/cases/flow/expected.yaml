apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: flow}
spec: {
  runPolicy: {cleanPodPolicy: All},  # gang
  tfReplicaSpecs: {
    Master: {restartPolicy: OnFailure, template: {spec: {schedulerName: volcano, containers: [{name: tensorflow, image: "a:1", ports: [{name: tfjob-port, containerPort: 2223}]}]}}},
    PS: {restartPolicy: Always, template: {spec: {schedulerName: volcano, containers: [{image: "a:1", ports: [{containerPort: 6006, name: port-6006}], name: tensorflow}]}}},
  },
}
